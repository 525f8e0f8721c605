"""One cluster with no route out. Its user shares two more folders."""

import pytest

from tests.support.laptop import laptop
from tests.support.unprivileged import hand_over


@pytest.fixture(scope="package")
def shared_laptop(programs):
    with laptop(programs) as machine:
        for name in ("data", "results", "private"):
            (machine.home / name).mkdir()
            (machine.home / name / "note").write_text(f"{name}\n")
        (machine.project / "hello.py").write_text("print('hello from the project')\n")
        hand_over(machine.home)
        machine.up("--fleet=racks=1,nodes=2", "--mount=../data", f"--mount={machine.home}/results:rw")
        yield machine


@pytest.fixture
def team(shared_laptop):
    return shared_laptop.team()
