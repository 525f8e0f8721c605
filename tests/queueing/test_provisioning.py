import pytest

from tests.queueing.autoscaler import REQUEST, Autoscaler
from tests.queueing.checking import active_check, check_of, evictions, say, states, strategy
from tests.support.api import Api
from tests.support.team import K, Team, condition, holds, says, template
from tests.support.waiting import eventually

CLASS = "best-effort-atomic-scale-up.autoscaling.x-k8s.io"
CONSUME = "autoscaling.x-k8s.io/consume-provisioning-request"
REJECTED = "True", "DeactivatedDueToAdmissionCheck"


@pytest.fixture
def team(plane, operator):
    return Team(Api(plane.kubeconfig))


@pytest.fixture
def autoscaler(team):
    autoscaler = Autoscaler(team)
    autoscaler.install()
    return autoscaler


def configure(team, **config):
    return team.create_global("ProvisioningRequestConfig", "nodes", spec={"provisioningClassName": CLASS} | config)


def create_check(team):
    parameters = {"apiGroup": "kueue.x-k8s.io", "kind": "ProvisioningRequestConfig", "name": team.named("nodes")}
    spec = {"controllerName": f"{K}provisioning-request", "parameters": parameters}
    return team.create_global("AdmissionCheck", "nodes", spec=spec)


def provisioned_queue(team, *others, **config):
    """Returns the name of its check."""
    configure(team, **config)
    create_check(team)
    team.queue(admissionChecksStrategy=strategy(team.named("nodes"), *others))
    return team.named("nodes")


def test_nothing_is_watched_until_there_is_a_check_and_the_last_one_is_cleared_up_after(plane, proxy, operator, team):
    api, autoscaler = team.api, Autoscaler(team)
    autoscaler.install()
    for each in api.list("ClusterQueue") + api.list("AdmissionCheck"):
        api.delete(each)
    queue = team.queue()
    eventually(lambda: not (api.list("AdmissionCheck") or api.list("PodTemplate")))
    operator.kill()
    before = len(proxy.requests())
    operator.start()
    team.admitted(team.workload("plain"))
    watched = [f"{each.path} {each.query}" for each in proxy.requests()[before:] if each.method == "WATCH"]
    assert watched and not [each for each in watched if "provisioning" in each or "podtemplates" in each]

    configure(team)
    check = create_check(team)
    api.patch(queue, {"spec": {"admissionChecksStrategy": strategy(team.named("nodes"))}})
    team.until(queue, lambda latest: condition(latest, "Active")["observedGeneration"] == 2)
    team.workload("big")
    autoscaler.request(f"big-{team.named('nodes')}-1")
    with proxy.answer(503, "DELETE", "/provisioningrequests/"):
        api.delete(check)
        api.patch(queue, {"spec": {"admissionChecksStrategy": None}})
        team.gone(check)
    autoscaler.cleared()


def test_a_check_is_active_while_its_config_and_the_crd_are_there(team, autoscaler):
    check = create_check(team)
    stored = team.until(check, lambda latest: says(latest, "Active") == ("False", "BadParametersRef"))
    assert f"{team.named('nodes')} does not exist" in condition(stored, "Active")["message"]
    configure(team)
    team.until(check, lambda latest: holds(latest, "Active"))
    team.queue(admissionChecksStrategy=strategy(team.named("nodes")))
    workload = team.workload("patient")
    name = f"patient-{team.named('nodes')}-1"
    autoscaler.request(name)

    crd = autoscaler.install()
    team.api.delete(crd)
    team.gone(crd)
    team.until(check, lambda latest: says(latest, "Active") == ("False", "NotServed"))
    team.until(workload, lambda latest: "not active" in check_of(latest, team.named("nodes"))["message"])
    autoscaler.install()
    autoscaler.answer(autoscaler.request(name), "Provisioned")
    team.admitted(workload)


def test_a_job_gets_its_nodes_starts_on_them_and_gives_them_up(team, autoscaler):
    toleration = {"key": "spot", "operator": "Exists", "effect": "NoSchedule"}
    team.flavor(nodeLabels={"sort": "spot"}, tolerations=[toleration])
    selectors = [{"key": key, "valueFromProvisioningClassDetail": key.title()} for key in ("batch", "absent")]
    check = provisioned_queue(team, parameters={"ttl": "60", "zone": "a"}, podSetUpdates={"nodeSelector": selectors})
    pod = template(resources={"limits": {"cpu": "1"}})
    job = team.job("train", parallelism=3, completions=3, pod=pod, annotations={f"provreq.{K}ttl": "600"})
    workload = team.workload_of(job)
    name = f"{workload['metadata']['name']}-{check}-1"
    request = autoscaler.request(name)
    assert request["metadata"]["ownerReferences"][0]["uid"] == workload["metadata"]["uid"]
    assert request["spec"] == {
        "provisioningClassName": CLASS,
        "parameters": {"ttl": "600", "zone": "a"},
        "podSets": [{"podTemplateRef": {"name": f"ppt-{name}-main"}, "count": 3}],
    }
    asked = autoscaler.templates()[f"ppt-{name}-main"]["template"]["spec"]
    assert (asked["nodeSelector"], asked["tolerations"]) == ({"sort": "spot"}, [toleration])
    assert asked["containers"][0]["resources"]["requests"] == {"cpu": "1"}

    autoscaler.answer(request, "Provisioned", "in ten minutes", value=False)
    assert not holds(team.until(workload, lambda it: check_of(it, check)["message"] == "in ten minutes"), "Admitted")
    autoscaler.answer(request, "Provisioned", details={"Batch": "b7"})
    started = team.started(job)["spec"]["template"]
    assert started["spec"]["nodeSelector"] == {"sort": "spot", "batch": "b7"}
    assert started["metadata"]["annotations"][CONSUME] == name
    assert started["metadata"]["annotations"]["autoscaling.x-k8s.io/provisioning-class-name"] == CLASS

    team.complete(job)
    autoscaler.cleared()


def test_only_pod_sets_with_managed_resources_are_asked_for_and_all_merged_ones_consume(team, autoscaler):
    check = provisioned_queue(team, managedResources=["cpu"], podSetMergePolicy="IdenticalPodTemplates")
    free = template(resources={"requests": {}})
    assert check_of(team.admitted(team.workload("free", pod=free)), check)["state"] == "Ready"

    pods = {"a": template(), "b": template(), "c": free}
    sets = [{"name": name, "count": 2, "template": pod} for name, pod in pods.items()]
    workload = team.workload("mixed", podSets=sets)
    request = autoscaler.request(f"mixed-{check}-1")
    assert [each["count"] for each in request["spec"]["podSets"]] == [4] and len(autoscaler.requests()) == 1
    autoscaler.answer(request, "Provisioned")
    assert [each["name"] for each in check_of(team.admitted(workload), check)["podSetUpdates"]] == ["a", "b"]


def test_failures_are_retried_with_new_requests_and_then_rejected(team, autoscaler):
    check = provisioned_queue(team, retryStrategy={"backoffLimitCount": 2, "backoffBaseSeconds": 1})
    workload = team.workload_of(team.job("unlucky"))
    for attempt, answer in enumerate(("Failed", "BookingExpired", "Failed"), 1):
        request = autoscaler.request(f"{workload['metadata']['name']}-{check}-{attempt}")
        assert check_of(team.api.get(workload), check).get("requeueAfterSeconds") == (attempt - 1 or None)
        autoscaler.answer(request, answer, "out of stock")
        team.gone(request)
    stored = team.until(workload, lambda latest: says(latest, "Evicted") == REJECTED)
    assert "out of stock" in condition(stored, "Evicted")["message"]
    assert evictions(stored) == {("AdmissionCheck", ""): 2, ("Deactivated", "AdmissionCheck"): 1}
    autoscaler.cleared()


def test_once_admitted_only_revoked_capacity_matters(team, autoscaler):
    check = provisioned_queue(team)
    workload = team.workload("running")
    request = autoscaler.answer(autoscaler.request(f"running-{check}-1"), "Provisioned")
    team.admitted(workload)
    autoscaler.answer(request, "BookingExpired")
    config = {"kind": "ProvisioningRequestConfig", "metadata": {"name": check}}
    team.api.patch(config, {"spec": {"parameters": {"new": "1"}}})
    team.workload("later")
    autoscaler.request(f"later-{check}-1", lambda latest: "parameters" in latest["spec"])

    autoscaler.answer(request, "CapacityRevoked", "reclaimed")
    stored = team.until(workload, lambda latest: says(latest, "Evicted") == REJECTED)
    assert evictions(stored) == {("Deactivated", "AdmissionCheck"): 1}
    team.gone(request)


def test_a_request_that_is_still_open_follows_its_config(team, autoscaler):
    check = provisioned_queue(team)
    team.workload("open")
    autoscaler.request(f"open-{check}-1")
    config = {"kind": "ProvisioningRequestConfig", "metadata": {"name": check}}
    team.api.patch(config, {"spec": {"provisioningClassName": "other"}})
    autoscaler.request(f"open-{check}-1", lambda latest: latest["spec"]["provisioningClassName"] == "other")


def test_nodes_that_were_provided_for_an_earlier_reservation_do_not_count(team, autoscaler, proxy, operator):
    budget = active_check(team, "budget")
    check = provisioned_queue(team, budget)
    workload = team.workload_of(team.job("twice"))
    name = f"{workload['metadata']['name']}-{check}-1"
    first = autoscaler.answer(autoscaler.request(name), "Provisioned")
    team.until(workload, lambda latest: states(latest)[check] == "Ready")
    with proxy.answer(503, "DELETE", f"/{team.namespace}/"):
        say(team, workload, budget, "Retry")
        team.until(workload, lambda latest: evictions(latest) and holds(latest, "QuotaReserved"))
        operator.kill()
    operator.start()
    autoscaler.request(name, lambda latest: latest["metadata"]["uid"] != first["metadata"]["uid"])
    assert states(team.api.get(workload))[check] == "Pending"


def test_what_stands_in_the_way_of_a_request_is_named(team, autoscaler):
    check = provisioned_queue(team)
    pods = [{"podTemplateRef": {"name": "theirs"}, "count": 1}]
    spec = {"provisioningClassName": CLASS, "podSets": pods}
    theirs = team.create("ProvisioningRequest", f"taken-{check}-1", apiVersion=REQUEST["apiVersion"], spec=spec)
    taken = team.workload("taken")
    wordy = team.workload("wordy", annotations={f"provreq.{K}note": "x" * 300})
    team.until(taken, lambda latest: "another has that name" in check_of(latest, check).get("message", ""))
    team.until(wordy, lambda latest: "spec.parameters.note" in check_of(latest, check).get("message", ""))
    assert "255" in team.told(wordy, "FailedCreate")

    team.api.patch(wordy, {"metadata": {"annotations": None}})
    team.until(wordy, lambda latest: check_of(latest, check)["message"] == "")
    assert team.api.get(theirs)["metadata"]["uid"] == theirs["metadata"]["uid"]


def test_details_that_are_no_label_values_reject_the_workload(team, autoscaler):
    selectors = [{"key": "batch", "valueFromProvisioningClassDetail": "Batch"}]
    check = provisioned_queue(team, podSetUpdates={"nodeSelector": selectors})
    workload = team.workload("odd")
    autoscaler.answer(autoscaler.request(f"odd-{check}-1"), "Provisioned", details={"Batch": "not a label"})
    assert says(team.waits(workload, "nodeSelector"), "Evicted") == REJECTED


def test_pods_are_placed_by_topology_only_once_their_nodes_exist(team, autoscaler):
    host = "kubernetes.io/hostname"
    team.create_global("Topology", "hosts", spec={"levels": [{"nodeLabel": host}]})
    team.flavor(nodeLabels={"pool": team.namespace}, topologyName=team.named("hosts"))
    check = provisioned_queue(team)
    workload = team.workload("placed")
    autoscaler.answer(autoscaler.request(f"placed-{check}-1"), "Provisioned")
    team.told(workload, "SecondPassFailed")
    assert not holds(team.api.get(workload), "Admitted")

    metadata = {"name": team.named("new"), "labels": {"pool": team.namespace, host: team.named("new")}}
    status = {"allocatable": {"cpu": "4", "pods": "10"}, "conditions": [{"type": "Ready", "status": "True"}]}
    node = team.api.create({"kind": "Node", "metadata": metadata, "status": status})
    team.api.patch(node, {"spec": {"taints": None}})
    (given,) = team.admitted(workload)["status"]["admission"]["podSetAssignments"]
    assert given["delayedTopologyRequest"] == "Ready" and given["topologyAssignment"]
