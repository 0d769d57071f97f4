"""Reads a message with the local reader: one step for each clause, as far as each has one clear reading."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from benchside import Agent, Problem
from benchside.reader import examples, grammar
from benchside.reader.choose import MOST_OFFERED, Candidate, Verdict, choose
from benchside.reader.clause import Clause
from benchside.reader.proposal import Proposal
from benchside_agents.supervisor import meanings, pointers
from benchside_agents.supervisor.faults import as_problem
from benchside_agents.supervisor.plan import MOST_STEPS, Call, Step, references
from benchside_agents.supervisor.turn import Turn

MOST_WORDS = 300
_BREAK = re.compile(f"({grammar.THEN.pattern})|{grammar.AND_ALSO.pattern}", re.IGNORECASE)


@dataclass
class Reading:
    steps: list[Step] = field(default_factory=list)
    stuck_at: str | None = None
    """The first clause with no clear reading. None if the whole message was read."""
    whole: bool = True
    """The message is one clause."""
    options: list[tuple[Candidate, Step]] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


@dataclass
class Reader:
    turn: Turn
    on: str | None
    strict: bool

    def read(self, text: str, fixed: Sequence[Step] = ()) -> Reading:
        """`fixed` holds the steps that the user has already chosen for the first clauses."""
        reading = Reading(list(fixed))
        clauses = _clauses(text)
        if len(Clause(text[:5000]).words) > MOST_WORDS or len(text) > 5000 or len(clauses) > MOST_STEPS:
            limits = f"{MOST_WORDS} words and {MOST_STEPS} steps"
            return Reading(stuck_at=text[:200], remarks=[f"Without a model, a message may have up to {limits}."])
        # A typed query may hold the words that would split it, or that look like a reference.
        if not fixed and len(clauses) > 1 and (sure := self._weigh(Clause(text), reading).sure):
            return Reading([self._step(sure, [], follows=False)])
        reading.whole = len(clauses) == 1
        for clause, follows in clauses[len(fixed) :]:
            self.turn.check()
            verdict = self._clause(clause, reading)
            if verdict.sure is None:
                reading.stuck_at = clause
                reading.options = [(c, self._step(c, reading.steps, follows)) for c in verdict.candidates]
                break
            reading.steps.append(self._step(verdict.sure, reading.steps, follows))
        return reading

    def _clause(self, text: str, reading: Reading) -> Verdict:
        plain = Clause(text)
        pointer = pointers.find(self.turn, plain, reading.steps)
        alone = self._weigh(plain, reading)
        if pointer is None:
            return alone
        meant = meanings.of(self.turn, pointer, reading.steps)
        pointed = [self._weigh(Clause(text, meaning), reading) for meaning in meant]
        complete = [c for verdict in pointed for c in verdict.candidates if c.complete]
        # A saved name may also be the name of something in the data.
        optional = pointer.optional or bool(pointer.name)
        if alone.sure and (text in alone.sure.proposal.arguments.values() or (optional and not complete)):
            return alone
        if not pointed:
            reading.remarks.append(f"No earlier result in this thread fits “{plain.quote(pointer.span)}”.")
            return Verdict(None, alone.candidates if pointer.optional else [])
        rival = [alone.sure] if alone.sure and optional else []
        if len(pointed) == 1 and not rival:
            return pointed[0]
        return Verdict(None, ([*complete, *rival] or pointed[0].candidates)[:MOST_OFFERED])

    def _weigh(self, clause: Clause, reading: Reading) -> Verdict:
        proposals = {}
        for agent in self.turn.desk.roster:
            try:
                proposals[agent.name] = self._proposals(agent, clause)
            except Exception as error:
                remark = f"The {agent.name} agent could not be asked. {as_problem(error, 'It')}"
                reading.remarks += [remark] if remark not in reading.remarks else []
        return choose(clause, proposals, self.turn.desk.vectors, strict=self.strict)

    def _proposals(self, agent: Agent, clause: Clause) -> list[Proposal]:
        roster = self.turn.desk.roster
        # An agent may learn its tools as it starts. One that has started is still asked while it is unhealthy, so
        # that its questions get its error rather than another agent's guess.
        if not roster.is_started(agent.name) or not agent.tools:
            reason = roster.trouble(agent.name)
            if reason and not agent.tools:
                raise Problem(reason)
        if agent._proposer:
            return list(agent._proposer(self.turn.context(agent.name, self.on), clause))
        return [proposal for tool in agent.tools.values() for proposal in examples.propose(tool, clause)]

    def _step(self, candidate: Candidate, before: Sequence[Step], follows: bool) -> Step:
        proposal = candidate.proposal
        needs = set(references(proposal.arguments)) & {step.name for step in before}
        if follows and before and (self._acts(candidate.agent, proposal.tool) or self._acts_in(before[-1])):
            needs.add(before[-1].name)
        call = Call(
            tool=proposal.tool,
            arguments=proposal.arguments,
            read_by="local",
            says=proposal.says,
            notes=list(proposal.notes),
        )
        name = f"step{len(before) + 1}"
        return Step(
            name=name, agent=candidate.agent, task=call.says, needs=sorted(needs), call=call, yields=[*proposal.yields]
        )

    def _acts(self, agent: str, tool: str) -> bool:
        """Order matters for such a step even where no result is handed on."""
        return self.turn.desk.roster.agents[agent].tools[tool].effect != "read"

    def _acts_in(self, step: Step) -> bool:
        return step.call is not None and self._acts(step.agent, step.call.tool)


def _clauses(text: str) -> list[tuple[str, bool]]:
    """Each clause, and whether "then" came before it."""
    found, start, follows = [], 0, False
    for match in _BREAK.finditer(text[:5000]):
        found.append((text[start : match.start()].strip(), follows))
        start, follows = match.end(), bool(match[1])
    found.append((text[start:].strip(), follows))
    return [(clause, follows) for clause, follows in found if re.search(r"\w", clause)] or [(text, False)]
