import math
import os
from functools import partial
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from roadstead.local.programs import find_programs
from tests.support.cluster import run_to_completion, running_control_plane
from tests.support.kubectl import Kubectl

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("seeded")

# Dozens of API servers start during a run. With more memory, they spend less of the machine on collecting garbage.
os.environ.update(GOGC="400", GOMEMLIMIT="800MiB")

# Real Ray and torch take minutes and most of two cores. So they go first, and one after another.
HEAVY = {Path(__file__).parent / f"node/test_{name}.py" for name in ("codeflare", "distributed", "ray", "training")}
SHARED_BY_A_FOLDER = {
    "kinds": "cluster",
    "queueing": "operated",
    "installation": "site",
    "dispatch": "armada",
    "node": "shared_laptop",
    "daily": "desk",
    "soak": "programs",
}


def pytest_addoption(parser):
    parser.addoption("--thorough", action="store_true", help="also run the tests that are marked thorough")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    if not config.getoption("thorough"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("thorough")])
        items[:] = [item for item in items if not item.get_closest_marker("thorough")]
    for item in items:
        if "programs" in item.fixturenames:
            item.add_marker(pytest.mark.cluster)
        item.add_marker(pytest.mark.xdist_group(_group(item)))
    # The long groups go first and the short ones last, so that no process is left working alone.
    place = {group: number for number, group in enumerate(("heavy", *SHARED_BY_A_FOLDER))}
    place |= {
        _group(item): len(place) for item in items if "programs" in item.fixturenames and _group(item) not in place
    }
    items.sort(key=lambda item: place.get(_group(item), math.inf))


def _group(item):
    """Tests of one group run in one process, and so share their clusters."""
    if item.path in HEAVY:
        return "heavy"
    shared = SHARED_BY_A_FOLDER.get(item.path.parent.name) in item.fixturenames
    return item.path.parent.name if shared else str(item.path)


@pytest.fixture(scope="session")
def programs():
    """The Kubernetes programs. Every test that needs them, even through another fixture, is marked `cluster`."""
    return run_to_completion(find_programs())


@pytest.fixture(scope="session")
def control_plane(programs):
    """For a cluster of one's own: `with control_plane(controllers=True, disable_admission=[...]) as plane`."""
    return partial(running_control_plane, programs)


@pytest.fixture(scope="session")
def api_server(control_plane):
    """etcd and kube-apiserver, shared by all tests. Nothing here collects garbage or makes service accounts."""
    with control_plane() as plane:
        yield plane


@pytest.fixture(scope="session")
def kubectl(api_server):
    """kubectl for `api_server`."""
    return Kubectl(api_server.programs, api_server.kubeconfig)
