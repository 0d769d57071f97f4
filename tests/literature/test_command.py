"""`benchside papers`, with only a deployment's address and a token, and a real job process."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner
from tests.gateway.conftest import issuer  # noqa: F401
from tests.gateway.site import TOKEN, Site

from benchside import Context
from benchside_agents.literature.library import search
from benchside_functions import wiring
from benchside_infra.cli import main
from benchside_infra.local.jobs.launcher import LocalLauncher

SAMPLES = Path(__file__).with_name("samples")


@pytest.fixture
def site(tmp_path, database_url, issuer, embedder, cache):  # noqa: F811
    site = Site(tmp_path, database_url, issuer.url, embedder)
    site.start(real_worker=True)
    launcher = LocalLauncher(site.home, site.home / "files", site.gateway.bus)
    launcher.services = site.settings.model_copy(update={"cache": cache}).of_services()
    site.platform = replace(site.platform, launcher=launcher)
    wiring.install(site.platform)
    launcher.start()
    yield site
    launcher.shutdown()
    site.close()


def test_a_folder_is_imported_searchable_at_once_and_removed(site, tmp_path):
    def papers(*arguments, status=0):
        env = {"BENCHSIDE_URL": site.gateway.url, "BENCHSIDE_TOKEN": TOKEN}
        result = CliRunner().invoke(main, ["papers", *map(str, arguments), "--json"], env=env, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout)

    assert papers("import", SAMPLES, "--share")["artifacts"][-1]["total"] == 7
    found = search.search(Context(site.platform, "oidc:other"), "zebrafish")
    assert (found.total, found.notes) == (2, [])

    (notes := tmp_path / "notes.txt").write_text("No papers here.")
    assert "notes.txt: It is not RIS" in papers("import", notes, status=1)["text"]
    (cut := tmp_path / "cut.xml").write_bytes((SAMPLES / "papers.xml").read_bytes()[:-30])
    assert "Nothing was imported" in papers("import", cut, status=1)["text"]

    assert "Removed 0 papers" in papers("remove", "900002")["text"]
    assert "Removed 2 papers" in papers("remove", "900002", "https://doi.org/10.5555/FIN.1", "--share")["text"]
