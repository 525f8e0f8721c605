"""What the API server makes of our CRDs with no operator and no webhook."""

import json
from itertools import count

import pytest
import yaml

from roadstead.api.kueue.cluster_queue import ClusterQueue
from roadstead.api.kueue.crds import KUEUE_KINDS
from roadstead.api.kueue.provisioning_config import RetryStrategy
from roadstead.api.kueue.workload import Workload
from roadstead.api.model import from_json, to_json
from tests.api.objects import condition, group, manifest, pod_set, reserved, template
from tests.support.kubectl import Kubectl
from tests.support.shared import shared
from tests.support.waiting import eventually

CRDS = [kind.manifest() for kind in KUEUE_KINDS]
RESOURCES = {kind.resource.kind: kind.resource for kind in KUEUE_KINDS}
URGENT = {"group": "kueue.x-k8s.io", "kind": "WorkloadPriorityClass", "name": "urgent"}
POD_CLASS = {"group": "scheduling.k8s.io", "kind": "PriorityClass", "name": "urgent"}


class Refused(Exception):
    pass


class Server:
    """Writes by URL, which spares kubectl its discovery."""

    def __init__(self, kubectl):
        self.kubectl = kubectl
        self._numbers = count()

    def create(self, kind, /, **spec):
        return self._send("create", self._url(kind), manifest(kind, f"object-{next(self._numbers)}", **spec))

    def change(self, stored, **spec):
        url = f"{self._url(stored['kind'])}/{stored['metadata']['name']}"
        return self._send("replace", url, stored | {"spec": stored["spec"] | spec})

    def set_status(self, stored, status):
        url = f"{self._url(stored['kind'])}/{stored['metadata']['name']}/status"
        return self._send("replace", url, stored | {"status": status})

    def _url(self, kind):
        resource = RESOURCES[kind]
        return f"/apis/{resource.api_version}{'/namespaces/default' * resource.namespaced}/{resource.plural}"

    def _send(self, verb, url, body):
        arguments = (verb, f"--raw={url}?fieldValidation=Strict", "--filename=-")
        result = self.kubectl.run(*arguments, input=json.dumps(body))
        if result.returncode:
            raise Refused(result.stderr)
        return json.loads(result.stdout)


def refused(path, reason=""):
    return pytest.raises(Refused, check=lambda error: f" {path}: " in str(error) and reason in str(error))


def established(crd):
    return any(c["type"] == "Established" and c["status"] == "True" for c in crd["status"].get("conditions") or ())


@pytest.fixture(scope="module")
def server(control_plane):
    with control_plane() as plane:
        kubectl = Kubectl(plane.programs, plane.kubeconfig)
        kubectl.apply(*CRDS)
        eventually(lambda: all(map(established, kubectl.get("crds")["items"])))
        yield Server(kubectl)


def test_applying_the_crds_again_changes_nothing(server):
    lines = server.kubectl.apply(*CRDS).splitlines()
    assert [line.split()[-1] for line in lines] == ["unchanged"] * len(CRDS)


def test_upstreams_examples_are_accepted(server):
    served = {(v.resource.api_version, v.resource.kind) for kind in KUEUE_KINDS for v in kind.versions}
    examples = [
        document
        for path in sorted(shared("upstream/examples/kueue").glob("*.yaml"))
        for document in yaml.safe_load_all(path.read_text())
        if document and (document["apiVersion"], document["kind"]) in served
    ]
    for example in examples:
        example["metadata"].pop("namespace", None)
    created = server.kubectl("create", "--dry-run=server", "--filename=-", input=yaml.safe_dump_all(examples))
    assert len(created.splitlines()) == len(examples) > 0


def test_a_cluster_queue_gets_its_defaults_and_they_are_the_models(server):
    stored = server.create("ClusterQueue", fairSharing={})
    assert stored["spec"] == {
        "queueingStrategy": "BestEffortFIFO",
        "stopPolicy": "None",
        "fairSharing": {"weight": 1},
        "flavorFungibility": {"whenCanBorrow": "MayStopSearch", "whenCanPreempt": "TryNextFlavor"},
        "preemption": {
            "reclaimWithinCohort": "Never",
            "withinClusterQueue": "Never",
            "borrowWithinCohort": {"policy": "Never"},
        },
    }
    assert from_json(stored, ClusterQueue).spec == from_json(manifest("", fairSharing={}), ClusterQueue).spec


def test_a_workload_gets_its_defaults_and_keeps_its_whole_template(server):
    pods = template(env=[{"name": "A", "value": "1"}]) | {"metadata": {"labels": {"team": "vision"}}}
    stored = server.create("Workload", podSets=[{"template": pods}])
    assert stored["spec"] == {"active": True, "podSets": [{"name": "main", "count": 1, "template": pods}]}


def test_a_workload_written_from_its_model_reads_back_the_same(server):
    wanted = from_json(manifest("", podSets=[pod_set(count=0)], active=False) | {"status": reserved()}, Workload)
    stored = server.set_status(server.create("Workload", **to_json(wanted.spec)), to_json(wanted.status))
    assert to_json(from_json(stored, Workload).replace(metadata=wanted.metadata)) == to_json(wanted)


def test_kubectl_shows_and_selects_workloads_by_their_cluster_queue(server):
    status = reserved("Admitted")
    status["admission"]["clusterQueue"] = "shown"
    stored = server.set_status(server.create("Workload", podSets=[pod_set()], queueName="daily"), status)
    server.create("Workload", podSets=[pod_set()])
    [row] = server.kubectl("get", "kwl", "--field-selector=status.admission.clusterQueue=shown").splitlines()[1:]
    assert row.split()[:4] == [stored["metadata"]["name"], "daily", "shown", "True"]


@pytest.mark.parametrize(
    ("toleration", "field"),
    [
        ({"key": "gpu", "effect": "Sometimes"}, "effect"),
        ({"key": "gpu", "operator": "In"}, "operator"),
        ({"value": "yes"}, "operator"),
        ({"key": "gpu", "operator": "Exists", "value": "yes"}, "value"),
        ({"key": "gpu", "tolerationSeconds": 5}, "tolerationSeconds"),
    ],
)
def test_a_toleration_that_no_pod_could_have_is_refused(server, toleration, field):
    with refused(f"spec.tolerations[0].{field}"):
        server.create("ResourceFlavor", tolerations=[toleration])


def test_a_flavor_takes_what_a_pod_or_a_node_could_have(server):
    tolerations = [{"operator": "Exists"}, {"key": "gpu", "effect": "NoExecute", "tolerationSeconds": 5}]
    flavor = server.create("ResourceFlavor", tolerations=tolerations, nodeTaints=[{"key": "a", "effect": "NoSchedule"}])
    assert flavor["spec"]["tolerations"] == tolerations
    with refused("spec.nodeTaints[0].effect"):
        server.change(flavor, nodeTaints=[{"key": "a", "effect": "Never"}])


def test_a_topology_needs_node_labels_and_then_freezes_the_flavor(server):
    with refused("spec.nodeLabels"):
        server.create("ResourceFlavor", topologyName="racks")
    flavor = server.create("ResourceFlavor", nodeLabels={"pool": "a"})
    flavor = server.change(flavor, nodeLabels={"pool": "b"}, topologyName="racks")
    for name, value in {"topologyName": None, "nodeLabels": {"pool": "c"}, "tolerations": [{"key": "gpu"}]}.items():
        with refused(f"spec.{name}", "cannot change"):
            server.change(flavor, **{name: value})
    server.change(flavor, nodeTaints=[{"key": "spot", "effect": "NoSchedule"}])


def test_borrowing_needs_a_cohort(server):
    queue = server.create("ClusterQueue", cohortName="lab", resourceGroups=[group(borrowingLimit=2)])
    with refused("spec.resourceGroups", "set cohortName"):
        server.change(queue, cohortName=None)


@pytest.mark.parametrize("kind", ["ClusterQueue", "Cohort"])
def test_each_flavor_lists_every_covered_resource(server, kind):
    stored = server.create(kind, resourceGroups=[group("a", "b", resources=("cpu", "memory"))])
    with refused("spec.resourceGroups[0].flavors"):
        server.change(stored, resourceGroups=[group() | {"coveredResources": ["cpu", "memory"]}])


def test_a_quota_must_be_a_quantity(server):
    with refused("spec.resourceGroups[0].flavors[0].resources[0].nominalQuota"):
        server.create("ClusterQueue", resourceGroups=[group(nominalQuota="16GB")])


def test_preempting_to_borrow_needs_reclaiming(server):
    borrow = {"borrowWithinCohort": {"policy": "LowerPriority"}}
    queue = server.create("ClusterQueue", preemption=borrow | {"reclaimWithinCohort": "Any"})
    with refused("spec.preemption.borrowWithinCohort"):
        server.change(queue, preemption=borrow)


def test_a_preference_needs_a_search_that_never_stops_early(server):
    preference = {"preference": "PreemptionOverBorrowing"}
    queue = server.create("ClusterQueue", flavorFungibility=preference | {"whenCanBorrow": "TryNextFlavor"})
    with refused("spec.flavorFungibility.preference"):
        server.change(queue, flavorFungibility=preference)


def test_a_local_queue_keeps_its_cluster_queue(server):
    queue = server.change(server.create("LocalQueue", clusterQueue="a"), stopPolicy="Hold")
    with refused("spec.clusterQueue", "cannot change"):
        server.change(queue, clusterQueue="b")


def test_min_count_is_at_most_count(server):
    workload = server.create("Workload", podSets=[pod_set(minCount=2)])
    with refused("spec.podSets[0].minCount"):
        server.change(workload, podSets=[pod_set(minCount=3)])


def test_a_priority_class_needs_a_priority_and_its_own_group(server):
    with refused("spec.priority"):
        server.create("Workload", podSets=[pod_set()], priorityClassRef=URGENT)
    with refused("spec.priorityClassRef.kind"):
        server.create("Workload", podSets=[pod_set()], priority=1, priorityClassRef=URGENT | {"kind": "PriorityClass"})


def test_a_reservation_covers_every_pod_set(server):
    workload = server.create("Workload", podSets=[pod_set(), pod_set("workers")])
    with refused("status.admission.podSetAssignments"):
        server.set_status(workload, reserved())


def test_the_queue_can_change_only_while_no_quota_is_reserved(server):
    workload = server.set_status(server.create("Workload", podSets=[pod_set()], queueName="a"), reserved())
    with refused("spec.queueName"):
        server.change(workload, queueName="b")
    released = server.set_status(workload, {"conditions": [condition("QuotaReserved", "False")]})
    server.change(released, queueName="b")


def test_under_a_reservation_only_one_workload_priority_class_replaces_another(server):
    def holding_quota(reference):
        workload = server.create("Workload", podSets=[pod_set()], priority=1)
        return server.set_status(server.change(workload, priorityClassRef=reference), reserved())

    workload = server.change(holding_quota(URGENT), priority=9, priorityClassRef=URGENT | {"name": "top"})
    for reference in (None, POD_CLASS):
        with refused("spec.priorityClassRef"):
            server.change(workload, priorityClassRef=reference)
    workload = holding_quota(POD_CLASS)
    with refused("spec.priorityClassRef"):
        server.change(workload, priorityClassRef=POD_CLASS | {"name": "top"})


def test_the_time_limit_is_fixed_on_admission(server):
    workload = server.set_status(server.create("Workload", podSets=[pod_set()]), reserved())
    workload = server.set_status(server.change(workload, maximumExecutionTimeSeconds=60), reserved("Admitted"))
    with refused("spec.maximumExecutionTimeSeconds"):
        server.change(workload, maximumExecutionTimeSeconds=120)


def test_a_chosen_cluster_stays_and_ends_the_nominations(server):
    workload = server.set_status(server.create("Workload", podSets=[pod_set()]), {"clusterName": "east"})
    with refused("status.clusterName"):
        server.set_status(workload, {"clusterName": "west"})
    with refused("status.nominatedClusterNames"):
        server.set_status(workload, {"clusterName": "east", "nominatedClusterNames": ["west"]})
    server.set_status(workload, {"nominatedClusterNames": ["west"]})


def test_the_parts_of_a_topology_assignment_must_agree(server):
    def placed(levels=("host",), **changes):
        hosts = {"individual": {"roots": ["a", "b"]}}
        piece = {"domainCount": 2, "valuesPerLevel": [hosts], "podCounts": {"universal": 1}, **changes}
        return reserved(topologyAssignment={"levels": levels, "slices": [piece]})

    workload = server.set_status(server.create("Workload", podSets=[pod_set()]), placed())
    for below, status in {
        "": placed(levels=("rack", "host")),
        "[0].valuesPerLevel": placed(domainCount=3),
        "[0].valuesPerLevel[0]": placed(valuesPerLevel=[{}]),
        "[0].podCounts": placed(podCounts={"universal": 1, "individual": [1, 1]}),
        "[0].podCounts.individual": placed(podCounts={"individual": [2]}),
    }.items():
        with refused(f"status.admission.podSetAssignments[0].topologyAssignment.slices{below}"):
            server.set_status(workload, status)


def levels(*labels):
    return [{"nodeLabel": label} for label in labels]


def test_a_topologys_levels_are_distinct_end_with_the_host_and_stay(server):
    host = "kubernetes.io/hostname"
    server.create("Topology", levels=levels(*(f"level-{number}" for number in range(16))))
    topology = server.create("Topology", levels=levels("block", "rack", host))
    with refused("spec.levels", "only once"):
        server.create("Topology", levels=levels("rack", "block", "rack"))
    with refused("spec.levels", "last of the levels"):
        server.create("Topology", levels=levels(host, "rack"))
    with refused("spec.levels", "cannot change"):
        server.change(topology, levels=levels("rack", "block", host))
    server.change(topology)


def test_an_admission_check_keeps_its_controller_but_not_its_parameters(server):
    parameters = {"apiGroup": "kueue.x-k8s.io", "kind": "ProvisioningRequestConfig", "name": "gpus"}
    check = server.change(server.create("AdmissionCheck", controllerName="example.com/a"), parameters=parameters)
    with refused("spec.controllerName", "cannot change"):
        server.change(check, controllerName="example.com/b")
    with refused("spec.parameters.kind"):
        server.change(check, parameters=parameters | {"kind": "1st"})


def test_a_provisioning_config_gets_the_models_defaults_and_names_each_thing_once(server):
    config = server.create("ProvisioningRequestConfig", provisioningClassName="queued.example.com")
    assert config["spec"]["retryStrategy"] == {
        "backoffLimitCount": 3,
        "backoffBaseSeconds": 60,
        "backoffMaxSeconds": 1800,
    }
    config = server.change(config, retryStrategy={"backoffLimitCount": 0})
    assert from_json(config["spec"]["retryStrategy"], RetryStrategy) == RetryStrategy(backoff_limit_count=0)
    with refused("spec.managedResources[1]"):
        server.change(config, managedResources=["cpu", "cpu"])
    with refused("spec.podSetUpdates.nodeSelector[1]"):
        server.change(
            config, podSetUpdates={"nodeSelector": [{"key": "a", "valueFromProvisioningClassDetail": "b"}] * 2}
        )
