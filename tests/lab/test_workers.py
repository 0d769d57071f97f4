"""One server with two workers, taken through load and deaths. The last tests stop it."""

import asyncio
import json
import resource
import signal

import psutil
import pytest
from tests.fixtures.stack import COMMAND, until
from tests.stack.test_up import alive, family, refusal
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

FEW_FILES = ("sh", "-c", 'ulimit -Sn 256 && exec "$@"', "sh", *COMMAND)


@pytest.fixture(scope="module")
def lab(start_module_stack, with_gate):
    return start_module_stack(demo=False, env=with_gate, flags=["--workers", "2", "--grace", "600"], command=FEW_FILES)


@pytest.fixture
def operator(lab, operate):
    found = operate(lab)
    until(lambda: found.metrics()["benchside_workers"] == 2)
    return found


def test_a_hundred_waiting_threads_share_the_workers_and_delay_no_other(operator, new_gate):
    socket, slow = operator.socket(), new_gate()
    acks = [operator.call(socket, "wait", slow) for _ in range(100)]
    until(lambda: len(slow.arrivals()) == 100)
    assert set(slow.arrivals()) == {operator.child(name).pid for name in ("worker-1", "worker-2")}

    other = operator.socket()
    operator.call(other, "wait", new_gate().open())
    while "Passed in" not in other.recv(60):
        pass
    busy = until(lambda: (now := operator.metrics())["benchside_open_turns"] == 100 and now)
    assert busy["benchside_oldest_open_turn_seconds"] > 0

    slow.open()
    assert all(operator.endings(ack["thread"]) == [(ack["turn"], "answered")] for ack in acks)
    until(lambda: operator.metrics()["benchside_turns_total:answered"] == 101)
    assert operator.metrics()["benchside_turn_seconds_count"] == 101
    assert operator.http.get("/metrics", headers={"Authorization": "Bearer wrong"}).status_code == 401


def test_a_thousand_sockets_are_served_whatever_the_shells_file_limit(operator):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2048), hard))

    async def hold():
        sockets = [
            await connect(operator.address, proxy=None, ping_interval=None, open_timeout=60) for _ in range(1000)
        ]
        for socket in sockets:
            await socket.send('{"type": "ping"}')
        answers = {json.loads(await socket.recv())["type"] for socket in sockets}
        held = operator.metrics()["benchside_sockets"]
        await asyncio.gather(*(socket.close() for socket in sockets))
        return answers, held

    assert asyncio.run(hold()) == ({"pong"}, 1000)


def test_a_job_launched_by_a_worker_comes_back_to_its_thread(operator, new_gate):
    ack = operator.call(operator.socket(), "send", new_gate().open())
    operator.endings(ack["thread"], 2)
    assert "The job is through" in str(operator.log(ack["thread"]))


def test_a_killed_workers_turn_is_taken_up_without_waiting_for_its_lease(lab, operator, new_gate):
    socket, gate = operator.socket(), new_gate()
    first = operator.call(socket, "wait", gate)
    second = operator.call(socket, "wait", gate, first["thread"])
    [pid] = until(gate.arrivals)
    with lab.database() as db:
        psutil.Process(pid).suspend()
        db.all("UPDATE threads SET lease_until = now() + interval '1 day' WHERE id = %s", [first["thread"]])
    psutil.Process(pid).kill()
    until(lambda: len(set(gate.arrivals())) == 2)
    gate.open()
    assert operator.endings(first["thread"], 2) == [(first["turn"], "answered"), (second["turn"], "answered")]
    until(lambda: operator.metrics()["benchside_worker_restarts_total"] == 1)


def test_a_turn_that_kills_every_worker_fails_alone(operator, new_gate):
    socket, gate = operator.socket(), new_gate()
    innocent = operator.call(socket, "wait", gate)
    until(gate.arrivals)
    guilty = operator.call(socket, "fall")
    assert operator.endings(guilty["thread"]) == [(guilty["turn"], "failed")]
    gate.open()
    assert operator.endings(innocent["thread"]) == [(innocent["turn"], "answered")]


def test_a_turn_outlives_a_restart_of_postgres(operator, new_gate):
    gate = new_gate()
    ack = operator.call(operator.socket(), "wait", gate)
    until(gate.arrivals)
    operator.child("postgres").send_signal(signal.SIGQUIT)
    gate.open()
    assert operator.endings(ack["thread"]) == [(ack["turn"], "answered")]


def test_health_names_the_part_that_is_down(operator):
    until(lambda: operator.http.get("/api/health").status_code == 200)
    operator.child("graph").kill()
    down = until(lambda: (reply := operator.http.get("/api/health")).status_code == 503 and reply.json())
    assert down == {"ready": False, "database": True, "graph": False, "workers": True}
    until(lambda: operator.stack.cli("status").returncode == 0)


def test_a_stop_lets_turns_end_starts_none_and_loses_none(lab, operator, operate, start_stack, with_gate, new_gate):
    socket, quick, stuck, later = operator.socket(), new_gate(), new_gate(), new_gate().open()
    ending, cut = operator.call(socket, "wait", quick), operator.call(socket, "wait", stuck)
    behind = operator.call(socket, "wait", later, ending["thread"])
    until(lambda: quick.arrivals() and stuck.arrivals())
    running = family(lab)
    lab.process.terminate()
    until(lambda: operator.http.get("/api/health").status_code == 503)
    late = operator.call(socket, "wait", later)
    quick.open()
    assert operator.endings(ending["thread"]) == [(ending["turn"], "answered")]
    lab.process.terminate()
    with pytest.raises(ConnectionClosed) as closed:
        while True:
            socket.recv(60)
    assert closed.value.rcvd.code == 1001
    assert lab.process.wait(120) == 0
    assert alive(running) == [] and later.arrivals() == []

    again = operate(start_stack(home=lab.home, demo=False, env=with_gate, flags=["--workers", "1"]))
    assert again.endings(late["thread"]) == [(late["turn"], "answered")]
    assert again.endings(ending["thread"], 2)[1] == (behind["turn"], "answered")
    until(lambda: len(stuck.arrivals()) == 2)

    worker = again.child("worker-1")
    again.stack.process.kill()
    until(lambda: not alive([worker]), 60)
    stuck.open()
    last = operate(start_stack(home=lab.home, demo=False, env=with_gate, flags=["--grace", "1"]))
    assert last.endings(cut["thread"]) == [(cut["turn"], "answered")]
    last.call(last.socket(), "wait", never := new_gate())
    until(never.arrivals)
    assert last.stack.stop() == 0


def test_more_workers_than_an_existing_postgres_can_hold_are_refused(start_stack, database_url):
    stack = start_stack(env={"BENCHSIDE_DATABASE_URL": database_url}, flags=["--workers", "12"], wait=False)
    assert "need 280 connections" in refusal(stack)
