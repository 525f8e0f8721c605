from contextlib import ExitStack

import pytest

from tests.cli.commands import Roadstead
from tests.dispatch.armada import Armada


@pytest.fixture(scope="package")
def armada(control_plane, tmp_path_factory):
    """The manager has only the rights that `roadstead join` gives it on the workers."""
    with ExitStack() as stack:
        made, commands = Armada(control_plane, stack), Roadstead(tmp_path_factory.mktemp("home"))
        made.roadstead = lambda *arguments: commands(*arguments, f"--kubeconfig={made.plane.kubeconfig}")
        made.refusal = lambda *arguments: commands.refusal(*arguments, f"--kubeconfig={made.plane.kubeconfig}")
        for worker in made.workers:
            reach = f"--worker-kubeconfig={worker.plane.kubeconfig}", f"--server={worker.proxy.server}"
            assert "is connected" in made.roadstead("join", worker.name, *reach)
        yield made


@pytest.fixture(autouse=True)
def _connected(request):
    yield
    if "armada" in request.fixturenames:
        armada = request.getfixturevalue("armada")
        for worker in armada.workers:
            armada.connected(worker.name)
