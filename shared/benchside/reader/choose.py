"""Decides whether one proposal clearly wins."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from operator import mul

from benchside.reader.clause import Clause
from benchside.reader.proposal import Proposal

Embed = Callable[[Sequence[str], Sequence[str]], Mapping[str, Sequence[float]]]
"""Gives a vector for each of the texts asked and each of the paraphrases."""

# Cosine similarities. Two complete readings closer than MARGIN are a question for the user.
MARGIN = 0.12
WORTH_OFFERING = 0.35
MOST_RANKED = 24
MOST_OFFERED = 5


@dataclass
class Candidate:
    agent: str
    proposal: Proposal
    unread: list[str]
    score: float = 0

    @property
    def complete(self) -> bool:
        return not self.unread and not self.proposal.form


@dataclass
class Verdict:
    sure: Candidate | None
    candidates: list[Candidate]
    """The best few, best first."""


def choose(clause: Clause, proposals: Mapping[str, Sequence[Proposal]], embed: Embed, *, strict: bool) -> Verdict:
    """Weigh each agent's proposals. `strict` leaves anything but a lone exact reading to the model."""
    distinct: dict[str, Candidate] = {}
    found = [
        Candidate(agent, proposal, [clause.words[index].text for index in proposal.unread(clause)])
        for agent, own in proposals.items()
        for proposal in own
    ]
    for candidate in sorted(found, key=lambda c: (c.proposal.form, len(c.unread), bool(c.proposal.doubt))):
        call = [candidate.agent, candidate.proposal.tool, candidate.proposal.arguments, candidate.proposal.form]
        distinct.setdefault(json.dumps(call, sort_keys=True, default=repr), candidate)
    # Once the words say what the attached files are for, nothing is offered that takes no notice of the words.
    claims = [c for c in distinct.values() if clause.files and c.proposal.settled and not c.proposal.fallback]
    if claims:
        distinct = {key: c for key, c in distinct.items() if not (c.proposal.fallback and c.proposal.doubt)}
    whole = [candidate for candidate in distinct.values() if candidate.complete]
    complete = [candidate for candidate in whole if not candidate.proposal.fallback] or whole
    pool = (complete or list(distinct.values()))[:MOST_RANKED]
    # A lone reading needs a score only to be held against its floor, and only if it could then be acted on.
    if len(complete) != 1 or (complete[0].proposal.floor and (complete[0].proposal.exact or not strict)):
        _score(clause, pool, embed)
    pool.sort(key=lambda candidate: (candidate.proposal.form, len(candidate.unread), -candidate.score))
    if not complete:
        return Verdict(None, [c for c in pool if c.score >= WORTH_OFFERING or c in claims][:MOST_OFFERED])
    best, *rivals = pool
    clear = not rivals or (not strict and best.score - rivals[0].score >= MARGIN)
    near = not best.proposal.floor or best.score >= best.proposal.floor
    exact = best.proposal.exact and not best.proposal.notes
    sure = clear and near and not best.proposal.doubt and (exact or not strict)
    if best.proposal.doubt:
        # Another agent's reading gave way to one that is only offered, so it is offered too.
        pool += [candidate for candidate in whole if all(candidate.agent != other.agent for other in complete)]
    return Verdict(best if sure else None, pool[:MOST_OFFERED])


def _score(clause: Clause, candidates: Sequence[Candidate], embed: Embed) -> None:
    asked = [candidate.proposal.masked(clause) for candidate in candidates]
    vectors = embed(asked, [text.lower() for c in candidates for text in c.proposal.paraphrases]) if asked else {}
    for candidate, text in zip(candidates, asked, strict=True):
        near = (sum(map(mul, vectors[text], vectors[other.lower()])) for other in candidate.proposal.paraphrases)
        candidate.score = max(near, default=0)
