"""Says why code failed: in full for the user, and without values for a model that may see no rows."""

from collections.abc import Sequence

from benchside import Problem

# An exception's own message may hold any value, so these are chosen by its type alone.
_HINTS = {
    "KeyError": "A dict lacks that key. Check the spelling and case of column names.",
    "TypeError": "A value has the wrong type. A missing value is None, and a cell cannot be a list or a dict.",
    "NameError": "A name is not defined. An earlier table goes by its label, such as a3.",
    "AttributeError": "There is no such attribute here. A table is a list of dicts.",
    "ModuleNotFoundError": "The sandbox has only a part of the standard library, and no pandas or numpy.",
    "ImportError": "The sandbox has only a part of the standard library.",
    "NotImplementedError": "The sandbox runs a subset of Python, without yield or del.",
    "PermissionError": "The sandbox has no files.",
}


class Failed(Exception):
    """`cause` is free of values from the data, and `detail` need not be."""

    def __init__(self, cause: str, line: int | None = None, detail: str = "") -> None:
        self.cause, self.line, self.detail = cause, line, detail
        self.printed = ""

    def problem(self, code: str, inputs: Sequence[str]) -> Problem:
        """`inputs` describes each table that the code was given."""
        lines = code.split("\n")
        where = f" at line {self.line}" if self.line and self.line <= len(lines) else ""
        listing = "\n".join(f"{'>' if n == self.line else ' '} {n:>2}  {text}" for n, text in enumerate(lines, 1))
        advice = [_HINTS.get(self.cause, ""), *(inputs if self.cause in ("KeyError", "AttributeError") else ())]

        def worded(cause: str, *more: str) -> str:
            opening = "\n".join(filter(None, [f"The code failed{where}. {cause}", *advice]))
            return "\n\n".join(filter(None, [opening, listing, *more]))

        printed = f"The end of what it printed:\n{self.printed[-500:].rstrip()}" if self.printed else ""
        whole = f"{self.cause}: {self.detail}" if self.detail else self.cause
        return Problem(worded(whole, printed), without_values=worded(self.cause))
