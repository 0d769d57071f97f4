"""Programs from conda-forge, installed without conda."""

import asyncio
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

import filelock
import platformdirs
from rich.progress import Progress

from benchside.errors import BadSettings, Unavailable
from benchside_infra.local.downloads import cause

# Packages reserve 255 bytes for the prefix inside their binaries, and the prefix's own name takes some.
_LONGEST_FOLDER = 200


def programs_folder(cache: Path) -> Path:
    """Where programs go: in the cache or, if its path is too long for them, in the default cache."""
    for folder in (cache / "programs", platformdirs.user_cache_path("benchside").resolve() / "programs"):
        if len(bytes(folder)) <= _LONGEST_FOLDER:
            return folder
    raise BadSettings(f"The path {cache} is too long to install programs in. Set BENCHSIDE_CACHE to a shorter one.")


def install(title: str, specs: Sequence[str], folder: Path, cache: Path, progress: Progress) -> Path:
    """Give the prefix, inside `folder`, that holds these packages. Once it is complete, nothing is fetched."""
    prefix = folder / re.sub(r"[^\w.]+", "-", "-".join(specs)).strip("-")
    complete = prefix / ".complete"
    if complete.exists():
        return prefix
    folder.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(folder / f"{prefix.name}.lock"):
        if not complete.exists():
            shutil.rmtree(prefix, ignore_errors=True)
            try:
                asyncio.run(_fetch(title, specs, prefix, cache / "conda", progress))
            except Exception as error:
                raise Unavailable(f"Could not install {title} from conda-forge: {cause(error)}") from error
            # Whatever the umask, another user may have to run these.
            for path in (folder, prefix, *prefix.rglob("*")):
                if not path.is_symlink():
                    mode = path.stat().st_mode
                    path.chmod(mode | (0o555 if mode & 0o100 else 0o444))
            complete.touch()
    return prefix


async def _fetch(title: str, specs: Sequence[str], prefix: Path, cache: Path, progress: Progress) -> None:
    import rattler

    bar = progress.add_task(f"Downloading {title}", total=None)

    class Reporter(rattler.InstallerReporter):
        def on_link_complete(self, index: int) -> None:
            progress.advance(bar)

    try:
        config = rattler.Config.load_from_default_locations("benchside")
        client = rattler.Client.from_config(config, timeout=300)
        records = await rattler.solve(
            ["conda-forge"],
            specs,
            gateway=rattler.Gateway(cache_dir=cache / "index", client=client),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        progress.update(bar, total=len(records))
        await rattler.install(
            records,
            prefix,
            cache_dir=cache / "packages",
            client=client,
            reporter=Reporter(),  # type: ignore[abstract]
            execute_link_scripts=False,
        )
    finally:
        progress.remove_task(bar)
