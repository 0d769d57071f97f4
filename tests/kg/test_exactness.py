"""A word that changes what a question means never leaves its call the same."""

import random

import pytest

ANSWERED = [
    ("linked", "Which drugs treat marsh fever"),
    ("linked", "What are the symptoms of hill fever"),
    ("linked", "Which genes are associated with hill fever"),
    ("linked", "How many diseases have itch"),
    ("linked", "Which diseases have itch but not pallor"),
    ("linked", "Does zorbitol upregulate ZRB1"),
    ("linked", "Which genes interact with the targets of quellin"),
    ("linked", "Which drug treats the most diseases"),
    ("linked", "What is pallor"),
    ("linked", "ZRB1 diseases"),
    ("clinic", "List the drugs that interact with ZRB1"),
    ("clinic", "genes expressed in the liver"),
    ("harbour", "Which Danish ships visit Oslo"),
    ("harbour", "shortest path from Nordline to salt"),
]
# None is true of any of those calls, wherever it stands.
CHANGING = """
not never no without except only solely neither none few many most least half several each per both other another same
first second last top before after since until during versus than unless because if whether when why should must
approved experimental rare common severe mild acute recessive dominant somatic germline congenital familial sporadic
benign malignant metastatic pathogenic paediatric adult male female fetal human mouse murine yeast viral oral topical
novel new old recent putative predicted candidate validated curated primary secondary direct indirect indirectly
strongly weakly significantly partially mostly rarely always often sometimes exclusively selectively irreversibly
kinase receptor enzyme antibody inhibitor isoform exon promoter pathway dose toxicity resistance prognosis mutation
mutations variant variants defect defects deletion patient patients people individuals person someone possible
potential potentially possibly currently typically usually generally ever still various specific specifically
exactly overall full complete whole entire able capable ability data here manner fashion way pattern profile namely
literature published established today quickly briefly simply additionally likewise anyone sure individual existing
current available considered believed thought said described noted interested question again well just network
hierarchy dataset called kind together simultaneously immediate between assigned attributed mapped map arise tend
serve expect expected act acting sit lie reports
acts anybody arises i.e ie lies maps serves sits somebody tends okay risk causal causative susceptibility
"""
# These only open a request.
OPENING = ["next", "unrelated", "output", "so", "then", "check", "confirm"]
# Each is true of some calls, as "used" is of what treats and "distinct" of a count. Of these calls it is not.
UNTRUE = {
    ("linked", "Which genes interact with ZRB1"): "help used given taken work against like using seen found observed "
    "occur appear showing experience develop suffer fit matching fall different distinct unique separate "
    "total altogether too",
    ("linked", "How many drugs upregulate ZRB1"): "alphabetically names symbols used seen like too named directly",
    (
        "harbour",
        "ships that visit Oslo",
    ): "appearing appears come comes demonstrate demonstrates develops displays falls "
    "fits fitting got helps listing lists match matches occurring occurs shown shows suffers taking use works yes/no",
    ("harbour", "Does Aurora visit Oslo"): "alphabetically total different names used found against too directly entry "
    "node nodes record records term terms",
}


def call(read, on, text):
    return next(((proposal.tool, proposal.arguments) for proposal, sure in read(on, text) if sure), None)


def with_word(question, word, at):
    words = question.split()
    return " ".join([*words[:at], word, *words[at:]])


def test_a_word_that_changes_the_meaning_changes_the_call(read):
    rng, plain = random.Random(15), {asked: call(read, *asked) for asked in ANSWERED}
    assert all(plain.values())
    tried = [(*rng.choice(ANSWERED), word) for word in [*CHANGING.split(), *OPENING] for _ in range(3)]
    changed = [
        (on, text, with_word(text, word, rng.randint(word in OPENING, len(text.split())))) for on, text, word in tried
    ]
    same = [new for on, text, new in changed if call(read, on, new) == plain[on, text]]
    assert not same, "\n".join(same)


@pytest.mark.parametrize(("on", "question"), UNTRUE)
def test_a_word_that_is_not_true_of_the_call_stops_it(read, on, question):
    plain, places = call(read, on, question), range(len(question.split()) + 1)
    assert plain
    changed = [with_word(question, word, at) for word in UNTRUE[on, question].split() for at in places]
    assert [text for text in changed if call(read, on, text) == plain] == []


@pytest.mark.parametrize(
    ("plain", "question"),
    [
        ("Which drugs treat marsh fever", "Which drugs are used to treat marsh fever"),
        ("How many drugs treat marsh fever", "How many distinct drugs treat marsh fever in total"),
        ("symptoms of hill fever", "symptoms seen in patients with hill fever"),
        ("diseases linked to ZRB1", "names of the diseases linked to mutations in ZRB1, alphabetically"),
        *(
            ("diseases linked to ZRB1", f"{word} diseases linked to ZRB1")
            for word in ("recorded", "documented", "listed")
        ),
        ("Which drugs treat marsh fever", "btw, which drugs really treat marsh fever"),
        ("diseases linked to ZRB1", "disease entries reported to be linked to ZRB1"),
    ],
)
def test_a_word_that_is_true_of_the_call_is_read(read, plain, question):
    assert call(read, "linked", question) == call(read, "linked", plain) is not None
