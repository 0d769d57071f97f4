"""The work that every contender does. The peers import this too, so it needs nothing but the standard library."""

import hashlib
from dataclasses import dataclass

ROWS = 100
COLUMNS = ("id", "gene", "tissue", "score", "reads")
SUMMARY = "The entries are listed above, and they come from several tissues."
_TISSUES = ("liver", "kidney", "lung", "heart", "cortex", "spleen", "colon")


@dataclass(frozen=True)
class Specialist:
    name: str
    description: str
    tool: str
    does: str
    plain: str
    """Worded as the tool's example is."""
    evident: str
    """Worded otherwise, in words that this tool alone accounts for."""
    vague: str
    """In words that no tool accounts for."""

    @property
    def prompt(self) -> str:
        return f"You are the {self.name} specialist. {self.description}. Use your tool, and then sum up in a sentence."


SPECIALISTS = (
    Specialist(
        "samples",
        "Finds samples in the freezer inventory",
        "shelf",
        "List the samples that are stored on a freezer shelf.",
        "Which samples are on shelf {}?",
        "List the stored samples on freezer shelf {}",
        "What did we put away on level {} last spring?",
    ),
    Specialist(
        "screens",
        "Reports the results of CRISPR screens",
        "hits",
        "List the genes that scored as hits in a CRISPR screen.",
        "What are the hits in screen {}?",
        "List the genes that scored in CRISPR screen {}",
        "Did anything come out of knockout experiment {}?",
    ),
    Specialist(
        "assays",
        "Reads the plates of expression assays",
        "plate",
        "List the wells that were measured on an assay plate.",
        "Which wells are on plate {}?",
        "List the measured wells of assay plate {}",
        "How did Tuesday's qPCR tray {} turn out?",
    ),
)


def specialist_for(number: int) -> Specialist:
    return SPECIALISTS[number % len(SPECIALISTS)]


def question(wording: str, number: int) -> str:
    """Each question holds its own number, by which the scripted model knows what to do."""
    return str(getattr(specialist_for(number), wording)).format(number)


def rows(number: int) -> list[list[str | float | int]]:
    """They differ from turn to turn, and compress no better than measurements do."""
    draws = (int.from_bytes(hashlib.sha256(f"{number} {row}".encode()).digest()[:8]) for row in range(ROWS))
    return [
        [f"S-{number}-{row}", f"GENE{draw % 20_000}", _TISSUES[draw % 7], draw % 9973 / 1000, draw % 99_991]
        for row, draw in enumerate(draws)
    ]
