"""One `roadstead up` with real pods, in which each test has a namespace and a folder of its own."""

import pytest

from tests.cli.commands import Roadstead
from tests.daily.seat import Seat
from tests.support.api import Api


@pytest.fixture(scope="package")
def desk(programs, tmp_path_factory):
    command = Roadstead(tmp_path_factory.mktemp("daily"))
    command.cwd = tmp_path_factory.mktemp("empty")
    try:
        started = command.run("up", "--detach")
        assert (started.returncode, started.stderr) == (0, "")
        yield command
    finally:
        command("down")
    assert "Traceback" not in (command.folder / "logs/operator.log").read_text()


@pytest.fixture
def seat(desk, tmp_path):
    taken = Seat(Api(desk.kubeconfig), desk.kubeconfig, tmp_path)
    yield taken
    taken.team.api.raw("DELETE", f"/api/v1/namespaces/{taken.team.namespace}")
