"""Finds the columns that are near in meaning to words that name none.

The model puts "diastolic" nearer to "systolic" than most true synonyms are to each other, so what it finds is
offered and never assumed.
"""

from collections.abc import Sequence
from operator import mul
from weakref import WeakKeyDictionary

from benchside import Context
from benchside.reader import words
from benchside_agents.atlas.reader.fields import Field
from benchside_agents.atlas.reader.lexicon import OFFERED, Lexicon, Meaning

NEAR = 0.45
MARGIN = 0.08
MOST_COLUMNS = 500
_vectors: WeakKeyDictionary[Lexicon, list[tuple[Field, Sequence[float]]]] = WeakKeyDictionary()


def columns(ctx: Context, lexicon: Lexicon, said: str) -> list[Meaning]:
    """The nearest column, and any that is within the margin of it."""
    if lexicon not in _vectors:
        family = lexicon.family
        fields = [field for field in family.fields if field.column.distinct > 1 and not family.genes(field.table)]
        names = [words.spell_out(field.column.shown) for field in fields[:MOST_COLUMNS]]
        _vectors[lexicon] = list(zip(fields, ctx.embed(names), strict=False))
    [asked] = ctx.embed([said.lower()])
    scored = sorted(((sum(map(mul, asked, vector)), field) for field, vector in _vectors[lexicon]), key=lambda x: -x[0])
    return [
        Meaning("column", score=OFFERED, field=field, doubt=f"No column is called “{said}”.")
        for score, field in scored[:3]
        if score >= max(NEAR, scored[0][0] - MARGIN)
    ]
