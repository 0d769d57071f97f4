"""Builds what Lambda's zips hold. `sam build` runs it for each function, through infra/stack/Makefile."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import click
import filelock
from rich.progress import Progress

from benchside.errors import BadSettings, Problem, TooLarge
from benchside.platform.settings import Settings
from benchside_agents.supervisor.config import Config
from benchside_infra.local import conda
from benchside_infra.local.home import Home

PYTHON = "3.13"
PLATFORM = "x86_64-manylinux_2_34"  # Amazon Linux 2023
FOLDER = Path("build/lambda")
CONFIG = "supervisor.yaml"
MB = 1024**2
PROGRAMS = {"monty"}
"""What is kept of `bin/`: the code agent's sandbox."""
SERVICES = {
    "apigateway", "apigatewaymanagementapi", "batch", "events", "lambda", "logs", "omics", "s3", "secretsmanager",
    "sqs", "sts",
}  # fmt: skip
"""What boto3 can call from a bundle. With botocore's models of every other service, the worker's would not fit."""
UNUSED = ("_cffi.cpython-*.so", "*.h", "*.pxd", "*.pxi", "*.pyi", "*.pyx")
"""zstandard's backend for PyPy, which has 12 MB, and what only compilers and type checkers read."""


@dataclass(frozen=True)
class Bundle:
    extras: tuple[str, ...]
    budget: int
    """Unzipped, of the 250 MB that Lambda allows."""


BUNDLES = {"ingress": Bundle(("aws",), 110 * MB), "worker": Bundle(("aws", "worker"), 235 * MB)}


def build(checkout: Path, name: str, target: Path, python: Path, config: Path | None = None) -> int:
    """Returns the bundle's size. It appears only when it is whole, so half of one cannot be deployed."""
    if not (checkout / "requirements/dev.txt").exists():
        raise BadSettings(f"Bundles are built from a checkout of Benchside, and {checkout} is not one.")
    if target.exists() and any(target.iterdir()):
        raise BadSettings(f"A bundle is built in an empty folder, and {target} is not one.")
    Config.load(config)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        draft = Path(scratch, name).resolve()
        _install(checkout, python, draft, "--no-deps", "--reinstall", "--build-constraints=requirements/build.txt", ".")
        if name == "worker":
            (draft / CONFIG).write_bytes(config.read_bytes() if config else b"")
        else:
            shutil.rmtree(draft / "benchside_agents")
            (draft / "benchside_infra/page").rename(draft / "page")
        shutil.rmtree(draft / "benchside_infra")
        _finish(checkout, python, draft)
        with filelock.FileLock(checkout / FOLDER / f"{name}.lock"):
            libraries = _libraries(checkout, name, python)
            shutil.copytree(libraries, draft, ignore=shutil.ignore_patterns(*UNUSED), dirs_exist_ok=True)
        size, budget = sum(path.stat().st_size for path in draft.rglob("*") if path.is_file()), BUNDLES[name].budget
        if size > budget:
            raise TooLarge(f"The {name} bundle has {size // MB} MB, and its budget is {budget // MB} MB.")
        draft.replace(target)
    return size


def _libraries(checkout: Path, name: str, python: Path) -> Path:
    """Kept between builds, since several functions share a bundle and compiling these is the slow part."""
    lock = checkout / "requirements/dev.txt"
    inputs = b"".join(path.read_bytes() for path in (lock, checkout / "pyproject.toml", Path(__file__)))
    folder = (checkout / FOLDER / f"{name}-{hashlib.sha256(inputs).hexdigest()[:12]}").resolve()
    if not folder.exists():
        for stale in folder.parent.glob(f"{name}-*"):
            shutil.rmtree(stale)
        draft = folder.with_suffix(".draft")
        wheels = [f"--python-platform={PLATFORM}", "--only-binary=:all:", "--require-hashes", f"--constraints={lock}"]
        extras = [f"--extra={extra}" for extra in BUNDLES[name].extras]
        _install(checkout, python, draft, *wheels, "--requirements=pyproject.toml", *extras)
        for models in (draft / "botocore/data").iterdir():
            if models.is_dir() and models.name not in SERVICES:
                shutil.rmtree(models)
        _finish(checkout, python, draft)
        draft.rename(folder)
    return folder


def _install(checkout: Path, python: Path, target: Path, *arguments: str) -> None:
    options = ["-q", f"--python={python}", f"--target={target}", "--link-mode=copy"]
    _run(checkout, _uv(checkout), "pip", "install", *options, *arguments)


def _finish(checkout: Path, python: Path, folder: Path) -> None:
    # These record the time and place of a build, so the same code would be uploaded and deployed again.
    for record in ("RECORD", "direct_url.json", "uv_*.json"):
        for path in folder.glob(f"*.dist-info/{record}"):
            path.unlink()
    for program in folder.glob("bin/*"):
        if program.name not in PROGRAMS:
            program.unlink()
    # Lambda cannot write bytecode, and a zip does not keep the times by which Python would trust it.
    options = ["-q", "-f", "-j", "0", "--invalidation-mode", "unchecked-hash", "-s", str(folder), "-p", "/var/task"]
    _run(checkout, python, "-I", "-W", "ignore", "-m", "compileall", *options, folder)


def lambda_python(cache: Path) -> Path:
    """An interpreter of Lambda's version, since bytecode suits no other."""
    if sys.version.startswith(f"{PYTHON}."):
        return Path(sys.executable)
    with Progress(transient=True) as progress:
        prefix = conda.install("Python", [f"python={PYTHON}"], conda.programs_folder(cache), cache, progress)
    return prefix / "bin/python"


def _uv(checkout: Path) -> Path | str:
    if found := next(checkout.glob(".tools/uv-*/bin/uv"), None) or shutil.which("uv"):
        return found
    raise BadSettings("Bundles are built with uv, which is not on PATH.")


def _run(checkout: Path, *command: str | Path) -> None:
    # uv does not read pip's settings.
    index = (
        {"UV_DEFAULT_INDEX": url} if (url := os.environ.get("UV_INDEX_URL", os.environ.get("PIP_INDEX_URL"))) else {}
    )
    done = subprocess.run(command, cwd=checkout, env=index | dict(os.environ), capture_output=True, text=True)
    if done.returncode:
        raise Problem(f"Could not build the bundle:\n{done.stdout}{done.stderr}")


@click.command()
@click.argument("name", type=click.Choice(list(BUNDLES)))
@click.argument("target", type=click.Path(path_type=Path, file_okay=False))
def main(name: str, target: Path) -> None:
    """Build a bundle in the empty folder TARGET. The worker's takes the YAML file that BENCHSIDE_CONFIG names."""
    try:
        settings = Settings.load()
        size = build(Path.cwd(), name, target, lambda_python(Home.find(settings).cache), settings.config)
    except Problem as problem:
        raise click.ClickException(str(problem)) from None
    click.echo(f"The {name} bundle has {size // MB} MB, of a budget of {BUNDLES[name].budget // MB} MB.")


if __name__ == "__main__":
    main()
