import shutil

import pytest
from tools import lock


@pytest.fixture
def project(tmp_path):
    shutil.copytree(lock.ROOT / "requirements", tmp_path / "requirements")
    shutil.copy(lock.ROOT / "pyproject.toml", tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("requirement", "fault"),
    [
        ("rich<1", "run.txt does not satisfy rich<1"),
        ("unheard-of", "run.txt does not satisfy unheard-of"),
        ("rich[jupyter]", "run.txt was written for other requirements"),
    ],
)
def test_a_requirement_that_is_not_locked_fails_the_check(project, requirement, fault):
    pyproject = project / "pyproject.toml"
    pyproject.write_text(pyproject.read_text().replace("local = [", f'local = ["{requirement}",'))
    assert fault in lock.faults(project)


def test_an_address_in_a_lock_fails_the_check(project):
    with (project / "requirements/dev.txt").open("a") as file:
        file.write("--index-url http://localhost/simple\n")
    assert "dev.txt records an address" in lock.faults(project)
