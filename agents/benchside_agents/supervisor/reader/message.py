"""Reads a message with the local reader: one step for each clause, as far as each has one clear reading."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from benchside import Agent, Problem
from benchside.platform.state import LastCall
from benchside.platform.store import uploads
from benchside.platform.store.plans import MOST_STEPS, Call, Step, references
from benchside.reader import blocks, edits, examples, grammar
from benchside.reader.choose import MOST_OFFERED, Candidate, Verdict, choose
from benchside.reader.clause import Clause
from benchside.reader.edits import Edit
from benchside.reader.learning import openings
from benchside.reader.proposal import Proposal
from benchside_agents.supervisor.faults import as_problem
from benchside_agents.supervisor.reader import clauses, meanings, pointers
from benchside_agents.supervisor.roster import sums_up
from benchside_agents.supervisor.turn import Turn

MOST_WORDS = 300
MOST_CHARACTERS = 5000


@dataclass
class Reading:
    steps: list[Step] = field(default_factory=list)
    stuck_at: str | None = None
    """The first clause with no clear reading. None if the whole message was read."""
    whole: bool = True
    """The message is one clause."""
    options: list[tuple[Candidate, Step]] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    edited: LastCall | None = None
    """The earlier call that the first step, or each option, is a change to."""


@dataclass
class Reader:
    turn: Turn
    on: str | None
    strict: bool

    def read(self, text: str, fixed: Sequence[Step] = ()) -> Reading:
        """`fixed` holds the steps that the user has already chosen for the first clauses."""
        block = None if fixed else blocks.find(text)
        if block is None:
            return self._words(text, fixed)
        verdict = self._weigh(Clause(block.around[:MOST_CHARACTERS], block=block), Reading())
        options = [(candidate, self._step(candidate, [], follows=False)) for candidate in verdict.candidates]
        if verdict.sure:
            return Reading([options[0][1]])
        return Reading(stuck_at=text[:200], options=options) if options else self._words(text, fixed)

    def _words(self, text: str, fixed: Sequence[Step]) -> Reading:
        reading = Reading(list(fixed))
        message = Clause(grammar.without_courtesy(text[:MOST_CHARACTERS]))
        taught = (tool for agent in self.turn.desk.roster for tool in agent._taught.values())
        verbs = frozenset().union(*map(openings, taught))
        parts = clauses.split(message.text, verbs)
        if len(message.words) > MOST_WORDS or len(text) > MOST_CHARACTERS or len(parts) > MOST_STEPS:
            limits = f"{MOST_WORDS} words, {MOST_CHARACTERS:,} characters and {MOST_STEPS} steps"
            return Reading(stuck_at=text[:200], remarks=[f"Without a model, a message may have up to {limits}."])
        # A name or a typed query may hold the words that would split it, or that look like a reference.
        sure = self._weigh(message, reading).sure if not fixed and len(parts) > 1 else None
        if sure and clauses.is_one(message, sure.proposal, verbs) and not self._leans(parts[0][0]):
            return Reading([self._step(sure, [], follows=False)])
        if not fixed and len(parts) > 1 and self._leans(parts[0][0]):
            edited, call = self._edit(message.text, self.turn.state.open_to_edits(), Reading())
            if edited.sure and edited.sure.proposal.settled:
                return Reading([self._step(edited.sure, [], follows=False)], edited=call)
        reading.whole = len(parts) == 1
        for clause, follows in parts[len(fixed) :]:
            self.turn.check()
            verdict = self._clause(clause, parts[0][0], reading) if reading.steps else self._first(clause, reading)
            if verdict.sure is None:
                reading.stuck_at = clause
                reading.options = [(c, self._step(c, reading.steps, follows)) for c in verdict.candidates]
                break
            reading.steps.append(self._step(verdict.sure, reading.steps, follows))
        return reading

    def _leans(self, text: str) -> bool:
        return edits.follow_up(text).explicit and bool(self.turn.state.open_to_edits())

    def _first(self, text: str, reading: Reading) -> Verdict:
        """A message's first clause may go on from the thread. Words that say so come before any other reading."""
        verdict, state = self._in_thread(text, reading), self.turn.state
        if verdict.sure and (state.missed or state.unanswered) and self._skips_a_message(text, verdict.sure, reading):
            return _doubted(verdict, "Your last message gave no result, so this goes on from the answer before it.")
        return verdict

    def _skips_a_message(self, text: str, sure: Candidate, reading: Reading) -> bool:
        """Whether it leans on an answer, though the user may mean the unanswered message that came after that."""
        state, proposal = self.turn.state, sure.proposal
        if self._acts(sure.agent, proposal.tool) or (state.unanswered and state.unanswered.outcome == "waiting"):
            return False
        if reading.edited:
            return state.missed or reading.edited != state.unanswered
        pointer = pointers.find(self.turn, Clause(edits.filled_in(text) or text), [])
        if pointer is None or pointer.name or pointer.back or pointer.subset:
            return False
        # "Those genes" names what it means, and `meanings.doubt` weighs that.
        bare = pointer.type is None and any(references(proposal.arguments))
        return state.missed and (bare or (proposal.settled and not pointer.top))

    def _in_thread(self, text: str, reading: Reading) -> Verdict:
        calls = self.turn.state.open_to_edits()
        if not calls:
            return self._clause(text, text, reading)
        said, whole = edits.follow_up(text), edits.filled_in(text)
        if whole and (of_those := self._clause(whole, whole, Reading())).sure:
            return of_those
        # So does an answer to what was just asked, though it may look like a question about something else.
        first = said.explicit or calls[0].outcome in ("asked", "failed")
        alone = None if first else self._clause(text, text, reading)
        if alone and alone.sure and not whole and not alone.sure.proposal.fallback:
            return alone if edits.is_request(text) or self._goes_on(alone.sure) else self._or_edit(text, alone, calls)
        edited, call = self._edit(text, calls, reading)
        if edited.sure and not edited.sure.proposal.fallback:
            reading.edited, reading.remarks = call, []
            return edited
        alone = alone or self._clause(text, text, reading)
        if edited.candidates and (said.explicit or not alone.sure):
            reading.edited, reading.remarks = call, []
            return edited
        if alone.sure and (said.explicit or whole) and not self._goes_on(alone.sure):
            return _doubted(alone, "This would be a new question, with nothing kept from the last.")
        return alone

    def _or_edit(self, text: str, alone: Verdict, calls: Sequence[LastCall]) -> Verdict:
        """A few words with no verb, such as "KM please", may be a new question or more about the last."""
        edited, _ = self._edit(text, [call for call in calls if call.outcome == "answered"][:1], Reading())
        own = alone.sure and (alone.sure.proposal.tool, alone.sure.proposal.arguments)
        others = [c for c in edited.candidates if not c.proposal.fallback]
        if not (alone.sure and others) or any((c.proposal.tool, c.proposal.arguments) == own for c in others):
            return alone
        return _doubted(Verdict(None, [*others[:2], alone.sure]), "This may go on from the last answer, or start anew.")

    def _goes_on(self, candidate: Candidate) -> bool:
        """It refers to an earlier result, or its own approval or refusal will show what it does."""
        proposal = candidate.proposal
        return any(references(proposal.arguments)) or self._acts(candidate.agent, proposal.tool)

    def _edit(self, text: str, calls: Sequence[LastCall], reading: Reading) -> tuple[Verdict, LastCall | None]:
        """The readings of every word as a change to the likeliest call that has any."""
        said = edits.follow_up(text)
        guessed: tuple[Verdict, LastCall | None] = Verdict(None, []), None
        for call in calls:
            clause = Clause(said.rest, edit=Edit(said.kind, call, said.old, text))
            pointer = pointers.find(self.turn, clause, [])
            meant = meanings.of(self.turn, pointer, []) if pointer and not pointer.optional else []
            if len(meant) == 1 and (pointer and (pointer.name or pointer.back)):
                clause.reference = meant[0]
            verdict = self._weigh(clause, reading)
            complete = [candidate for candidate in verdict.candidates if candidate.complete]
            if any(not candidate.proposal.fallback for candidate in complete):
                return Verdict(verdict.sure, complete), call
            # Any words pass as a chart's column, so the call that made its table is tried too.
            if complete and not guessed[1]:
                guessed = Verdict(verdict.sure, complete), call
        return guessed

    def _clause(self, text: str, first: str, reading: Reading) -> Verdict:
        plain = Clause(text)
        pointer = pointers.find(self.turn, plain, reading.steps)
        alone = self._weigh(plain, reading)
        if not alone.candidates and pointer is None and (unknown := min(plain.unknown, key=len, default=[])):
            reading.remarks.append(f"I did not understand {', '.join(f'“{word}”' for word in unknown[:8])}.")
        if alone.sure and clauses.may_continue(plain, alone.sure, first, reading.steps):
            alone = _doubted(alone, "This takes no condition from the words before it. For that, say “of those”.")
        if pointer is None or self._is_settled(alone, reaches_back=pointer.back or bool(reading.steps)):
            return alone
        # In "export this", the word means all that is there, not the last table.
        broad = alone.sure and plain.quote(pointer.span).casefold() in ("this", "the results")
        if broad and alone.sure and sums_up(self.turn.desk.roster.agents[alone.sure.agent]):
            return alone
        meant = meanings.of(self.turn, pointer, reading.steps)
        pointed = [self._weigh(Clause(text, meaning), reading) for meaning in meant]
        complete = [c for verdict in pointed for c in verdict.candidates if c.complete]
        # A saved name may also be the name of something in the data.
        optional = pointer.optional or bool(pointer.name)
        if alone.sure and (text in alone.sure.proposal.arguments.values() or (optional and not complete)):
            return alone
        if not pointed:
            if pointer.optional and alone.candidates:
                return alone
            reading.remarks.append(f"No earlier result in this thread fits “{plain.quote(pointer.span)}”.")
            return Verdict(None, [])
        known = alone.sure and not alone.sure.proposal.fallback
        rival = [alone.sure] if alone.sure and known and optional and not pointer.is_label else []
        if len(pointed) == 1 and not rival:
            doubt = pointed[0].sure and meanings.doubt(self.turn, pointer, meant[0], reading.steps)
            return _doubted(pointed[0], doubt) if doubt else pointed[0]
        return Verdict(None, ([*complete, *rival] or pointed[0].candidates)[:MOST_OFFERED])

    def _is_settled(self, alone: Verdict, *, reaches_back: bool) -> bool:
        """Whether an agent has itself worked out what the pointer means: its last answer, or the attached files."""
        attached = {file.label for file in self.turn.files}
        settled = (c.proposal for c in alone.candidates if c.complete and c.proposal.settled)
        if any(attached.intersection(references(proposal.arguments)) for proposal in settled):
            return True
        return bool(alone.sure and alone.sure.proposal.settled and not reaches_back)

    def _weigh(self, clause: Clause, reading: Reading) -> Verdict:
        proposals, clause.files, clause.follows = {}, self.turn.files, bool(reading.steps)
        clause.earlier_files = lambda: uploads.last_attached(self.turn.db, self.turn.open.thread)
        for agent in self.turn.desk.roster:
            if clause.edit and clause.edit.call.agent != agent.name:
                continue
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
        hook = agent._editor if clause.edit else agent._proposer
        is_code = clause.block and clause.block.language not in blocks.QUERIES
        own = list(hook(self.turn.context(agent.name, self.on), clause)) if hook and not is_code else []
        if clause.edit:
            tool = agent._taught.get(clause.edit.call.tool)
            return own or (examples.propose_edit(tool, clause, clause.edit) if tool else [])
        return examples.propose_beside(own, agent._taught.values(), clause)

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
        step = Step(name=name, agent=candidate.agent, task=call.says, needs=sorted(needs), call=call)
        tool = self.turn.desk.roster.agents[candidate.agent]._taught.get(call.tool)
        if tool and not self._acts_in(step) and examples.sums_up(tool, call.arguments):
            step.needs = sorted(needs & set(references(call.arguments)))
            step.after = [earlier.name for earlier in before]
        step.yields, step.subsets = [*proposal.yields], {key: [*said] for key, said in proposal.subsets.items()}
        return step

    def _acts(self, agent: str, tool: str) -> bool:
        """Order matters for such a step even where no result is handed on."""
        return self.turn.desk.roster.agents[agent].tools[tool].effect != "read"

    def _acts_in(self, step: Step) -> bool:
        return step.call is not None and self._acts(step.agent, step.call.tool)


def _doubted(verdict: Verdict, doubt: str) -> Verdict:
    return Verdict(None, [replace(c, proposal=replace(c.proposal, doubt=doubt)) for c in verdict.candidates])
