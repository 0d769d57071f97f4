"""Runs one peer: a question on each line of input, and a line of output with the moments of its turn."""

import asyncio
import importlib
import json
import sys
import time


async def main(module: str, setup: str, database_url: str) -> None:
    async with getattr(importlib.import_module(f"{__package__}.{module}"), setup)(database_url) as ask:
        print("ready", flush=True)
        while question := await asyncio.to_thread(sys.stdin.readline):
            sent = time.monotonic()
            results = [(time.monotonic(), result) async for result in ask(question.strip())]
            ended, [(first_rows, result), *_] = time.monotonic(), results
            print(json.dumps({"sent": sent, "first_rows": first_rows, "ended": ended, "result": result}), flush=True)


asyncio.run(main(*sys.argv[1:]))
