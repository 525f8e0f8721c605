import pytest

from tests.cli.commands import Roadstead


@pytest.fixture
def roadstead(tmp_path):
    """The command, with no cluster yet. One that the test leaves up is stopped."""
    command = Roadstead(tmp_path)
    yield command
    if (command.folder / "lock").exists():
        command("down")
