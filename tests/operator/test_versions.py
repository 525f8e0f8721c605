"""v1beta1 through a real API server and the real operator."""

import json
import socket
from urllib.parse import urlsplit

import pytest

from roadstead.api.kueue.crds import KUEUE_KINDS
from tests.api.objects import pod_set, reserved
from tests.support.api import Api, Refused, collection
from tests.support.cluster import run_to_completion
from tests.support.kubectl import Kubectl
from tests.support.operator import Operator
from tests.support.team import Team, holds, template
from tests.support.waiting import eventually

OLD, NEW = "kueue.x-k8s.io/v1beta1", "kueue.x-k8s.io/v1beta2"
KINDS = {kind.resource.kind: kind for kind in KUEUE_KINDS}
ELSEWHERE = {"service": {"namespace": "default", "name": "gone", "path": "/convert"}}
GATES = [{"name": "budget"}]
WORKLOAD_CLASS = "kueue.x-k8s.io/workloadpriorityclass"


def old(target):
    return target | {"apiVersion": OLD}


def new(target):
    return target | {"apiVersion": NEW}


def path(target):
    return f"{collection(target, target['metadata'].get('namespace'))}/{target['metadata']['name']}"


def old_list(api, kind, namespace=None):
    """From the API server's cache, which is the last thing to be ready."""
    return api.call("GET", collection(old({"kind": kind}), namespace) + "?resourceVersion=0")["items"]


def replace(api, target, edit, subresource=""):
    """Read, edit and replace the object as a v1beta1 client does."""
    while True:
        edit(latest := api.get(old(target)))
        try:
            return api.call("PUT", path(latest) + subresource, latest)
        except Refused as refusal:
            if refusal.status != 409:
                raise


def install(api, manifests):
    for manifest in manifests:
        created = api.create(manifest)
        eventually(lambda created=created: holds(api.get(created), "Established"))


@pytest.fixture(scope="module")
def plane(control_plane):
    with control_plane() as started:
        yield started


@pytest.fixture(scope="module")
def operator(plane):
    with Operator(plane.kubeconfig, {"apiVersion": "config.kueue.x-k8s.io/v1beta1"}) as running:
        yield running


@pytest.fixture(scope="module")
def api(plane, operator):
    return Api(plane.kubeconfig)


@pytest.fixture(scope="module")
def kubectl(plane, operator):
    return Kubectl(plane.programs, plane.kubeconfig)


@pytest.fixture
def team(api):
    return Team(api)


def test_a_client_that_speaks_only_v1beta1_sets_up_queues_and_sees_its_workload_admitted(api, team):
    team.create_global("ResourceFlavor", "plain", apiVersion=OLD)
    top = team.create_global("WorkloadPriorityClass", "top", apiVersion=OLD, value=7)["metadata"]["name"]
    cohort = team.create_global(
        "Cohort", "lab", apiVersion=OLD, spec={"resourceGroups": team.groups({"plain": {"cpu": 2}})}
    )
    spec = {"cohort": team.named("lab"), "namespaceSelector": {}, "resourceGroups": team.groups({"plain": {"cpu": 0}})}
    queue = team.create_global("ClusterQueue", "main", apiVersion=OLD, spec=spec)
    local = team.create("LocalQueue", "main", apiVersion=OLD, spec={"clusterQueue": team.named("main")})
    team.started(team.job("borrower", priority=top))

    assert api.get(new(queue))["spec"]["cohortName"] == cohort["metadata"]["name"]
    [workload] = eventually(
        lambda: [each for each in old_list(api, "Workload", team.namespace) if holds(each, "Admitted")]
    )
    assert (workload["spec"]["priorityClassName"], workload["spec"]["priorityClassSource"]) == (top, WORKLOAD_CLASS)
    status = team.until(local, lambda latest: latest.get("status", {}).get("admittedWorkloads"))["status"]
    assert status["flavorUsage"][0]["resources"] == [{"name": "cpu", "total": "1"}]
    assert status["flavors"] == [{"name": team.named("plain"), "resources": ["cpu"]}]


@pytest.mark.parametrize("flags", [[], ["--server-side"]], ids=["client-side", "server-side"])
def test_kubectl_apply_reads_back_what_it_wrote_and_removes_what_it_drops(api, kubectl, team, flags):
    def apply(kind, **spec):
        manifest = old({"kind": kind, "metadata": {"name": team.named("a")}, "spec": spec})
        kubectl("apply", *flags, "--filename=-", input=json.dumps(manifest))
        return api.get(manifest)

    spec = {"cohort": "lab", "admissionChecks": ["a"], "flavorFungibility": {"whenCanBorrow": "Borrow"}}
    first, again = apply("ClusterQueue", **spec), apply("ClusterQueue", **spec)
    assert (again["metadata"]["generation"], again["spec"]) == (1, first["spec"])
    assert (again["spec"]["admissionChecks"], again["spec"]["flavorFungibility"]["whenCanBorrow"]) == (["a"], "Borrow")
    assert api.get(new(again))["spec"]["admissionChecksStrategy"] == {"admissionChecks": [{"name": "a"}]}

    stored = api.get(new(apply("ClusterQueue")))
    assert not {"cohortName", "admissionChecksStrategy"} & stored["spec"].keys()
    assert "roadstead.dev/v1beta1-fields" not in stored["metadata"].get("annotations", {})
    assert apply("AdmissionCheck", controllerName="a", retryDelayMinutes=3)["spec"]["retryDelayMinutes"] == 3


def test_a_manifest_under_server_side_apply_can_move_to_v1beta2(api, kubectl, team):
    def apply(version, **spec):
        manifest = version({"kind": "ClusterQueue", "metadata": {"name": team.named("a")}, "spec": spec})
        kubectl("apply", "--server-side", "--filename=-", input=json.dumps(manifest))
        return api.get(old(manifest))["spec"]

    apply(old, cohort="lab", admissionChecks=["a"])
    apply(new, cohortName="lab", admissionChecksStrategy={"admissionChecks": [{"name": "a"}]})
    strategy = {"admissionChecks": [{"name": "b"}]}
    seen = apply(new, cohortName="other", admissionChecksStrategy=strategy)
    assert (seen["cohort"], seen["admissionChecksStrategy"], seen.get("admissionChecks")) == ("other", strategy, None)


def test_v1beta1_edits_of_spec_and_status_keep_what_only_v1beta2_has(api, kubectl, team):
    layers = {"required": "rack", "podsetSliceRequiredTopologyConstraints": [{"topology": "host", "size": 1}]}
    spec = {"podSets": [pod_set(topologyRequest=layers)], "preemptionGates": GATES, "active": False}
    workload = team.create("Workload", "a", spec=spec)
    gates = [{"name": "budget", "position": "Open", "lastTransitionTime": "2026-01-01T00:00:00Z"}]
    api.patch(workload, {"status": {"preemptionGates": gates}}, "status")

    assert replace(api, workload, lambda _: None)["metadata"]["generation"] == 1
    replace(api, workload, lambda seen: seen["spec"].update(priority=3))
    replace(api, workload, lambda seen: seen["status"].update(requeueState={"count": 1}), "/status")
    # A status update takes the stored object's annotations, so even a client that drops them loses nothing.
    replace(api, workload, lambda seen: seen["metadata"].pop("annotations"), "/status")
    applied = {"kind": "Workload", "metadata": {"name": "a", "namespace": team.namespace, "labels": {"a": "b"}}}
    kubectl("apply", "--server-side", "--filename=-", input=json.dumps(old(applied)))

    stored = api.get(workload)
    assert stored["spec"] == workload["spec"] | {"priority": 3}
    assert (stored["status"]["preemptionGates"], stored["status"]["requeueState"]) == (gates, {"count": 1})
    assert (stored["metadata"].get("annotations"), stored["metadata"]["labels"]) == (None, {"a": "b"})


def test_the_admission_hooks_see_v1beta1_requests(api, team):
    with pytest.raises(Refused, match="nominalQuota: cannot be negative"):
        team.create_global(
            "ClusterQueue", "a", apiVersion=OLD, spec={"resourceGroups": team.groups({"a": {"cpu": -1}})}
        )
    with pytest.raises(Refused, match="admissionMode: cannot be read"):
        team.create_global("ClusterQueue", "a", apiVersion=OLD, spec={"admissionScope": {"admissionMode": "Fair"}})
    with pytest.raises(Refused, match=r"spec\.nodeLabels: 'a b'"):
        team.create_global("ResourceFlavor", "a", apiVersion=OLD, spec={"nodeLabels": {"a b": "c"}})
    with pytest.raises(Refused, match="did you mean 'nodeName'"):
        team.create("Workload", "a", apiVersion=OLD, spec={"podSets": [pod_set(template=template(nodeNam="a"))]})
    workload = team.create("Workload", "a", apiVersion=OLD, spec={"podSets": [pod_set()]})
    with pytest.raises(Refused, match="reclaimablePods"):
        api.patch(workload, {"status": {"reclaimablePods": [{"name": "other", "count": 1}]}}, "status")


def test_the_crds_own_rules_hold_in_v1beta1s_words(api, team):
    groups = team.groups({"a": {"cpu": 1}})
    groups[0]["flavors"][0]["resources"][0]["borrowingLimit"] = 1
    with pytest.raises(Refused, match="set cohort or remove the limit"):
        team.create_global("ClusterQueue", "a", apiVersion=OLD, spec={"resourceGroups": groups})
    spec = {"podSets": [pod_set()], "priorityClassName": "a", "priorityClassSource": WORKLOAD_CLASS}
    with pytest.raises(Refused, match="priority must be set along with priorityClassName"):
        team.create("Workload", "a", apiVersion=OLD, spec=spec)

    workload = team.create("Workload", "a", apiVersion=OLD, spec=spec | {"priority": 1})
    api.patch(workload, {"status": reserved("Finished")}, "status")
    api.patch(workload, {"spec": {"priorityClassName": "b"}})
    for change in ({"priorityClassName": None}, {"priorityClassSource": "scheduling.k8s.io/priorityclass"}):
        with pytest.raises(Refused, match="can only go from one WorkloadPriorityClass to another"):
            api.patch(workload, {"spec": change})


def test_with_the_operator_down_only_v1beta1_suffers_and_it_is_back_once_that_is_ready(api, operator, team):
    manifest = {"apiVersion": OLD, "kind": "Workload", "metadata": {"name": "a"}, "spec": {"podSets": [pod_set()]}}
    path = f"/apis/{OLD}/namespaces/{team.namespace}/workloads/a?fieldManager=old"
    workload = api.call("PATCH", path, manifest, "application/apply-patch+yaml")
    operator.kill()
    with pytest.raises(Refused, match="conversion webhook"):
        api.get(workload)
    # Its managedFields name v1beta1, so the API server tries to convert it for this too.
    api.patch(new(workload), {"metadata": {"labels": {"while": "down"}}})
    assert [each["metadata"]["labels"] for each in api.list("Workload", team.namespace)] == [{"while": "down"}]

    operator.start()
    assert old_list(api, "Workload", team.namespace)
    assert api.get(workload)["metadata"]["labels"] == {"while": "down"}
    team.create("LocalQueue", "a", apiVersion=OLD)
    eventually(lambda: old_list(api, "Workload", team.namespace)[0]["metadata"].get("labels"))


def test_a_restart_changes_the_crds_only_if_the_port_is_taken_or_the_secret_is_spoilt(api, operator, team):
    def webhook_after_a_start():
        operator.start()
        assert api.get(queue) and old_list(api, "LocalQueue")
        return api.get(crd)["spec"]["conversion"]["webhook"]["clientConfig"]

    queue, crd = team.create("LocalQueue", "a", apiVersion=OLD), KINDS["LocalQueue"].manifest()
    first = api.get(crd)["spec"]["conversion"]["webhook"]["clientConfig"]
    operator.kill()
    assert webhook_after_a_start() == first

    operator.kill()
    with socket.create_server(("127.0.0.1", urlsplit(first["url"]).port)):
        moved = webhook_after_a_start()
    assert moved["url"] != first["url"] and moved["caBundle"] == first["caBundle"]

    operator.kill()
    secret = {"kind": "Secret", "metadata": {"name": "roadstead-webhook-ca", "namespace": "kube-system"}}
    api.patch(secret, {"data": {"ca.key": "AAAA"}})
    assert webhook_after_a_start()["caBundle"] != first["caBundle"]


def test_with_the_operator_down_garbage_and_namespaces_still_go(control_plane):
    with control_plane() as plane:
        api = Api(plane.kubeconfig)
        with Operator(plane.kubeconfig):
            team = Team(api)
            owner = team.create("ConfigMap", "owner")
            team.create("LocalQueue", "a", apiVersion=OLD)
            owned = new(team.create("Workload", "a", apiVersion=OLD, spec={"podSets": [pod_set()]}))
        reference = {"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": owner["metadata"]["uid"]}
        api.patch(owned, {"metadata": {"ownerReferences": [reference]}})
        run_to_completion(plane.start_controllers())

        api.delete(owner)
        eventually(lambda: not api.get(owned))
        namespace = {"kind": "Namespace", "metadata": {"name": team.namespace}}
        api.delete(namespace)
        eventually(lambda: not api.get(namespace))


def test_a_template_too_deep_to_read_does_not_spoil_the_lists(api, kubectl, team):
    workloads = collection({"kind": "Workload"}, team.namespace)
    body = json.dumps(new({"kind": "Workload", "metadata": {"name": "a"}, "spec": {"podSets": [{"template": "T"}]}}))
    # As a controller, whose writes skip the hooks.
    nested, unchecked = '{"a":' * 3000 + "1" + "}" * 3000, f"--raw={workloads}?fieldManager=roadstead-controller"
    kubectl("create", unchecked, "--filename=-", input=body.replace('"T"', nested))
    try:
        assert b'"priorityClassSource":""' in api.raw("GET", workloads.replace(NEW, OLD) + "?limit=10")
    finally:
        api.raw("DELETE", workloads)


def test_what_an_old_kueue_stored_is_taken_over(control_plane):
    with control_plane() as plane:
        api = Api(plane.kubeconfig)
        manifests = [kind.manifest(ELSEWHERE) for kind in KUEUE_KINDS]
        for spec in (each["spec"] for each in manifests):
            spec.update(versions=[spec["versions"][1] | {"storage": True}], conversion={"strategy": "None"})
        install(api, manifests)
        team = Team(api)
        team.create_global("ResourceFlavor", "plain", apiVersion=OLD)
        spec = {"cohort": "lab", "namespaceSelector": {}, "resourceGroups": team.groups({"plain": {"cpu": 1}})}
        queue = team.create_global("ClusterQueue", "main", apiVersion=OLD, spec=spec)
        team.create("LocalQueue", "main", apiVersion=OLD, spec={"clusterQueue": team.named("main")})
        spec = {"queueName": "main", "podSets": [pod_set(count=1)]}
        running, waiting = (team.create("Workload", name, apiVersion=OLD, spec=spec) for name in ("running", "waiting"))
        status = reserved("Admitted", count=1, flavors={"cpu": team.named("plain")}, resourceUsage={"cpu": "1"})
        status["admission"]["clusterQueue"] = team.named("main")
        api.patch(running, {"status": status}, "status")

        with Operator(plane.kubeconfig):
            assert api.get(new(queue))["spec"]["cohortName"] == "lab"
            team.waits(new(waiting), "cpu")
            api.delete(running)
            team.until(waiting, lambda latest: holds(latest, "Admitted"))


def test_behind_a_service_the_crds_are_kept_pointed_at_it_whenever_they_come(control_plane):
    with control_plane() as plane, socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
        free.close()
        api = Api(plane.kubeconfig)
        api.create({"kind": "Namespace", "metadata": {"name": "kueue-system"}})
        metadata = {"name": "kueue-webhook-service", "namespace": "kueue-system"}
        spec = {"type": "ExternalName", "externalName": "localhost", "ports": [{"port": port}]}
        api.create({"kind": "Service", "metadata": metadata, "spec": spec})
        install(api, [KINDS["LocalQueue"].manifest(ELSEWHERE)])
        team = Team(api)
        local = old(team.create("LocalQueue", "a"))

        def cluster_queue_is_taken():
            try:
                return team.create_global("ClusterQueue", "a", apiVersion=OLD, spec={"cohort": "lab"})
            except Refused:
                return None

        with Operator(plane.kubeconfig, {"webhook": {"host": "127.0.0.1", "port": port}}, local=False):
            assert len(old_list(api, "LocalQueue")) == 1
            late = KINDS["ClusterQueue"].manifest(ELSEWHERE)
            install(api, [late])
            queue = eventually(cluster_queue_is_taken)
            assert api.get(new(queue))["spec"]["cohortName"] == "lab"

            api.patch(late, {"spec": {"conversion": {"strategy": "None", "webhook": None}}})
            team.until(late, lambda latest: latest["spec"]["conversion"]["strategy"] == "Webhook")

        with Operator(plane.kubeconfig):  # A URL takes the Service's place.
            assert api.get(local) and api.get(queue)
