"""The evaluation command: python -m benchmarks.evaluation --help."""

import re
import tempfile
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

import click

from benchmarks.evaluation import questions
from benchmarks.evaluation.bench import Bench

SETS = {file.stem: file for file in sorted(Path(__file__).with_name("sets").glob("*.jsonl"))}
# Each is a module here, with a `measure(bench)`.
OTHERS = ("mentions", "directions", "refusals", "latency")
EVERY = ("grbench", *SETS, *OTHERS)


@click.command(epilog=f"A set is a JSON Lines file of your own, or one of: {', '.join(EVERY)}. The default is all.")
@click.argument("sets", nargs=-1)
@click.option("--data", envvar="BENCHSIDE_TEST_DATA", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--home", type=click.Path(path_type=Path), help="Keep the loaded data here, or use its running server.")
@click.option("--model", help="A model's name. Its key is OPENAI_API_KEY. Without this, no model is used.")
@click.option("--model-url", help="The base URL of a compatible endpoint.")
@click.option("--only", default="", metavar="REGEX", help="Only the questions whose id matches.")
@click.option("--verbose", is_flag=True, help="Show the questions that were asked back, as well as the wrong ones.")
def main(
    sets: tuple[str, ...], data: Path, home: Path | None, model: str, model_url: str, only: str, verbose: bool
) -> None:
    """Score the product, through its socket and its commands."""
    if unknown := [name for name in sets if name not in EVERY and not Path(name).is_file()]:
        raise click.BadParameter(f"{unknown[0]} is neither a set nor a file.")
    if model_url and not model:
        raise click.BadParameter("--model-url needs --model.")
    named = {name: value for name, value in (("BENCHSIDE_MODEL", model), ("OPENAI_BASE_URL", model_url)) if value}
    with ExitStack() as stack:
        if home is None:
            home = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "home"
            home.parent.chmod(0o755)  # Under root, Postgres runs as another user.
        bench = Bench(data.resolve(), home, named, verbose)
        if named and bench.home.server():
            raise click.BadParameter("A server that is already running keeps its own model. Stop it first.")
        stack.enter_context(bench.serving())
        for name in sets or EVERY:
            print(f"\n== {name}", flush=True)
            if name in OTHERS:
                print(import_module(f"{__package__}.{name}").measure(bench))
                continue
            found = questions.grbench(bench) if name == "grbench" else questions.read(bench, SETS.get(name, Path(name)))
            print(questions.measure(bench, [question for question in found if re.search(only, question.id)]))


if __name__ == "__main__":
    main()
