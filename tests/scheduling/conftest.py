import pytest

pytest.register_assert_rewrite("tests.scheduling.oracle", "tests.scheduling.world")

from tests.scheduling.world import World  # noqa: E402


@pytest.fixture
def world():
    return World()
