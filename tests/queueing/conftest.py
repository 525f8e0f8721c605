"""One operator on a bare API server. Tests play the Job controller, so each step of a job's life can be held still."""

import pytest

from tests.support.api import Api
from tests.support.confined import ConfinedOperator
from tests.support.operator import Operator
from tests.support.proxy import Proxy
from tests.support.team import Team


@pytest.fixture(scope="package")
def operated(control_plane):
    settings = {"integrations": {"labelKeysToCopy": ["cost-center"]}}
    with control_plane() as plane, ConfinedOperator(plane, settings):
        yield plane


@pytest.fixture(scope="package")
def api(operated):
    return Api(operated.kubeconfig)


@pytest.fixture
def team(api):
    return Team(api)


# For the modules that kill their operator, or tamper with its requests.


@pytest.fixture(scope="module")
def plane(control_plane):
    with control_plane() as started:
        yield started


@pytest.fixture(scope="module")
def proxy(plane):
    with Proxy(plane) as started:
        yield started


@pytest.fixture(scope="module")
def operator(proxy):
    with Operator(proxy.kubeconfig) as started:
        yield started
