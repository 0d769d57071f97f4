"""The form that every analysis answers in: the result, who was left out, cautions, the method, a table, a chart."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from benchside import Answer, Chart, Context, Table, escape
from benchside.statistics import Analysis, Result
from benchside.wording import capitalised
from benchside_agents.atlas.analyses.charts import COLOURS
from benchside_agents.atlas.analyses.sample import Groups, Sample

_Result = TypeVar("_Result", bound=Result)


@dataclass
class Report:
    """`lead` and `closing` are Markdown. The rest is plain text."""

    sample: Sample
    title: str
    lead: str = ""
    items: list[str] = field(default_factory=list)
    closing: str = ""
    cautions: list[str] = field(default_factory=list)
    methods: list[str] = field(default_factory=list)
    analysis: Analysis = field(default_factory=Analysis)

    def compute(self, ctx: Context, kind: type[_Result], **arguments: Any) -> _Result:
        ctx.progress(f"Analysing {self.sample.counted(self.sample.count)}")
        return self.analysis.calculate(ctx, kind, **arguments)

    def can_colour(self, groups: Groups) -> bool:
        if len(groups.labels) > len(COLOURS):
            self.methods.append(f"There is no chart, since colours tell at most {len(COLOURS)} groups apart.")
        return len(groups.labels) <= len(COLOURS)

    def answer(self, columns: Sequence[str], rows: list[list[Any]], chart: Chart | None) -> Answer:
        sample, frame = self.sample, self.sample.frame
        cautions = [*sample.cautions, *self.cautions]
        software = ", ".join(f"{name} {version}" for name, version in self.analysis.software.items())
        methods = " ".join([*self.methods, f"Computed with {software}."])
        paragraphs = [
            self.lead,
            "\n".join(f"- {_item(item)}" for item in self.items),
            self.closing,
            escape(sample.accounting),
            f"*Caution.* {escape(' '.join(cautions))}" if cautions else "",
            f"*Method.* {escape(methods)}",
        ]
        # As comments, so that whoever exports the table has its method, and the SQL still runs.
        remarks = "".join(f"\n-- {' '.join(text.split())}" for text in (sample.accounting, methods))
        query = frame.query.model_copy(update={"text": frame.query.text + remarks})
        table = Table(_distinct(columns), rows, title=self.title, source=frame.source, query=query)
        table.workings = self.analysis.workings
        opening = f"{self.title} was computed for the {frame.selected.says()}."
        used = sample.accounting.replace("Analysed", "The analysis used", 1)
        told = [opening, frame.filters, used, *self.methods, f"Calculations used {software}."]
        table.method = " ".join(filter(None, told))
        if chart:
            chart.source, chart.query, chart.method = frame.source, query, table.method
        return Answer(
            "\n\n".join(filter(None, paragraphs)),
            *filter(None, [table, chart]),
            reading=capitalised(f"{self.title}, for {frame.selected.says()}"),
            notes=frame.notes,
        )


def _item(text: str) -> str:
    """A label such as “1. Stage” would start a list within the list."""
    digits = len(text) - len(text.lstrip("0123456789"))
    if digits and text[digits : digits + 2] in (". ", ") "):
        return f"{text[:digits]}\\{escape(text[digits:])}"
    return escape(text)


def _distinct(columns: Sequence[str]) -> list[str]:
    """A column of the data may be called Events or Test too."""
    return [f"{name} ({i + 1})" if name in columns[i + 1 :] else name for i, name in enumerate(columns)]
