"""Data files taken from published Python archives. The archives are never installed, imported or run."""

import configparser
import hashlib
import os
import re
import shutil
import tarfile
import tomllib
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

import filelock
import platformdirs
from rich.progress import Progress

from benchside.errors import Problem, Unavailable

_TIMEOUT_SECONDS = 60


def fetch_from_package(
    package: str, version: str, filename: str, sha256: str, members: Sequence[str], cache: Path, progress: Progress
) -> dict[str, Path]:
    """Give each of `members`, the end of a path in the archive, as a file in the cache."""
    folder = cache / "data" / f"{package}-{version}-{sha256[:12]}"
    files = {member: folder / "files" / member.lstrip("/") for member in members}
    if all(path.exists() for path in files.values()):
        return files
    folder.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(folder / "lock"):
        missing = {member: path for member, path in files.items() if not path.exists()}
        if missing:
            archive = folder / "archive.part"
            try:
                _download(package, filename, sha256, archive, progress)
                _extract(archive, filename, missing)
            finally:
                archive.unlink(missing_ok=True)
    return files


def configured_index() -> str | None:
    """The package index that the user chose for uv or pip, if any."""
    for variable in ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL"):
        if value := os.environ.get(variable):
            return re.sub(r"^[\w-]+=", "", value)
    user = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    for path in (user / "uv/uv.toml", Path("/etc/uv/uv.toml")):
        with suppress(OSError, ValueError, KeyError):
            uv = tomllib.loads(path.read_text())
            return str(
                next((index["url"] for index in uv.get("index", []) if index.get("default")), None) or uv["index-url"]
            )
    pip = configparser.ConfigParser(interpolation=None)
    folders = [
        Path("/etc/xdg/pip"),
        Path("/etc"),
        Path.home() / ".pip",
        user / "pip",
        platformdirs.user_config_path("pip"),
    ]
    with suppress(configparser.Error):
        pip.read([*(folder / "pip.conf" for folder in folders), os.environ.get("PIP_CONFIG_FILE", "")])
    return pip.get("install", "index-url", fallback=None) or pip.get("global", "index-url", fallback=None)


def cause(error: BaseException) -> str:
    """The innermost reason for a failed download, without any password that its address held."""
    while inner := error.__cause__ or (None if error.__suppress_context__ else error.__context__):
        error = inner
    return re.sub(r"//[^/@\s]*@", "//", " ".join(str(error).split())) or type(error).__name__


def _download(package: str, filename: str, sha256: str, target: Path, progress: Progress) -> None:
    import pypi_simple
    import requests
    from requests.adapters import HTTPAdapter
    from urllib3 import Retry

    bar = progress.add_task(f"Downloading {package}", total=None)
    digest = hashlib.sha256()
    try:
        with requests.Session() as session:
            for scheme in ("http://", "https://"):
                retry = Retry(total=2, backoff_factor=0.5, status_forcelist=[429, 500, 502, 503, 504])
                session.mount(scheme, HTTPAdapter(max_retries=retry))
            index = pypi_simple.PyPISimple(configured_index() or pypi_simple.PYPI_SIMPLE_ENDPOINT, session=session)
            listed = index.get_project_page(package, timeout=_TIMEOUT_SECONDS).packages
            url = next((each.url for each in listed if each.filename == filename), None)
            if url is None:
                raise Problem(f"The package index does not list {filename}.")
            with session.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as response, target.open("wb") as file:
                response.raise_for_status()
                progress.update(bar, total=int(response.headers.get("Content-Length", 0)) or None)
                for block in response.iter_content(1 << 18):
                    file.write(block)
                    digest.update(block)
                    progress.advance(bar, len(block))
    except pypi_simple.NoSuchProjectError:
        raise Problem(f"The package index does not list {package}.") from None
    except (OSError, ValueError) as error:
        raise Unavailable(f"Could not download {filename}: {cause(error)}") from error
    finally:
        progress.remove_task(bar)
    if digest.hexdigest() != sha256:
        raise Problem(f"{filename} was not used: its SHA-256 is {digest.hexdigest()}, not the pinned {sha256}.")


def _contents(archive: Path, filename: str) -> Iterator[tuple[str, IO[bytes]]]:
    if filename.endswith((".whl", ".zip")):
        with zipfile.ZipFile(archive) as wheel:
            for name in wheel.namelist():
                with wheel.open(name) as packed:
                    yield name, packed
    else:
        with tarfile.open(archive) as source:
            for entry in source:
                if entry.isfile() and (content := source.extractfile(entry)):
                    yield entry.name, content


def _extract(archive: Path, filename: str, wanted: dict[str, Path]) -> None:
    for name, content in _contents(archive, filename):
        member = next((each for each in wanted if f"/{name}".endswith(f"/{each.lstrip('/')}")), None)
        if member is None:
            continue
        target = wanted.pop(member)
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f"{target.name}.part")
        with draft.open("wb") as file:
            shutil.copyfileobj(content, file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
        if not wanted:
            return
    raise Problem(f"{filename} does not hold {', '.join(wanted)}.")
