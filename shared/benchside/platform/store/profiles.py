"""Statistics of each column over every row of a stored table. Postgres computes them, so memory stays flat."""

from dataclasses import dataclass

from benchside.platform.protocol.cards import ArtifactCard
from benchside.platform.store.database import Database

COMMONEST = 5
_PROFILE = """
WITH counted AS MATERIALIZED (
  SELECT place, cell #>> '{}' AS text, jsonb_typeof(cell) = 'number' AS numeric, count(*) AS n
  FROM artifact_pages, jsonb_array_elements(rows::jsonb) AS line,
       jsonb_array_elements(line) WITH ORDINALITY AS cells(cell, place)
  WHERE artifact = %(id)s AND cell <> 'null' GROUP BY 1, 2, 3)
SELECT place, sum(n)::bigint AS present, count(*) AS kinds, bool_and(numeric) AS numeric,
       min(text::float8) FILTER (WHERE numeric) AS low, max(text::float8) FILTER (WHERE numeric) AS high,
       (sum(text::numeric * n) FILTER (WHERE numeric) / sum(n))::float8 AS mean,
       (SELECT json_agg(json_build_array(left(text, 120), n)) FROM (
          SELECT text, n FROM counted c WHERE c.place = counted.place AND n > 1
          ORDER BY n DESC, text LIMIT %(most)s) top) AS commonest
FROM counted GROUP BY place"""


@dataclass(frozen=True)
class Profile:
    column: str
    missing: int
    distinct: int = 0
    low: float | None = None
    high: float | None = None
    mean: float | None = None
    commonest: tuple[tuple[str, int], ...] = ()
    """Of a column that is not all numbers, the values that occur more than once."""

    def says(self) -> str:
        facts = [f"{self.distinct} distinct", *([f"{self.missing} missing"] if self.missing else [])]
        if self.mean is not None:
            facts.append(f"from {self.low:.6g} to {self.high:.6g}, mean {self.mean:.6g}")
        if self.commonest:
            facts.append(f"commonest {self.listed()}")
        return "; ".join(facts)

    def listed(self) -> str:
        return ", ".join(f"{value} ({count} rows)" for value, count in self.commonest)


def of(db: Database, card: ArtifactCard) -> list[Profile]:
    found = {row["place"]: row for row in db.all(_PROFILE, {"id": card.id, "most": COMMONEST}, prepare=True)}
    profiles = []
    for place, column in enumerate(card.columns, 1):
        row = found.get(place)
        if row is None:
            profiles.append(Profile(column, card.total))
        elif row["numeric"]:
            profiles.append(
                Profile(column, card.total - row["present"], row["kinds"], row["low"], row["high"], row["mean"])
            )
        else:
            commonest = tuple((value, count) for value, count in row["commonest"] or ())
            profiles.append(Profile(column, card.total - row["present"], row["kinds"], commonest=commonest))
    return profiles
