"""What code cannot reach or use up. Every file and server here is the test's own."""

import socket

import psutil
import pytest


def sandboxes():
    return [child for child in psutil.Process().children() if child.name() == "monty" and child.status() != "zombie"]


RUNAWAYS = {
    "while True: pass": "limit of 1 seconds",
    "while True:\n    try:\n        while True: pass\n    except BaseException: pass": "limit of 1 seconds",
    "import time\nwhile True: time.sleep(60)": "limit of 1 seconds",
    "3 ** (3 * 10**7) > 1": "limit of 1 seconds",
    "import re\nre.findall(r'(?=(a+))\\1b', 'a' * 900_000)": "limit of 1 seconds",
    "def f(): return f()\nf()": "nest too deeply",
    "'x' * 10**11": "limit of 64 MB",
    "2 ** 10**10": "limit of 64 MB",
    "kept = []\nwhile True: kept.append('x' * 10**6 + str(len(kept)))": "limit of 64 MB",
    "while True: print('again')": "printed more than the limit",
    "while True:\n    try: print('again')\n    except BaseException: pass": "printed more than the limit",
    "for n in range(11): table([{'n': n}])": "limit of 10 tables",
    "_outputs.append({'rows': 1})": "not a table or chart",
    "x = " + "-" * 15_000 + "1": "nested too deeply",
    "x = 1\n" * 4000: "the limit is 20,000",
}


def test_runaway_code_ends_in_a_clear_message_and_the_next_run_works(open_chat, run):
    # Only the cases about time are short of it, so that a busy machine cannot change which limit is met first.
    brief, chat = (open_chat(settings={"seconds": seconds, "memory_mb": 64}) for seconds in (1, 60))
    for code, message in RUNAWAYS.items():
        reply = run(brief if "seconds" in message else chat, code)
        assert reply.status == "failed" and message in reply.text, (code[:80], reply.text[:300])
    assert "42" in run(chat, "6 * 7").text


def test_cancel_kills_the_sandbox(chat):
    turn = chat.send("```python\nwhile True: pass\n```")
    for _ in range(600):
        if running := [each for each in sandboxes() if each.cpu_times().user > 0.1]:
            break
        psutil.cpu_percent(0.05)
    assert running and running[0].environ() == {}
    chat.cancel()
    assert chat.reply(turn).status == "cancelled"
    running[0].wait(10)


def test_code_reaches_no_file_variable_or_server(chat, run, tmp_path, monkeypatch):
    secret, written = tmp_path / "secret.txt", tmp_path / "written.txt"
    secret.write_text("swordfish")
    monkeypatch.setenv("CODE_TEST_SECRET", "swordfish")
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        for code in (
            f"open({str(secret)!r}).read()",
            f"from pathlib import Path\nPath({str(written)!r}).write_text('x')",
            f"import os\nos.listdir({str(tmp_path)!r})",
            "import os\nos.environ['CODE_TEST_SECRET']",
            f"import socket\nsocket.create_connection({server.getsockname()!r})",
            f"import asyncio\nawait asyncio.open_connection(*{server.getsockname()!r})",
            "import subprocess",
        ):
            reply = run(chat, code)
            assert reply.status == "failed" and "failed at line" in reply.text and "swordfish" not in reply.text
        with pytest.raises(BlockingIOError):
            server.accept()
    assert not written.exists()


def test_nothing_of_another_thread_or_an_earlier_run_is_there(open_chat, run):
    first, second = open_chat(), open_chat()
    first.say("Fetch the genes")
    assert run(first, "kept = a1").status == "answered"
    assert "NameError" in run(first, "kept").text
    assert "NameError" in run(second, "a1").text


def test_a_misspelt_setting_is_named(open_chat, run):
    assert "agents.code.settings.second is wrong" in run(open_chat(settings={"second": 5}), "1").text
