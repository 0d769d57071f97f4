"""Counts the prompt tokens of one plan over three agents: python -m benchmarks.brief --database URL.

The database holds a corpus, as `benchmarks.retrieval --database` leaves it. The plan runs twice with a scripted
model: as it is, and with every earlier result given whole in place of its digest. Tokens are GPT-2's, of each request's
instructions, messages and tools, so they are more than a newer model would count.
"""

import argparse
import json
from contextlib import nullcontext
from unittest.mock import patch

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from benchside.platform.store import artifacts, references
from benchside.testing import Chat, ScriptedModel, call, output, say
from benchside_agents.supervisor.model import digests


def in_full(turn, shown) -> str:
    lines = []
    for one in shown:
        lines.append(one.text)
        for card in references.by_ids(turn.db, one.artifacts):
            lines += [digests.outline(turn, card), json.dumps(card.columns)]
            lines += [json.dumps(row, ensure_ascii=False) for row in artifacts.rows(turn.db, card.id)]
    return "\n".join(lines)


def prompts(url: str, topic: str, count: int) -> tuple[list[str], int]:
    """The plan's requests, and how many papers it found."""
    steps = [
        {"name": "papers", "agent": "literature", "task": f"Find {count} papers on {topic}"},
        {"name": "chart", "agent": "code", "task": "Chart them by year", "needs": ["papers"]},
        {"name": "brief", "agent": "writer", "task": "Write a one-page brief", "needs": ["papers", "chart"]},
    ]
    script = [
        output({"kind": "steps", "steps": steps}),
        *(call("search_papers", text=topic, count=count), say("Done.")),
        *(call("plot", table={"artifact": "papers"}, x="year"), say("Done.")),
        *(call("brief"), say("Done.")),
        say("The brief has the papers and their years [brief]."),
    ]
    with ScriptedModel(*script) as model, Chat(database_url=url, model=model, user="local") as chat:
        reply = chat.say(f"find papers on {topic}, chart them by year and write a one-page brief", use_model=True)
    if [card.kind for card in reply.artifacts] != ["table", "chart", "file"]:
        raise SystemExit(f"The plan did not run: {reply.text}")
    sent = [
        "\n".join([each.system, *each.texts, json.dumps([each.body.get("tools"), each.body.get("response_format")])])
        for each in model.requests
    ]
    return sent, reply.artifacts[0].total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", required=True, metavar="URL")
    parser.add_argument("--topic", default="volume rendering")
    options = parser.parse_args()
    tokenizer = Tokenizer.from_file(hf_hub_download("openai-community/gpt2", "tokenizer.json")).compile()
    for count in (20, 200):
        totals = []
        for way in (nullcontext(), patch.object(digests, "results", in_full)):
            with way:
                sent, found = prompts(options.database, options.topic, count)
            totals.append(sum(len(tokenizer.encode(text).ids) for text in sent))
        ours, whole = totals
        print(f"{found} papers, {len(sent)} calls: {ours:,} tokens, against {whole:,} in full ({ours / whole:.2f})")


if __name__ == "__main__":
    main()
