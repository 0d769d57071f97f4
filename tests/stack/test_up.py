"""Starts are slow, so each test here follows one server through several events."""

import ipaddress
import json
import signal
import socket
import stat
from contextlib import suppress

import psutil
import psycopg
import pytest
from tests.fixtures.stack import until

from benchside_infra.local.children import free_port


def family(stack):
    server = psutil.Process(stack.process.pid)
    return [server, *server.children(recursive=True)]


def alive(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def listening(stack):
    addresses = set()
    for process in family(stack):
        with suppress(psutil.NoSuchProcess):
            addresses |= {each.laddr for each in process.net_connections() if each.status == psutil.CONN_LISTEN}
    return addresses


def child(stack, name):
    return psutil.Process(json.loads((stack.home / f"logs/{name}.pid").read_text())["pid"])


def ask(stack, text, *options):
    done = stack.cli("ask", text, "--json", *options)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def refusal(stack):
    assert stack.process.wait(120) == 1
    assert "Traceback" not in stack.output
    last = stack.output.splitlines()[-1]
    assert last.startswith("Error: ")
    return last


def test_it_prints_a_link_with_a_private_token_and_no_log(stack):
    assert f"{stack.url}/#token={stack.token}" in stack.output
    assert stat.S_IMODE((stack.home / "token").stat().st_mode) == 0o600
    assert stack.cli("status").returncode == 0
    assert len(stack.output.splitlines()) == 3


def test_every_port_is_on_loopback(stack):
    hosts = [ipaddress.ip_address(address.ip) for address in listening(stack)]
    assert len(hosts) >= 3
    assert all((getattr(host, "ipv4_mapped", None) or host).is_loopback for host in hosts)


def test_a_second_server_in_the_same_home_is_refused_and_harms_nothing(stack, start_stack):
    assert f"already running in {stack.home}, at {stack.url}" in refusal(start_stack(home=stack.home, wait=False))
    assert stack.cli("status").returncode == 0


def test_a_busy_port_is_named_before_anything_starts(start_stack):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        stack = start_stack(port=port, wait=False)
        assert f"Port {port} is already in use" in refusal(stack)
    assert not (stack.home / "postgres").exists()


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("BENCHSIDE_DATABASE_URL", "postgresql://me:hunter2@127.0.0.1:{port}/lab"),
        ("BENCHSIDE_DATABASE_URL", "me:hunter2@127.0.0.1:{port}"),
        ("BENCHSIDE_NEO4J_URI", "bolt://127.0.0.1:{port}"),
        ("BENCHSIDE_DATABASE_POOL", "many"),
    ],
)
def test_a_setting_that_cannot_work_is_named(start_stack, setting, value):
    stack = start_stack(env={setting: value.format(port=free_port())}, wait=False)
    assert setting in refusal(stack)
    assert "hunter2" not in stack.output


def test_ctrl_c_during_the_first_start_leaves_no_process(start_stack):
    stack = start_stack(wait=False)
    until(lambda: (stack.home / "logs/postgres.pid").exists())
    started = family(stack)
    stack.process.send_signal(signal.SIGINT)
    assert stack.process.wait(120) == 0
    assert len(started) > 1
    until(lambda: not alive(started), 30)
    assert "is ready" not in stack.output
    assert stack.cli("status").returncode == 1


def test_a_bad_yaml_file_is_named_in_one_line_before_anything_starts(start_stack, tmp_path):
    config = tmp_path / "benchside.yaml"
    config.write_text("max_rounds: [2")
    stack = start_stack(env={"BENCHSIDE_CONFIG": str(config)}, wait=False)
    assert f"{config} is not valid YAML" in refusal(stack)
    assert len(stack.output.splitlines()) == 2
    assert not (stack.home / "postgres").exists()


def test_a_kill_during_the_first_set_up_is_made_good_by_the_next_start(start_stack):
    unborn = start_stack(demo=False, wait=False)
    until(lambda: (unborn.home / "postgres/draft/PG_VERSION").exists())
    unborn.process.kill()
    unborn.process.wait()
    assert ask(start_stack(demo=False, home=unborn.home), "What can you do?")["status"] == "answered"


def test_it_outlives_kills_of_itself_and_its_children_and_restarts_offline(start_stack, demo_home, site):
    first = start_stack(copy_of=demo_home)
    question = "Which genes are linked to Marfan syndrome?"
    thread = ask(first, question)["thread"]
    orphans = family(first)
    first.process.kill()
    first.process.wait()
    assert first.cli("status").returncode == 1

    proxies = {
        name: site.url for each in ("http", "https", "all") for name in (f"{each}_proxy", f"{each}_proxy".upper())
    }
    second = start_stack(home=first.home, env={**proxies, "no_proxy": "127.0.0.1", "NO_PROXY": "127.0.0.1"})
    assert alive(orphans) == []
    assert second.token == first.token

    ports = listening(second)
    for name in ("postgres", "graph"):
        child(second, name).kill()
        until(lambda name=name: f"The {name} server stopped" in second.output)
        until(lambda: second.cli("status").returncode == 0)
    assert len(ports - listening(second)) <= 1  # The graph server's HTTP port, which nothing uses, may move.
    assert "FBN1" in str(ask(second, question, "--thread", thread)["artifacts"])
    assert site.requests == []

    running = family(second)
    assert second.stop() == 0
    assert alive(running) == []


def test_it_starts_on_an_existing_postgres_despite_failed_downloads_and_a_model_and_an_agent_that_are_down(
    start_stack, database_url, embedder, cache, site, tmp_path
):
    embedder.warm()
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/models").symlink_to(cache / "models")
    config = tmp_path / "benchside.yaml"
    freezer = {"description": "Finds samples", "url": f"http://127.0.0.1:{free_port()}/mcp"}
    config.write_text(json.dumps({"agents": {"freezer": {"mcp": freezer}}}))
    stack = start_stack(
        env={
            "BENCHSIDE_CONFIG": str(config),
            "BENCHSIDE_DATABASE_URL": database_url,
            "BENCHSIDE_CACHE": str(tmp_path / "cache"),
            "UV_DEFAULT_INDEX": site.url,
            "OPENAI_BASE_URL": f"http://127.0.0.1:{free_port()}/v1",
            "BENCHSIDE_MODEL": "any",
        }
    )
    assert "Starting without the demo graph. The package index does not list pyhpo." in stack.output
    assert "which OPENAI_BASE_URL names" in stack.output
    assert "Warning: The freezer agent cannot work now." in stack.output
    assert stack.cli("status").returncode == 0
    assert not (stack.home / "postgres").exists()
    with psycopg.connect(database_url) as connection:
        assert connection.execute("SELECT to_regclass('checkpoints')").fetchone()[0]


def test_an_existing_neo4j_takes_the_demo_graphs_place_until_it_is_no_longer_set(start_stack, demo_home, graph):
    settings = graph.settings
    stack = start_stack(
        copy_of=demo_home,
        env={
            "BENCHSIDE_NEO4J_URI": settings.neo4j_uri,
            "BENCHSIDE_NEO4J_USER": settings.neo4j_user,
            "BENCHSIDE_NEO4J_PASSWORD": settings.neo4j_password.get_secret_value(),
            "BENCHSIDE_NEO4J_DATABASE": graph.garden.layout["database"],
        },
    )
    assert not (stack.home / "logs/graph.pid").exists()
    assert "Ladybird" in str(ask(stack, "Which predators eat Aphid?")["artifacts"])
    assert "Phenotype" not in ask(stack, "What can you do?")["text"]
    stack.stop()

    back = start_stack(home=stack.home, demo=False)
    offered = ask(back, "What can you do?")["text"]
    assert "Phenotype" in offered and "predator" not in offered.lower()
    assert "FBN1" in str(ask(back, "Which genes are linked to Marfan syndrome?")["artifacts"])
