"""Shows, compares and deletes what runs have made."""

import logging
from collections.abc import Iterator

from benchside import Answer, Ask, Context, File, Job, Preview, Problem, Table, Unavailable, escape, runs
from benchside.runs import Comparison, Record
from benchside_agents.pipeline.plans import snapshots
from benchside_agents.pipeline.request import STATES, Meant, Names
from benchside_agents.pipeline.tools import finding, report

logger = logging.getLogger(__name__)
_ENDED = (*STATES["finished"], *STATES["failed"], *STATES["cancelled"])


def finished(ctx: Context, job: Job) -> Answer:
    """The one message with which a run, or a whole batch, ends."""
    found = runs.of_job(ctx, job)
    if len(found) == 1:
        return _answer(ctx, found[0])
    done = sum(each.run.state == "COMPLETE" for each in found)
    parts = [f"The batch has ended: **{done} of {len(found)}** runs finished."]
    artifacts: list[Table | File] = []
    for record in found:
        run = record.run
        if run.state != "COMPLETE":
            parts.append(f"{finding.headline(run)} {'' if run.state == 'CANCELED' else escape(run.message)}".strip())
            continue
        try:
            answer = _answer(ctx, record)
        except Unavailable:
            raise
        except Exception as error:  # The others' results must not be lost with it.
            logger.warning("Could not read the outputs of the run %s", run.id, exc_info=True)
            reason = escape(str(error)) if isinstance(error, Problem) else "The server's log has the cause."
            answer = Answer(f"Its outputs could not be shown. {reason}")
        parts += [finding.headline(run), answer.text]
        artifacts += answer.artifacts
    return Answer("\n\n".join(filter(None, parts)), *artifacts)


def _answer(ctx: Context, record: Record) -> Answer:
    snapshots.check_own(record)
    record.check_outputs()
    answer = report.answer(ctx, Job(record.run.id, record.result, record.details.report))
    for artifact in answer.artifacts:
        # Reruns and the runs of a batch would otherwise give results of one title.
        artifact.title = f"{artifact.title} ({record.run.name})"
    return answer


def show_results(ctx: Context, run: Meant = None) -> Answer | Ask:
    """Bring a finished run's tables, plots and files into this thread, whichever thread it ran in."""
    record = finding.one(ctx, run, "see the results of", STATES["finished"])
    if isinstance(record, Ask):
        return record
    none = f"{finding.headline(record.run)} It has no results{'' if record.ended else ' yet'}."
    answer = _answer(ctx, record) if record.run.state == "COMPLETE" else Answer(none)
    answer.reading = f"The results of {record.run.name}"
    return answer


def compare_runs(ctx: Context, first: Meant = None, second: Meant = None) -> Answer | Ask:
    """Compare two runs: parameters, inputs and versions, and how far their result tables overlap and agree."""
    if not (first and second):
        given = first or second
        found, here = finding.fitting(ctx)
        names = [each.run.name for each in reversed(found)]
        rest = [name for name in names if not given or name != runs.get(ctx, given).run.name]
        if not here or len(rest) != (1 if given else 2):
            listed = "".join(f"\n- {escape(finding.label(each.run))}" for each in found)
            return Ask(f"Which two runs? Name both, as in “compare r1 and r2”.\n{listed}".strip())
        first, second = (given, rest[0]) if given else (rest[0], rest[1])
    compared = runs.compare(ctx, runs.get(ctx, first), runs.get(ctx, second))
    return Answer("\n\n".join(_findings(compared)), *_tables(compared), reading=f"Compare {first} and {second}")


def _findings(found: Comparison) -> Iterator[str]:
    one, other, lines = found.first, found.second, []
    for kind, label in {"parameter": "Parameters", "input": "Inputs", "run": "Workflow", "version": "Versions"}.items():
        facts = [fact for fact in found.facts if fact.kind == kind]
        differing = [
            f"{fact.name} differs"
            if fact.first and fact.second and (kind == "input" or (kind, fact.name) == ("run", "workflow"))
            else f"{fact.name} is {fact.first or 'not recorded'} in {one}, {fact.second or 'not recorded'} in {other}"
            for fact in facts
            if fact.first != fact.second
        ]
        lines += [f"- **{label}**: {escape('; '.join(differing)) or 'the same'}."] if facts else []
    for each in found.overlaps:
        counts = f"{each.both:,} in both, {each.only_first:,} only in {one}, {each.only_second:,} only in {other}"
        lines.append(f"- **{escape(each.table)}**, {escape(each.subset or 'all rows')}: {counts}.")
    yield "\n".join([f"**{one}** against **{other}**:\n", *lines])
    yield from map(escape, found.notes)


def _tables(found: Comparison) -> Iterator[Table]:
    one, other = found.first, found.second
    if found.agreements:
        columns = ["table", "column", "pairs", "Pearson r", "Spearman rho", "share of same sign", "largest difference"]
        rows = [list(each.model_dump().values()) for each in found.agreements]
        yield Table(columns, rows, title=f"Agreement of {one} and {other}, over the rows with a value in both")
    if found.overlaps:
        rows = [[o.table, o.subset or "all rows", o.only_first, o.both, o.only_second] for o in found.overlaps]
        columns = ["table", "rows", f"only in {one}", "in both", f"only in {other}"]
        yield Table(columns, rows, title=f"Overlap of {one} and {other}")
    facts = sorted(found.facts, key=lambda fact: fact.first == fact.second)
    rows = [[fact.kind, fact.name, fact.first, fact.second, fact.first == fact.second] for fact in facts]
    yield Table(["kind", "name", one, other, "same"], rows, title=f"The records of {one} and {other}")


def delete_outputs(ctx: Context, runs: Names = None) -> str | Ask:
    """Delete the output files, working folder and log of runs that have ended. Their records stay."""
    chosen = _to_delete(ctx, runs)
    return chosen if isinstance(chosen, Ask) else _delete(ctx, chosen)


def _delete(ctx: Context, chosen: list[Record]) -> str:
    for record in chosen:
        runs.delete_outputs(ctx, record)
    return f"The outputs of {', '.join(each.run.name for each in chosen)} are deleted. The record stays."


def preview_deletion(ctx: Context, runs: list[str] | None = None) -> Preview | Ask:
    chosen = _to_delete(ctx, runs)
    if isinstance(chosen, Ask):
        return chosen
    names = [each.run.name for each in chosen]
    details = {each.run.name: finding.label(each.run) for each in chosen} | {
        "Deleted for good": "The output files and images, the working folder and the log",
        "Kept": "The record, the inputs, and the tables already shown, which go when their thread is deleted",
    }
    return Preview(f"Delete the outputs of {', '.join(names)}", details, {"runs": names})


def _to_delete(ctx: Context, names: list[str] | None) -> list[Record] | Ask:
    if not names:
        meant = finding.one(ctx, None, "delete the outputs of", _ENDED, lambda name: {"runs": [name]})
        return meant if isinstance(meant, Ask) else [meant]
    chosen = {record.run.id: record for record in (runs.get(ctx, name) for name in names)}
    for record in chosen.values():
        record.check_ended()
    return list(chosen.values())
