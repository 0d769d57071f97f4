"""The local reader: turns a message into tool calls with no language model. The names below are public."""

from benchside.reader import grammar, words
from benchside.reader.clause import Clause
from benchside.reader.grammar import Comparison, Span
from benchside.reader.proposal import Proposal

__all__ = ["Clause", "Comparison", "Proposal", "Span", "grammar", "words"]
