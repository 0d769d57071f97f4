"""Builds what Lambda's zips hold. In a checkout: `python -m benchside_infra.bundle [--config FILE]`."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import click
from rich.progress import Progress

from benchside.errors import BadSettings, Problem, TooLarge
from benchside.settings import Settings
from benchside_agents.supervisor.config import Config
from benchside_infra.local import conda
from benchside_infra.local.home import Home

PYTHON = "3.13"
PLATFORM = "x86_64-manylinux_2_34"  # Amazon Linux 2023
FOLDER = Path("build/lambda")
CONFIG = "supervisor.yaml"
MB = 1024**2


@dataclass(frozen=True)
class Bundle:
    extras: tuple[str, ...]
    leaves_out: tuple[str, ...]
    budget: int
    """Unzipped, of the 250 MB that Lambda allows."""


BUNDLES = {
    "ingress": Bundle(("aws",), ("benchside_infra", "benchside_agents"), 110 * MB),
    "worker": Bundle(("aws", "worker"), ("benchside_infra",), 220 * MB),
}


def build(checkout: Path, name: str, target: Path, python: Path, config: Path | None = None) -> int:
    """Returns the bundle's size. It appears only when it is whole, so half of one cannot be deployed."""
    bundle, lock = BUNDLES[name], checkout / "requirements/dev.txt"
    if not lock.exists():
        raise BadSettings(f"Bundles are built from a checkout of Benchside, and {checkout} is not one.")
    Config.load(config)
    draft = target.resolve().with_name(f"{target.name}.draft")
    for stale in (draft, target):
        shutil.rmtree(stale, ignore_errors=True)
    install = [str(_uv(checkout)), "pip", "install", "-q", f"--python={python}", f"--target={draft}"]
    install.append("--link-mode=copy")
    wheels = ["--python-platform", PLATFORM, "--only-binary", ":all:", "--require-hashes", "--constraints", str(lock)]
    extras = [f"--extra={extra}" for extra in bundle.extras]
    _run(checkout, *install, *wheels, "--requirements", "pyproject.toml", *extras)
    _run(checkout, *install, "--no-deps", "--reinstall", "--build-constraints", "requirements/build.txt", ".")
    for folder in ("bin", *bundle.leaves_out):
        shutil.rmtree(draft / folder)
    if "worker" in bundle.extras:
        (draft / CONFIG).write_bytes(config.read_bytes() if config else b"")
    # Lambda cannot write bytecode, and a zip does not keep the times by which Python would trust it.
    options = ["-q", "-f", "-j", "0", "--invalidation-mode", "unchecked-hash", "-s", str(draft), "-p", "/var/task"]
    _run(checkout, python, "-I", "-W", "ignore", "-m", "compileall", *options, draft)
    size = sum(path.stat().st_size for path in draft.rglob("*") if path.is_file())
    if size > bundle.budget:
        raise TooLarge(f"The {name} bundle has {size // MB} MB, and its budget is {bundle.budget // MB} MB.")
    draft.rename(target)
    return size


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
@click.option("--config", type=click.Path(path_type=Path), help="The supervisor's YAML file, to go with the worker.")
def main(config: Path | None) -> None:
    """Build the folders that template.yaml deploys."""
    try:
        python = lambda_python(Home.find(Settings.load()).cache)
        for name, bundle in BUNDLES.items():
            size = build(Path.cwd(), name, FOLDER / name, python, config)
            click.echo(f"{FOLDER / name}: {size // MB} MB of a budget of {bundle.budget // MB} MB")
    except Problem as problem:
        raise click.ClickException(str(problem)) from None


if __name__ == "__main__":
    main()
