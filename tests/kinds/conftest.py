"""One operator, with Kubernetes' own controllers but no nodes. Tests play the kubelet."""

import pytest

from tests.kinds.lab import Lab
from tests.support.api import Api
from tests.support.cluster import start_controllers_without_nodes
from tests.support.confined import ConfinedOperator


@pytest.fixture(scope="package")
def cluster(control_plane):
    with control_plane() as plane, ConfinedOperator(plane) as operator:
        start_controllers_without_nodes(plane)
        plane.operator = operator
        yield plane


@pytest.fixture
def lab(cluster):
    return Lab(Api(cluster.kubeconfig))
