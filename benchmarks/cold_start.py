"""Measures what each function imports to serve its first event: python -m benchmarks.cold_start [FOLDER].

It builds the real bundles, in FOLDER if they are not there yet, and starts each on Lambda's version of Python with
nothing else on its path. It calls no service. Making boto3's clients is not an import, and is shown apart.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.rig.server import cache, machine
from benchside_infra import bundle

ROUNDS = 15
TARGET = 1 / 5
WORKER = "worker, with a model and a graph"
_AGENTS = (
    "import benchside_functions.worker, ag_ui.core; "
    "from benchside_agents.supervisor import config, roster, worker; roster.installed(config.Config())"
)
_STARTS = {
    "authorizer": ("ingress", "import benchside_functions.authorizer", ""),
    "connect": ("ingress", "import benchside_functions.connect, boto3", "secretsmanager"),
    "message": ("ingress", "import benchside_functions.message, boto3", "secretsmanager sqs apigatewaymanagementapi"),
    "api": ("ingress", "import benchside_functions.api, boto3", "secretsmanager"),
    "worker, with neither": ("worker", f"import boto3; {_AGENTS}", "secretsmanager sqs apigatewaymanagementapi"),
    WORKER: (
        "worker",
        f"import boto3, neo4j, openai; {_AGENTS}",
        "secretsmanager sqs apigatewaymanagementapi",
    ),
}
_MEASURE = """
import json, sys, time
folder, code, services = sys.argv[1:]
sys.path.insert(0, folder)
wall, cpu = time.perf_counter(), time.process_time()
exec(code)
from benchside_functions.aws.clients import Client
took = [time.perf_counter() - wall, time.process_time() - cpu]
for service in services.split():
    with Client(service)():
        pass
print(json.dumps([*took, time.process_time() - cpu - took[1]]))
"""
_MADE_UP = {
    "AWS_ACCESS_KEY_ID": "unused",
    "AWS_SECRET_ACCESS_KEY": "unused",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}


def start(python: Path, folder: Path, name: str) -> list[float]:
    """Seconds of wall time and of CPU in imports, and of CPU in making clients."""
    bundled, code, services = _STARTS[name]
    command = [str(python), "-I", "-S", "-B", "-c", _MEASURE, str(folder / bundled), code, services]
    return list(json.loads(subprocess.check_output(command, env=_MADE_UP | {"HOME": str(folder)})))


def main(folder: Path) -> None:
    python = bundle.lambda_python(cache())
    for name in bundle.BUNDLES:
        if not (folder / name).exists():
            bundle.build(Path(__file__).resolve().parents[1], name, folder / name, python)
    rounds = [{name: start(python, folder, name) for name in _STARTS} for _ in range(ROUNDS)]
    best = {name: [min(each[name][part] for each in rounds) for part in range(3)] for name in _STARTS}
    print(f"{machine()}; the best of {ROUNDS}\n")
    print("| function | wall, ms | CPU, ms | of the worker's wall | of its CPU | clients' CPU, ms |")
    print("|---|---|---|---|---|---|")
    whole_wall, whole_cpu, _ = best[WORKER]
    for name, (wall, cpu, clients) in best.items():
        shares = f"{wall / whole_wall:.1%} | {cpu / whole_cpu:.1%}"
        print(f"| {name} | {wall * 1000:.0f} | {cpu * 1000:.0f} | {shares} | {clients * 1000:.0f} |")
    met = best["message"][1] / whole_cpu < TARGET
    print(f"\nBy CPU, `message` is {'under' if met else 'NOT under'} {TARGET:.0%} of the {WORKER}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch).resolve())
