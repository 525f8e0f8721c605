import pytest

from tests.cli.commands import Roadstead


@pytest.fixture
def roadstead(tmp_path):
    return Roadstead(tmp_path)
