from roadstead.api.kueue.names import ADMISSION_GATED_BY_ANNOTATION, ELASTIC_JOB_ANNOTATION
from roadstead.api.kueue.validation_workload import validate_workload
from roadstead.api.kueue.workload import Workload
from roadstead.api.model import from_json
from tests.api.objects import check_state, condition, paths, pod_set, reserved, template

ELASTIC = {ELASTIC_JOB_ANNOTATION: "true"}
TEMPLATE = "spec.podSets[0].template"


def workload(*pod_sets, annotations=None, **status):
    metadata = {"name": "train", "annotations": annotations}
    return from_json({"metadata": metadata, "spec": {"podSets": pod_sets or [pod_set()]}, "status": status}, Workload)


def faults(new, old=None):
    return paths(validate_workload(new, old))


def reclaimed(count):
    return [{"name": "main", "count": count}]


def test_an_ordinary_life_is_valid_at_every_step():
    old = None
    for new in (
        workload(),
        workload(**reserved()),
        workload(**reserved("Admitted"), reclaimablePods=reclaimed(1)),
        workload(conditions=[condition("QuotaReserved", "False")]),
        workload(pod_set(count=5, requests={"cpu": "3"})),
    ):
        assert faults(new, old) == []
        old = new


def test_requests_must_be_amounts_and_cannot_be_of_pods():
    requests = {"cpu": "-1", "memory": "16GB", "pods": 1, "nvidia.com/gpu": 1}
    where = f"{TEMPLATE}.spec.containers[0].resources.requests"
    assert faults(workload(pod_set(requests=requests))) == [f"{where}[{name}]" for name in ("cpu", "memory", "pods")]


def test_every_place_for_resources_is_checked():
    negative = {"cpu": -1}
    spec = {"initContainers": [{"resources": {"limits": negative}}], "resources": {"requests": negative}}
    assert faults(workload(pod_set(template={"spec": spec | {"overhead": negative}}))) == [
        f"{TEMPLATE}.spec.initContainers[0].resources.limits[cpu]",
        f"{TEMPLATE}.spec.resources.requests[cpu]",
        f"{TEMPLATE}.spec.overhead[cpu]",
    ]


def test_a_template_that_cannot_be_read_names_the_field():
    assert faults(workload(pod_set(template={"spec": {"containers": "main"}}))) == [f"{TEMPLATE}.spec.containers"]


def test_a_templates_labels_and_annotations_are_checked():
    metadata = {"labels": {"team": "a b"}, "annotations": {"Example.com/note": "x" * 300_000}}
    assert faults(workload(pod_set(template={"metadata": metadata}))) == [
        f"{TEMPLATE}.metadata.labels[team]",
        f"{TEMPLATE}.metadata.annotations",
    ]


def test_one_pod_set_may_shrink_unless_the_job_is_elastic():
    assert faults(workload(pod_set(minCount=1), pod_set("b"))) == []
    assert faults(workload(pod_set(minCount=1), pod_set("b", minCount=1))) == ["spec.podSets[1].minCount"]
    assert faults(workload(pod_set(minCount=1), annotations=ELASTIC)) == ["spec.podSets[0].minCount"]


def test_a_slice_needs_both_a_size_and_a_level():
    size, level = {"podSetSliceSize": 2}, {"podSetSliceRequiredTopology": "rack"}
    assert faults(workload(pod_set(topologyRequest=size | level))) == []
    for half in (size, level):
        assert faults(workload(pod_set(topologyRequest=half))) == ["spec.podSets[0].topologyRequest.podSetSliceSize"]


def test_gates_are_well_formed_and_only_ever_removed():
    def gated(gates):
        return workload(annotations={ADMISSION_GATED_BY_ANNOTATION: gates})

    blamed = [f"metadata.annotations[{ADMISSION_GATED_BY_ANNOTATION}]"]
    both, one = gated("example.com/a, example.com/b"), gated("example.com/b")
    assert faults(both) == faults(one, both) == faults(workload(), one) == []
    assert faults(both, one) == faults(gated("budget")) == faults(gated("a.io/b,a.io/b")) == blamed


def test_a_reservation_needs_an_admission_that_fits_the_pod_sets():
    where = "status.admission.podSetAssignments[0]"
    assert faults(workload(conditions=[condition("QuotaReserved")])) == ["status.admission"]
    assert faults(workload(**reserved(name="other"))) == [f"{where}.name"]
    assert faults(workload(**reserved(resourceUsage={"cpu": "3", "gpu": 3}))) == [f"{where}.resourceUsage[gpu]"]


def test_reserved_pod_sets_can_only_shrink():
    def change_to(*pod_sets):
        return faults(workload(*pod_sets, **reserved()), workload(**reserved()))

    assert change_to(pod_set(count=1)) == []
    assert change_to(pod_set(count=3)) == ["spec.podSets[0].count"]
    assert change_to(pod_set(requests={"cpu": "2"})) == [TEMPLATE]
    assert change_to(pod_set(minCount=1)) == ["spec.podSets[0].minCount"]
    assert change_to(pod_set(), pod_set("more")) == ["spec.podSets"]


def test_a_go_client_that_rewrites_a_reserved_workload_changes_nothing():
    def pods(size, cpu, **container):
        env = [{"name": "A", "valueFrom": {"resourceFieldRef": {"resource": "limits.cpu"}}}]
        written = template(**{"resources": {"requests": {"cpu": cpu}}, "env": env} | container)
        written["spec"]["volumes"] = [{"name": "shm", "emptyDir": {"sizeLimit": size}}]
        return written

    typed = pods("1024Mi", 0.5, tty=False, workingDir="", args=[])
    env = [{"name": "A", "valueFrom": {"resourceFieldRef": {"resource": "limits.cpu", "divisor": "0"}}}]
    rewritten = pods("1Gi", "500m", env=env) | {"metadata": {"creationTimestamp": None}}
    old = workload(pod_set(template=typed), **reserved(resourceUsage={"cpu": "1000m"}))
    assert faults(workload(pod_set(template=rewritten), **reserved(resourceUsage={"cpu": "1"})), old) == []


def test_emptiness_that_means_something_counts_as_a_change():
    old = workload(pod_set(template=template()), **reserved())
    for spec in ({"nodeSelector": {"spot": ""}}, {"automountServiceAccountToken": False}):
        new = workload(pod_set(template={"spec": template()["spec"] | spec}), **reserved())
        assert faults(new, old) == [TEMPLATE]


def test_only_the_topology_of_an_admission_can_be_edited():
    old = workload(**reserved(delayedTopologyRequest="Pending"))
    assert faults(workload(**reserved(delayedTopologyRequest="Ready")), old) == []
    assert faults(workload(**reserved(flavors={"cpu": "spot"})), old) == ["status.admission"]


def test_reclaimed_pods_exist_and_are_not_taken_back():
    old = workload(**reserved(), reclaimablePods=reclaimed(1))
    assert faults(workload(**reserved(), reclaimablePods=reclaimed(2)), old) == []
    assert faults(workload(**reserved(), reclaimablePods=reclaimed(3)), old) == ["status.reclaimablePods[0].count"]
    assert faults(workload(**reserved()), old) == ["status.reclaimablePods"]
    assert faults(workload(pod_set("other"), reclaimablePods=reclaimed(1))) == ["status.reclaimablePods[0].name"]


def test_an_elastic_job_shrinks_first_and_corrects_its_reclaimed_pods_after():
    def sized(count, done, annotations=ELASTIC):
        return workload(pod_set(count=count), annotations=annotations, **reserved(), reclaimablePods=reclaimed(done))

    assert faults(sized(1, 2), sized(2, 2)) == faults(sized(1, 0), sized(1, 2)) == []
    assert faults(sized(1, 2, None), sized(2, 2, None)) == ["status.reclaimablePods[0].count"]


def test_a_checks_updates_are_valid_and_fixed_once_it_is_ready():
    def checked(state, zone, name="main"):
        return workload(admissionChecks=[check_state(state, {"name": name, "nodeSelector": {"zone": zone}})])

    where = "status.admissionChecks[0].podSetUpdates"
    assert faults(checked("Ready", "b"), checked("Pending", "a")) == []
    assert faults(checked("Ready", "b"), checked("Ready", "a")) == [where]
    assert faults(checked("Ready", "a b", "other")) == [f"{where}[0].name", f"{where}[0].nodeSelector[zone]"]


def test_the_chosen_cluster_was_nominated():
    old = workload(nominatedClusterNames=["east"])
    assert faults(workload(clusterName="east"), old) == []
    assert faults(workload(clusterName="west"), old) == ["status.clusterName"]
