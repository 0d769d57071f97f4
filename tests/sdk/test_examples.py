"""How the local reader drives an agent from its tools' types and examples."""

from datetime import date
from enum import Enum
from typing import Annotated, Literal

import pytest
from pydantic import Field

from benchside import Agent, Ref
from benchside.reader import examples, words
from benchside.reader.choose import choose
from benchside.reader.clause import Clause, Reference

agent = Agent("freezer", "Keeps track of samples")
SampleId = Annotated[str, Field(pattern=r"^S-\d+$")]


class Site(Enum):
    OSLO = "Oslo"
    NEW_YORK = "new_york"


@agent.tool(examples=["Where is sample S-104?"])
def locate(ctx, sample: SampleId):
    """Find the freezer that holds a sample."""


@agent.tool(examples=["List the frozen samples", "List 10 samples"])
def list_samples(ctx, state: Literal["frozen", "fresh"] | None = None, limit: int = 50, expired: bool = False):
    """List the frozen or fresh samples in the boxes."""


@agent.tool(examples={"Search the notes for thawing": {"text": "thawing"}})
def search_notes(ctx, text: str, limit: int = 10):
    """Search the notes."""


@agent.tool(examples={"Ship S-1 from Oslo to New York": {"origin": "Oslo", "destination": "new_york"}})
def ship(ctx, samples: list[SampleId], origin: Site, destination: Site):
    """Ship samples."""


@agent.tool(examples=["Which couriers go to Oslo?"])
def couriers(ctx, destination: Site):
    """List couriers."""


@agent.tool(examples=["Design primers for those genes"])
def design_primers(ctx, genes: Ref):
    """Design primers."""


@agent.tool(examples=["Which plates are not sealed?"])
def open_plates(ctx):
    """List the plates that are not sealed."""


@agent.tool(examples={"Show the alarms": {}, "Show the urgent alarms": {"level": 3}})
def alarms(ctx, level: int = 0):
    """Show the alarms, even urgent ones."""


@agent.tool(examples=["Show deliveries since 2024-01-31", "What is in rack A?"])
def deliveries(ctx, since: date | None = None, rack: Literal["A", "B"] | None = None):
    """Show deliveries."""


@pytest.fixture
def read(embedder):
    def embed(asked, paraphrases):
        texts = [*asked, *paraphrases]
        return dict(zip(texts, embedder.embed(texts), strict=True))

    def read(text, pointer=None, kind="Gene", strict=False):
        clause = Clause(text)
        if pointer:
            clause.reference = Reference(clause.find([pointer])[0], Ref(artifact="a1"), kind, "the 3 in a1")
        proposals = [proposal for tool in agent.tools.values() for proposal in examples.propose(tool, clause)]
        return choose(clause, {agent.name: proposals}, embed, strict=strict)

    return read


def call(verdict):
    return verdict.sure and (verdict.sure.proposal.tool, verdict.sure.proposal.arguments)


@pytest.mark.parametrize(
    ("text", "tool", "arguments"),
    [
        ("where is sample S-7", "locate", {"sample": "S-7"}),
        ("Which freezer holds S-7?", "locate", {"sample": "S-7"}),
        ("show me fresh samples, please", "list_samples", {"state": "fresh"}),
        ("list five samples", "list_samples", {"limit": 5}),
        ("list fresh samples, limit 1,000", "list_samples", {"state": "fresh", "limit": 1000}),
        ("list the expired samples", "list_samples", {"expired": True}),
        ("Search the notes for power cut", "search_notes", {"text": "power cut"}),
        ("search notes for mould please", "search_notes", {"text": "mould"}),
        ('Search the notes for "not in box 7, or S-1"', "search_notes", {"text": "not in box 7, or S-1"}),
        ("Search the notes for “the notes”", "search_notes", {"text": "the notes"}),
        ("ship S-2 from new york to oslo", "ship", {"samples": ["S-2"], "origin": "new_york", "destination": "Oslo"}),
        (
            "ship S-2, S-3 and S-4 to New York from Oslo",
            "ship",
            {"samples": ["S-2", "S-3", "S-4"], "origin": "Oslo", "destination": "new_york"},
        ),
        ("which plates are not sealed", "open_plates", {}),
        ("show urgent alarms", "alarms", {"level": 3}),
        ("show the alarms", "alarms", {}),
        ("deliveries since 2025-03-01", "deliveries", {"since": "2025-03-01"}),
        ("what is in rack B", "deliveries", {"rack": "B"}),
        ("show a delivery", "deliveries", {}),
    ],
)
def test_values_are_known_by_their_types(read, text, tool, arguments):
    assert call(read(text)) == (tool, arguments)


@pytest.mark.parametrize(
    "text",
    [
        "where is sample S-7 not",
        "list the samples that are not frozen",
        "list samples except frozen",
        "list samples that aren't expired",
        "list non-frozen samples",
        "search the notes for anything but thawing",
        "search the notes for tubes without labels",
        "don't ship S-2 from Oslo to New York",
        "which plates are sealed?",
    ],
)
def test_a_negation_is_never_swallowed_or_supplied(read, text):
    assert call(read(text)) is None


@pytest.mark.parametrize(
    "text",
    [
        "where is sample S-7 or S-8",
        "ship S-2 or S-3 from Oslo to New York",
        "list frozen, fresh samples",
        "list the frozen samples from Tuesday",
        "list more than 10 samples",
        "list the samples in box 7",
        "which couriers go from Oslo?",
        "alarms that are urgent",
        "search the notes for mould, then where is S-1",
        "search the notes for tubes over 5",
    ],
)
def test_what_could_change_the_answer_stops_a_sure_reading(read, text):
    assert call(read(text)) is None


def test_an_id_in_the_wrong_case_is_corrected_aloud(read):
    proposal = read("where is sample s-7?").sure.proposal
    assert (proposal.arguments, proposal.notes) == ({"sample": "S-7"}, ['Read "s-7" as S-7.'])


def test_a_reference_is_passed_on_as_a_reference(read):
    verdict = read("design primers for them", "them", strict=True)
    assert call(verdict) == ("design_primers", {"genes": {"artifact": "a1"}})
    assert verdict.sure.proposal.says == "Design primers (genes: the 3 in a1)"


def test_a_reference_to_another_kind_of_thing_is_only_offered(read):
    verdict = read("design primers for those diseases", "those diseases", "Disease")
    assert verdict.sure is None
    assert verdict.candidates[0].proposal.tool == "design_primers"


@pytest.mark.parametrize(
    ("text", "pointer"), [("list those samples", "those samples"), ("search the notes for it", "it")]
)
def test_a_tool_that_takes_no_reference_does_not_ignore_one(read, text, pointer):
    assert call(read(text, pointer, "Sample")) is None


@pytest.mark.parametrize(
    ("text", "tool", "start"),
    [
        ("where is the sample?", "locate", {}),
        ("ship S-2 to Oslo", "ship", {"samples": ["S-2"], "destination": "Oslo"}),
        ("list 2.5 samples", "list_samples", {"limit": 2.5}),
        ("notes about mould", "search_notes", {"text": "mould"}),
    ],
)
def test_a_missing_unfit_or_guessed_value_gives_a_form_that_is_partly_filled(read, text, tool, start):
    verdict = read(text)
    assert verdict.sure is None
    assert (tool, start) in [(c.proposal.tool, c.proposal.arguments) for c in verdict.candidates if c.proposal.form]


def test_with_a_model_at_hand_only_an_examples_own_wording_is_acted_on(read):
    assert call(read("Where is sample S-7?", strict=True)) == ("locate", {"sample": "S-7"})
    assert call(read("Which freezer holds S-7?", strict=True)) is None


def test_an_unrelated_question_gets_no_proposal():
    clause = Clause("Which diseases cause seizures?")
    assert not [proposal for tool in agent.tools.values() for proposal in examples.propose(tool, clause)]


@pytest.mark.parametrize("text", ["cold notes", "vitamin a"])
def test_free_text_may_hold_filler_and_words_that_the_tool_knows(read, text):
    assert call(read(f"search the notes for {text}")) == ("search_notes", {"text": text})


def test_an_order_to_import_is_not_a_question_of_importance():
    assert words.stem("Import") == words.stem("imported") != words.stem("important") == words.stem("importance")
