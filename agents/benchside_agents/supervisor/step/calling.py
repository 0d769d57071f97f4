"""Makes a tool call, whichever reader proposed it, and shows the result exactly as the tool gave it."""

from collections.abc import Callable
from typing import cast

from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_random_exponential

from benchside import Answer, Ask, File, Job, Preview, Problem, Table, Unavailable, Wait
from benchside.errors import BadArguments, BadSettings
from benchside.platform import jobs
from benchside.platform.protocol import events
from benchside.platform.protocol.cards import ApprovalCard, Option, ReadingCard
from benchside.platform.results import Result
from benchside.platform.store import artifacts, asking, plans
from benchside.platform.store.asking import Action, Prompt
from benchside.platform.store.database import as_json
from benchside.platform.store.log import Writer
from benchside.platform.store.plans import Call, Parked, Shown, Step
from benchside.reader.examples import describe
from benchside.sdk.tool import Tool, settle
from benchside_agents.supervisor.step import corrections
from benchside_agents.supervisor.step.running import StepRun


def tool_of(run: StepRun, name: str) -> Tool:
    if name not in run.agent.tools:
        raise BadArguments(f"The {run.agent.name} agent has no tool {name[:100]!r}: only {', '.join(run.agent.tools)}.")
    return run.agent.tools[name]


def call(run: StepRun, proposed: Call | None = None) -> None:
    """Make the step's own call, which ends it, or one that the model proposed, after which it may propose more."""
    made = proposed or run.step.call
    if made is None:
        raise Problem("The step has no call to make.")
    tool = tool_of(run, made.tool)
    arguments = tool.check(made.arguments)
    run.alternatives.clear()
    run.remembered.clear()
    if tool.effect == "read":
        _retrying(run, lambda: _show(run, made, tool(run.context(), **arguments), last=proposed is None))
    elif run.step.approved and proposed is None:
        if not tool._repeatable:
            _begin_once(run, made)
        _show(run, made, tool(run.context(), **arguments), last=True)
    else:
        _retrying(run, lambda: _seek_approval(run, made, tool))


def _begin_once(run: StepRun, made: Call) -> None:
    if run.step.begun:
        raise Problem(f"This call was cut off and may have taken effect, so check before you ask again: {made.says}")
    with run.writing() as writer:
        writer.lock()
        plans.mark(writer, run.plan, run.step, "begun")


def resume(run: StepRun) -> None:
    """Collect the result of the job that the step waited for."""
    parked, made = run.step.parked, run.step.call
    job = jobs.find(run.turn.db, parked.job) if parked else None
    continuation = run.agent._continuations.get(parked.then) if parked else None
    if not (parked and made and job and continuation):
        raise BadSettings(f"The run has ended, but the {run.agent.name} agent can no longer collect its result.")
    if job.event.state != "COMPLETE":
        raise Problem(f"The run did not finish: {job.title}. {job.event.message}".strip())
    ended = Job(job.id, job.event.result, parked.data)
    _retrying(run, lambda: _show(run, made, cast(Result, settle(continuation(run.context(), ended))), last=True))


def _retrying(run: StepRun, attempt: Callable[[], None]) -> None:
    policy = run.turn.config.retries
    Retrying(
        retry=retry_if_exception_type(Unavailable),
        stop=stop_after_attempt(policy.attempts),
        wait=wait_random_exponential(policy.first_delay, policy.longest_delay),
        sleep=run.context().sleep,
        reraise=True,
    )(attempt)


def preview_of(run: StepRun, made: Call) -> Preview | Ask:
    tool = tool_of(run, made.tool)
    if tool.previewer:
        return cast(Preview | Ask, settle(tool.previewer(run.context(), **tool.check(made.arguments))))
    return Preview(describe(tool, made.arguments))


def _seek_approval(run: StepRun, made: Call, tool: Tool) -> None:
    preview = preview_of(run, made)
    if isinstance(preview, Ask):
        _show(run, made, preview, last=True)
        return
    # Defaults are fixed now, so that what runs is what was shown even if the code changes meanwhile.
    fixed = tool.parameters.model_validate({**made.arguments, **preview.arguments}).model_dump(mode="json")
    if made.read_by != "local":
        made = made.model_copy(update={"says": preview.summary})
    card = ApprovalCard(
        id=run.key("approval"),
        agent=run.agent.name,
        summary=preview.summary,
        details=dict(preview.details),
        parameters=fixed,
        then=[s.task for s in run.plan.steps if run.step.name in (*s.needs, *s.after) and s.state == "pending"],
    )
    with run.advancing() as (writer, step):
        step.state, step.call = "approval", made.model_copy(update={"arguments": fixed})
        writer.show(_reading(run, made))
        asking.put(writer, Prompt(card=card, plan=run.plan.id, step=step.name))


def _reading(run: StepRun, made: Call) -> ReadingCard:
    again = corrections.of(run.context(), tool_of(run, made.tool), made.arguments, run.alternatives)
    return ReadingCard(
        id=run.key("reading"), agent=run.agent.name, read_by=made.read_by, says=made.says, notes=made.notes, call=again
    )


def _show(run: StepRun, made: Call, result: Result, *, last: bool) -> None:
    if isinstance(result, str):
        result = Answer(result)
    elif isinstance(result, Table | File):
        result = Answer("", result)
    made = _as_it_lasts(run, made)
    with run.advancing() as (writer, step):
        if isinstance(result, Answer):
            _answer(run, writer, step, made, result)
            step.state = "done" if last else "pending"
        elif isinstance(result, Ask):
            _question(run, writer, step, made, result)
        elif isinstance(result, Wait):
            _park(run, writer, step, made, result)
        else:
            raise Problem(f"{made.tool} returned {type(result).__name__}, not an Answer, Table, File, Ask or Wait.")


def _as_it_lasts(run: StepRun, made: Call) -> Call:
    """The call with what a follow-up in a later turn needs of it."""
    ctx, told = run.context(), run.remembered
    whole = corrections.lasting(ctx, made.arguments | made.worked_out | told.get("arguments", {}))
    changed = {name: value for name, value in whole.items() if value != made.arguments.get(name)}
    about = corrections.lasting(ctx, told.get("about", made.about))
    return made.model_copy(update={"on": told.get("on") or made.on, "worked_out": changed, "about": about})


def _answer(run: StepRun, writer: Writer, step: Step, made: Call, answer: Answer) -> None:
    turn, agent = run.turn, run.agent.name
    made = made.model_copy(
        update={"says": answer.reading or made.says, "notes": list(dict.fromkeys([*made.notes, *answer.notes]))}
    )
    cards = [
        artifacts.write_content(
            writer.tx, turn.desk.platform.files, writer.thread, run.key("artifact", number), agent, artifact, run.check
        )
        for number, artifact in enumerate(answer.artifacts)
    ]
    writer.lock()
    if answer.reading or answer.notes or not (step.approved or step.parked):
        writer.show(_reading(run, made))
    if text := answer.text or ("" if cards else "The tool ran, and gave nothing to show."):
        writer.add(events.agent_text(run.key("text"), agent, text))
    for card, artifact in zip(cards, answer.artifacts, strict=True):
        card.title = card.title or made.says[:200]
        artifacts.register(writer.tx, writer.thread, turn.open.id, card, artifact, step.task)
        writer.show(card)
    step.parked = None
    shown = Shown(call=made, text=answer.text[:4000], artifacts=[card.id for card in cards])
    shown.labels = [card.label for card in cards]
    shown.lists = any(card.entities and card.kind == "table" for card in cards)
    step.shown.append(shown)


def _question(run: StepRun, writer: Writer, step: Step, made: Call, ask: Ask) -> None:
    options = [(Option(label=label), Action(arguments=as_json(given).obj)) for label, given in ask.choices.items()]
    if ask.fields:
        options.append(
            (asking.form("Fill this in", tool_of(run, made.tool).schema(), made.arguments, ask.fields), Action())
        )
    # With nothing to choose, the answer will be a new message, so the plan does not wait for it.
    step.state, step.call, step.parked, step.dead_end = "asked" if options else "skipped", made, None, not options
    step.reason = "it needs your answer"
    asking.ask(writer, run.agent.name, ask.question, options, run.plan.id if options else None, step.name)


def _park(run: StepRun, writer: Writer, step: Step, made: Call, wait: Wait) -> None:
    if wait.then not in run.agent._continuations or (wait.poll and wait.poll not in run.agent._pollers):
        raise Problem(f"{made.tool} waits for a continuation or poller that the {run.agent.name} agent lacks.")
    if wait.job.id != run.key("job"):
        raise Problem(f"{made.tool} waits for a job that it did not get from ctx.job() in this call.")
    if not (step.approved or step.parked):
        writer.show(_reading(run, made))
    step.state, step.call = "waiting", made
    step.parked = Parked(job=wait.job.id, then=wait.then, data=as_json(wait.data).obj, poll=wait.poll)
    text = wait.text or "It has started. The result will come to this thread, whether or not you are here."
    writer.add(events.agent_text(run.key("text"), run.agent.name, text))
