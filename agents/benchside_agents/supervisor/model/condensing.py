"""Has the model read a whole table: notes on each part, then notes on the notes, until one is left."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from pathlib import Path

from benchside.model.types import Listener, Request, Said
from benchside.platform.protocol.cards import ArtifactCard
from benchside_agents.supervisor.model import digests
from benchside_agents.supervisor.step.running import StepRun

MERGED = 6
_AT_ONCE = 4
_PROMPT = Path(__file__).with_suffix(".md").read_text(encoding="utf-8")


def notes(run: StepRun, card: ArtifactCard, question: str, admit: Callable[[str], object]) -> str:
    """`admit` is given the rows themselves, since a model's notes are no evidence for a claim."""
    turn = run.turn
    spent = turn.total()
    # Half of what is left, at about three characters to a token.
    room = (turn.config.token_budget - spent.input_tokens - spent.output_tokens) * 3 // 2
    parts = digests.parts(turn, card, room)
    if parts is None:
        return f"{card.label} cannot be read whole. Answer from its statistics, and say that you did."
    if len(parts) < 2:
        admit("\n".join(parts))
        return "\n".join(parts)

    def condense(text: str) -> str:
        request = Request(_PROMPT, [Said("user", f"Question: {question}\n\n{text}")])
        return turn.ask_model(run.agent.name, request, Listener(check=run.check)).text

    admit("\n".join(parts))
    run.progress(f"Reading all {card.total:,} rows of {card.label}")
    with ThreadPoolExecutor(_AT_ONCE) as pool:

        def each(texts: Sequence[str]) -> list[str]:
            return [job.result() for job in [pool.submit(copy_context().run, condense, text) for text in texts]]

        found = each(parts)
        while len(found) > MERGED:
            found = each(["\n\n".join(found[i : i + MERGED]) for i in range(0, len(found), MERGED)])
    return "\n\n".join([f"Notes that cover every row of {card.label}:", *found])
