import hashlib
import io
import tarfile
import zipfile

import pytest
from rich.progress import Progress

from benchside.errors import Problem, Unavailable
from benchside_infra.local.children import free_port
from benchside_infra.local.downloads import fetch_from_package

FILES = {"set-1/metadata/a.csv": b"wrong", "set-1/data/a.csv": b"right", "set-1/setup.py": b"code"}


@pytest.fixture(params=["set-1.tar.gz", "set-1-py3-none-any.whl"])
def fetch(request, site, tmp_path, monkeypatch):
    archive = site.folder / request.param
    if archive.suffix == ".whl":
        with zipfile.ZipFile(archive, "w") as wheel:
            for name, content in FILES.items():
                wheel.writestr(name, content)
    else:
        with tarfile.open(archive, "w:gz") as source:
            for name, content in FILES.items():
                entry = tarfile.TarInfo(name)
                entry.size = len(content)
                source.addfile(entry, io.BytesIO(content))
    (site.folder / "set").mkdir()
    (site.folder / "set/index.html").write_text(f'<a href="../{archive.name}">{archive.name}</a>')
    monkeypatch.setenv("UV_DEFAULT_INDEX", site.url)
    digest = hashlib.sha256(archive.read_bytes()).hexdigest()

    def fetch(member="data/a.csv", sha256=digest):
        quiet = Progress(disable=True)
        return fetch_from_package("set", "1", archive.name, sha256, [member], tmp_path / "cache", quiet)[member]

    return fetch


def test_only_the_named_member_is_kept_and_it_is_fetched_once(fetch, site, tmp_path):
    assert fetch().read_bytes() == b"right"
    site.requests.clear()
    assert fetch().read_bytes() == b"right"
    assert site.requests == []
    assert [path.name for path in (tmp_path / "cache").rglob("*.*")] == ["a.csv"]


def test_what_a_killed_download_left_is_replaced(fetch):
    path = fetch()
    path.rename(path.with_name("a.csv.part")).write_bytes(b"ri")
    (path.parents[2] / "archive.part").write_bytes(b"half")
    assert fetch().read_bytes() == b"right"


def test_an_archive_with_another_hash_is_refused(fetch, tmp_path):
    with pytest.raises(Problem, match="SHA-256"):
        fetch(sha256="0" * 64)
    assert list((tmp_path / "cache").rglob("*.*")) == []


def test_a_missing_member_is_named(fetch):
    with pytest.raises(Problem, match=r"does not hold b\.csv"):
        fetch("b.csv")


def test_an_index_that_is_down_is_reported_without_its_password(fetch, monkeypatch):
    monkeypatch.setenv("UV_DEFAULT_INDEX", f"http://me:hunter2@127.0.0.1:{free_port()}/")
    with pytest.raises(Unavailable, match="refused") as failure:
        fetch()
    assert "hunter2" not in str(failure.value)
