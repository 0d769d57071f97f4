import pytest

from benchside_agents.supervisor.reader import pasted

SYMBOLS = [f"AB{n}" for n in range(3000)]
PHRASES = [f"anomaly of bone {n}, mild" for n in range(40)]


@pytest.mark.parametrize(
    ("text", "names", "left"),
    [
        (f"Which drugs bind {', '.join(SYMBOLS)}?", SYMBOLS, "Which drugs bind a1 ?"),
        (f"Which drugs bind {', '.join(SYMBOLS[:-1])} or {SYMBOLS[-1]}", SYMBOLS, "Which drugs bind a1"),
        (f"drugs for these 3,000 genes: {' '.join(SYMBOLS)}", SYMBOLS, "drugs for a1 genes"),
        ("What binds the following genes?\r\n" + "\r\n".join(SYMBOLS), SYMBOLS, "What binds a1 genes?"),
        ("\n".join(SYMBOLS) + "\n\nwhat binds them?", SYMBOLS, "what binds a1?"),
        ("Diseases with the signs:\n" + "\n".join(PHRASES), PHRASES, "Diseases with the signs in a1"),
    ],
    ids=["commas", "or", "spaces", "lines", "list first", "phrases"],
)
def test_a_list_is_taken_whole_and_leaves_its_question(text, names, left):
    found = pasted.find(text)
    assert (found.names, found.pointing_to("a1")) == (names, left)


@pytest.mark.parametrize(
    "text",
    [
        f"Which drugs bind {', '.join(SYMBOLS[:5])}?",
        "a long sentence " * 500,
        f"RETURN [{', '.join(SYMBOLS)}]",
        "x" * 100_000,
    ],
    ids=["short", "prose", "query", "one word"],
)
def test_other_text_is_no_list(text):
    assert pasted.find(text) is None
