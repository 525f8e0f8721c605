"""What `install` says of the kinds whose modes it changes."""

from roadstead.api.kueue.crds import KUEUE_KINDS
from roadstead.installation.changes import new_modes, strays
from roadstead.installation.plan import DEFAULTS, Source, make_plan
from roadstead.kube.client import Client
from roadstead.kube.crds import install_crds
from roadstead.kube.credentials import find_credentials
from tests.support.api import Api
from tests.support.cluster import run_to_completion
from tests.support.team import template

SIMULATION = {"apiVersion": "example.com/v1", "kind": "Simulation"}
CUSTOM = SIMULATION | {"resource": "simulations", "podSets": [{"template": "spec.hub"}]}


def declaring(*kinds):
    return make_plan(Source(DEFAULTS.document | {"roadstead": {"customKinds": [CUSTOM]}}, "of a test"), kinds=kinds)


def test_a_new_configuration_says_which_modes_it_undoes():
    assert list(new_modes(declaring("appwrapper=off"), make_plan())) == [
        "The kind appwrapper was off, and is now manage.",
        "The kind simulations.example.com was queue-only, and is now not in the configuration.",
    ]
    assert list(new_modes(declaring(), declaring())) == []


def test_a_kind_that_still_has_workloads_is_not_dropped_or_turned_off_in_silence(control_plane):
    async def warnings(kubeconfig):
        async with Client(find_credentials(kubeconfig)) as client:
            await install_crds(client, KUEUE_KINDS)
            owner = SIMULATION | {"name": "run", "uid": "1", "controller": True}
            metadata = {"name": "run", "namespace": "default", "ownerReferences": [owner]}
            spec = {"podSets": [{"name": "main", "count": 1, "template": template()}]}
            Api(kubeconfig).create({"kind": "Workload", "metadata": metadata, "spec": spec})
            plans = declaring("appwrapper=off"), declaring("simulations.example.com=off"), make_plan()
            return [[each async for each in strays(client, declaring(), after)] for after in plans]

    with control_plane() as plane:
        kept, (off,), (dropped,) = run_to_completion(warnings(plane.kubeconfig))
    assert kept == []
    assert off.startswith("Simulation is off, but still has Workloads (1).")
    assert dropped.startswith("Simulation is not in the configuration, but still has Workloads (1).")
