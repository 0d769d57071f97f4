"""One-hop questions on Hetionet, from the socket to their rows, against the same Cypher sent bare."""

import os
import time
from statistics import median, quantiles

from benchmarks.evaluation.bench import Bench
from benchside.client.exchange import message
from benchside.client.link import Client
from benchside.data.graphs import bolt
from benchside.data.graphs.layout import GraphLayout
from benchside.platform.protocol.cards import ArtifactCard
from benchside.platform.protocol.frames import Logged
from benchside.platform.protocol.outcome import Outcome
from benchside.platform.store.database import Database

TARGET_MS = 150
ROUNDS = 5
QUESTIONS = (
    "Which compounds treat asthma?",
    "Which genes are associated with psoriasis?",
    "What side effects does Metformin cause?",
    "Which genes does Imatinib bind?",
    "Which symptoms does migraine present?",
    "Which pathways does TP53 participate in?",
)


def _ask(client: Client, question: str) -> tuple[float, float, ArtifactCard]:
    """The seconds until the table's card arrives, with its first rows, and until the turn has ended."""
    outcome, shown = Outcome(), 0.0
    began = time.perf_counter()
    turn = client.send(message(question, client.thread, "hetionet", False)).turn
    while not outcome.endings:
        if isinstance(update := client.receive(), Logged) and update.turn == turn:
            outcome.add(update.event)
            shown = shown or (time.perf_counter() - began if outcome.artifacts else 0)
    if not outcome.artifacts or not outcome.artifacts[0].total:
        raise RuntimeError(f"“{question}” gave no rows: {outcome.text}")
    return shown, time.perf_counter() - began, outcome.artifacts[0]


def measure(bench: Bench) -> str:
    bench.provide("hetionet")
    settings = bench.home.services()
    db = Database(settings.database_url.get_secret_value() if settings.database_url else "")
    [source] = db.all("SELECT layout FROM sources WHERE kind = 'graph' AND name = 'hetionet'")
    db.close()
    layout = GraphLayout.model_validate(source["layout"])
    samples = []
    with Client(bench.home.server) as client, bolt.driver(settings).session(database=layout.database) as session:
        for question in QUESTIONS * (ROUNDS + 1):
            shown, ended, card = _ask(client, question)
            began = time.perf_counter()
            rows = session.run(card.query.text, card.query.parameters).values()
            bare = time.perf_counter() - began
            if len(rows) != card.total:
                raise RuntimeError(f"“{question}” gave {card.total} rows, and its Cypher {len(rows)}.")
            samples.append((1000 * shown, 1000 * ended, 1000 * bare, 1000 * (shown - bare)))
    # The first round warms both sides.
    shown, ended, bare, added = zip(*samples[len(QUESTIONS) :], strict=True)
    return (
        f"Medians of {len(added)} one-hop questions, each followed by its bare Cypher "
        f"({os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}):\n"
        f"socket to rows {median(shown):.0f} ms (to the turn's end {median(ended):.0f} ms), "
        f"bare {median(bare):.0f} ms\n"
        f"added {median(added):.0f} ms (90th percentile {quantiles(added, n=10)[-1]:.0f} ms); "
        f"the target of {TARGET_MS} ms is {'met' if median(added) <= TARGET_MS else 'missed'}"
    )
