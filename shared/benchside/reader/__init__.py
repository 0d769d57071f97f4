"""The local reader: turns a message into tool calls with no language model. The names below are public."""

from benchside.reader import grammar, pieces, words
from benchside.reader.clause import Clause
from benchside.reader.edits import Edit, follow_up
from benchside.reader.forms import Blank, Form
from benchside.reader.grammar import Comparison, Span
from benchside.reader.proposal import Proposal

__all__ = [
    "Blank",
    "Clause",
    "Comparison",
    "Edit",
    "Form",
    "Proposal",
    "Span",
    "follow_up",
    "grammar",
    "pieces",
    "words",
]
