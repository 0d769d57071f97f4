"""A specialist's tool as a plain function, which every peer can wrap."""

import json
from collections.abc import Callable

from benchmarks.rig import work

NAMES = {specialist.tool for specialist in work.SPECIALISTS}
SUPERVISOR = "You manage a team of specialists. Give each question to the one whose field it is."


def of(specialist: work.Specialist) -> Callable[[int], str]:
    def tool(number: int) -> str:
        return json.dumps({"columns": work.COLUMNS, "rows": work.rows(number)}, separators=(",", ":"))

    tool.__name__, tool.__doc__ = specialist.tool, specialist.does
    return tool
