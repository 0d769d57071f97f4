"""Reads code without running it: which tables it uses, and whether it ends in an expression."""

import ast
import re

from benchside_agents.code.sandbox.failures import Failed

_LABEL = re.compile(r"a[1-9]\d{0,8}")
# All that CPython needs to run the same code, once the inputs are bound to their labels.
REPLAY_PRELUDE = """\
outputs = []
def table(rows, title="", _kept=outputs): _kept.append([dict(row) for row in rows])
def chart(rows, *how, _keep=table, **more): _keep(rows)
"""


class Script:
    def __init__(self, code: str) -> None:
        self.code = code
        try:
            self._tree = ast.parse(code)
        except SyntaxError as error:
            raise Failed(f"SyntaxError: {error.msg}", error.lineno) from None
        except ValueError:
            raise Failed("It holds a character that Python source cannot.") from None
        except (RecursionError, MemoryError):
            raise Failed("It is nested too deeply.") from None

    def labels(self) -> list[str]:
        """Names such as a3 that it reads, unless an earlier statement has made them its own."""
        read: dict[str, None] = {}
        own: set[str] = set()
        for statement in self._tree.body:
            names = [node for node in ast.walk(statement) if isinstance(node, ast.Name) and _LABEL.fullmatch(node.id)]
            read |= {name.id: None for name in names if isinstance(name.ctx, ast.Load) and name.id not in own}
            if isinstance(statement, ast.Assign):
                own |= {target.id for target in statement.targets if isinstance(target, ast.Name)}
        return list(read)

    def spells(self, text: str) -> bool:
        """Whether the code has this very text as a string or a keyword."""
        return any(
            (isinstance(node, ast.Constant) and node.value == text)
            or (isinstance(node, ast.keyword) and node.arg == text)
            for node in ast.walk(self._tree)
        )

    def ending_in(self, opening: str, closing: str) -> str:
        """The code with its last expression, if it ends in one, between these. Every line keeps its number."""
        last = self._tree.body[-1] if self._tree.body else None
        if not isinstance(last, ast.Expr) or last.end_lineno is None or last.end_col_offset is None:
            return self.code
        source = self.code.encode()
        lines = source.splitlines(keepends=True)
        start = sum(map(len, lines[: last.lineno - 1])) + last.col_offset
        end = sum(map(len, lines[: last.end_lineno - 1])) + last.end_col_offset
        return f"{source[:start].decode()}{opening}{source[start:end].decode()}{closing}{source[end:].decode()}"

    def ending_in_table(self) -> str:
        """For replay, where a last expression would be lost. The code may use the name `table` for its own ends."""
        bound = (node for node in ast.walk(self._tree) if not isinstance(getattr(node, "ctx", None), ast.Load))
        taken = any("table" in (getattr(node, "id", None), getattr(node, "name", None)) for node in bound)
        return self.ending_in("outputs.append(" if taken else "table(", ")")
