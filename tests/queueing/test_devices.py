"""Quota for DRA devices. Kubernetes 1.34 stores no counters or extended resources, so those are priced without it."""

import pytest

from roadstead.api.core import PodSpec
from roadstead.api.devices import CLAIM_TEMPLATES, DEVICE_CLASSES, RESOURCE_SLICES
from roadstead.api.kueue.configuration import Resources
from roadstead.api.model import from_json
from roadstead.kube.cache import Cache
from roadstead.queueing.devices.pricing import DevicePricing, UnknownCharge
from tests.support.api import Api
from tests.support.operator import Operator
from tests.support.team import Team, template

DRIVER = "gpu.example.com"
COUNTED = {"name": "gpu", "deviceClassNames": ["whole"]}
BY_MEMORY = {
    "name": "gpu.memory",
    "deviceClassNames": ["partition"],
    "sources": [{"counter": {"name": "memory", "driver": DRIVER, "deviceSelector": {"cel": {"expression": "true"}}}}],
}
CLAIM = {"name": "gpu", "resourceClaimTemplateName": "gpus"}


def claiming(*wishes):
    return {"spec": {"devices": {"requests": [{"name": f"r{n}", "exactly": wish} for n, wish in enumerate(wishes)]}}}


def test_claims_are_charged_by_count_and_a_missing_template_is_waited_for(control_plane):
    with control_plane() as plane, Operator(plane.kubeconfig, {"resources": {"deviceClassMappings": [COUNTED]}}):
        team = Team(Api(plane.kubeconfig))
        team.flavor()
        team.queue(quotas={"plain": {"cpu": 99, "gpu": 7}})
        first = team.job("first", parallelism=2, pod=template(resourceClaims=[CLAIM]))
        team.waits(team.workload_of(first), "ResourceClaimTemplate gpus doesn't exist")
        spec = claiming({"deviceClassName": "whole", "count": 2}, {"deviceClassName": "whole"})
        team.create("ResourceClaimTemplate", "gpus", apiVersion="resource.k8s.io/v1", spec=spec)
        (given,) = team.admitted(team.workload_of(first))["status"]["admission"]["podSetAssignments"]
        assert given["resourceUsage"] == {"cpu": "2", "gpu": "6"}
        team.waits(team.workload("second", pod=template(resourceClaims=[CLAIM])), "insufficient unused quota for gpu")


def test_without_mappings_a_claim_is_not_free(team):
    team.queue()
    team.waits(team.workload("job", pod=template(resourceClaims=[CLAIM])), "resources.deviceClassMappings")


def charge(*wishes, claim=CLAIM, mappings=(COUNTED, BY_MEMORY), **amounts):
    def store(resource, key, spec):
        cache.informer(resource).put(key, from_json({"metadata": {"name": key}, "spec": spec}, resource.model))

    def device(profile, memory):
        return {
            "attributes": {"profile": {"string": profile}, "pci.example.com/bus": {"int": memory}},
            "capacity": {"memory": {"value": f"{memory}Gi"}},
            "consumesCounters": [{"counters": {"memory": {"value": memory}, "cores": {"value": 3}}}],
        }

    cache = Cache(client=None)
    pricing = DevicePricing(cache, from_json({"deviceClassMappings": mappings}, Resources), lambda _: None)
    store(CLAIM_TEMPLATES, "team/gpus", claiming(*wishes))
    store(DEVICE_CLASSES, "whole", {"extendedResourceName": "legacy"})
    store(DEVICE_CLASSES, "partition", {"selectors": [{"cel": {"expression": f"device.driver == '{DRIVER}'"}}]})
    store(RESOURCE_SLICES, "a", {"driver": DRIVER, "devices": [device("1g", 10), device("7g", 80), device("2g", 20)]})
    store(RESOURCE_SLICES, "b", {"driver": "other.example.com", "devices": [device("1g", 999)]})
    return pricing.charge("team", from_json({"resourceClaims": [claim]}, PodSpec), amounts)


def partition(expression):
    return {"deviceClassName": "partition", "count": 2, "selectors": [{"cel": {"expression": expression}}]}


@pytest.mark.parametrize(
    ("expression", "memory"),
    [
        (f"device.attributes['{DRIVER}'].profile == '1g'", 10),
        (f"device.attributes['{DRIVER}'].profile in ['1g', '2g']", 20),
        ("device.attributes['pci.example.com'].bus < 50", 20),
        (f"device.capacity['{DRIVER}'].memory.compareTo(quantity('20Gi')) < 0", 10),
        (f"device.capacity['{DRIVER}'].memory.isLessThan(quantity('21Gi'))", 20),
        (f"cel.bind(gpu, device.attributes['{DRIVER}'], gpu.profile == '1g')", 80),
        (f"['1g'].exists(p, p == device.attributes['{DRIVER}'].profile)", 80),
        ("not CEL at all", 80),
    ],
)
def test_a_partition_costs_the_most_that_a_device_which_may_match_consumes(expression, memory):
    assert charge(partition(expression)) == {"gpu.memory": 2 * memory}


def test_a_class_can_be_charged_by_several_counters():
    counter = BY_MEMORY["sources"][0]["counter"] | {"name": "cores"}
    by_cores = BY_MEMORY | {"name": "gpu.cores", "sources": [{"counter": counter}]}
    assert charge(partition("true"), mappings=[BY_MEMORY, by_cores]) == {"gpu.memory": 160, "gpu.cores": 6}


def test_an_extended_resource_shares_the_quota_of_its_class():
    assert charge({"deviceClassName": "whole"}, cpu=1, legacy=2) == {"cpu": 1, "gpu": 3}


@pytest.mark.parametrize(
    ("wish", "cause"),
    [
        ({"deviceClassName": "fpga"}, "DeviceClass fpga is not in"),
        ({"deviceClassName": "whole", "allocationMode": "All"}, "allocationMode All"),
        ({"deviceClassName": "whole", "adminAccess": True}, "adminAccess"),
        (None, "firstAvailable"),
        (partition("false"), "no device that it could get"),
    ],
)
def test_what_has_no_price_says_why(wish, cause):
    with pytest.raises(UnknownCharge, match=cause):
        charge(wish)


def test_a_shared_claim_has_no_price():
    with pytest.raises(UnknownCharge, match="use a ResourceClaimTemplate"):
        charge(claim={"name": "gpu", "resourceClaimName": "shared"})
