"""Kubernetes' own Job controller makes and deletes the pods here. There are no nodes, so they never run."""

import pytest

from tests.support.api import Api, Refused
from tests.support.cluster import start_controllers_without_nodes
from tests.support.history import History
from tests.support.team import K, Team, holds, says, set_condition, template
from tests.support.waiting import eventually

ELASTIC, GATE = {f"{K}elastic-job": "true"}, {"name": f"{K}elastic-job"}
SLOW = "example.com/slow"


@pytest.fixture(scope="module")
def plane(control_plane):
    with control_plane(disable_admission=["ServiceAccount"]) as started:
        start_controllers_without_nodes(started)
        yield started


@pytest.fixture
def team(plane, operator):
    return ElasticTeam(Api(plane.kubeconfig))


class ElasticTeam(Team):
    def elastic(self, size, **fields):
        fields = {"completions": 100} | fields
        job = self.started(self.job("elastic", parallelism=size, annotations=ELASTIC, **fields))
        self.has_pods(through=size)
        return job, self.workload_of(job)

    def resize(self, job, size):
        self.api.patch(job, {"spec": {"parallelism": size}})

    def pods(self):
        pods = self.api.list("Pod", self.namespace, labelSelector="job-name=elastic")
        return [each for each in pods if each["status"]["phase"] not in ("Succeeded", "Failed")]

    def has_pods(self, through, gated=0):
        def check():
            pods = self.pods()
            held = sum(GATE in each["spec"].get("schedulingGates", ()) for each in pods)
            assert (len(pods) - held, held) == (through, gated)
            return [pods]

        return eventually(check)[0]

    def successor(self, job, workload):
        def find():
            key = f"{self.namespace}/{workload['metadata']['name']}"
            slices = self.workloads_of(job)
            return [w for w in slices if w["metadata"]["annotations"].get(f"{K}workload-slice-replacement-for") == key]

        (found,) = eventually(find)
        return found

    def uses(self, cpus):
        queue = {"kind": "ClusterQueue", "metadata": {"name": self.named("main")}}
        totals = lambda latest: [f["resources"][0]["total"] for f in latest["status"]["flavorsReservation"]]  # noqa: E731
        self.until(queue, lambda latest: sum(map(int, totals(latest))) == cpus)


def count(workload):
    return workload["spec"]["podSets"][0]["count"]


def test_it_grows_by_a_new_slice_and_shrinks_in_place_without_ever_stopping(plane, team):
    team.queue(cpu=4)
    job, first = team.elastic(2, labels={f"{K}max-exec-time-seconds": "600"})
    team.api.patch(first, {"status": {"accumulatedPastExecutionTimeSeconds": 100}}, "status")
    history = History(plane.kubeconfig, "Job", team.namespace)
    team.resize(job, 4)
    team.has_pods(through=4)
    second = team.successor(job, first)
    first = team.until(first, lambda latest: "finalizers" not in latest["metadata"])
    assert says(first, "Finished") == ("True", "WorkloadSliceReplaced")
    assert second["metadata"]["annotations"][f"{K}workload-slice-name"] == first["metadata"]["name"]
    assert second["status"]["accumulatedPastExecutionTimeSeconds"] >= 100
    team.uses(4)

    team.resize(job, 1)
    team.until(second, lambda latest: count(latest) == 1)
    team.uses(1)
    team.resize(job, 3)
    team.has_pods(through=3)
    assert count(team.successor(job, second)) == 3
    assert not any(each["spec"]["suspend"] for _, each in history.until_now())


def test_extra_pods_stay_gated_while_the_next_slice_waits_and_follows_the_job(team):
    team.queue(cpu=3)
    job, first = team.elastic(2)
    team.resize(job, 5)
    waiting = team.waits(team.successor(job, first), "can never have more than 3")
    team.has_pods(through=2, gated=3)
    team.resize(job, 4)
    team.until(waiting, lambda latest: count(latest) == 4)

    for pod in team.has_pods(through=2, gated=2):
        if "schedulingGates" not in pod["spec"]:
            team.api.edit_status(pod, lambda status: set_condition(status, "Ready", True, "Ready"))
    team.until(first, lambda latest: holds(latest, "PodsReady"))
    team.resize(job, 2)
    team.gone(waiting)
    team.has_pods(through=2)
    assert team.workload_of(job)["metadata"]["uid"] == first["metadata"]["uid"]


def test_quota_is_kept_for_pods_that_are_slow_to_go(team):
    team.queue(cpu=3)
    pod = template()
    pod["metadata"]["finalizers"] = [SLOW]
    job, first = team.elastic(3, pod=pod)
    team.resize(job, 1)
    eventually(lambda: sum("deletionTimestamp" in each["metadata"] for each in team.pods()) == 2)
    waiting = team.waits(team.workload("next", cpu=2), "insufficient unused quota")
    assert count(team.api.get(first)) == 3
    for each in team.pods():
        team.api.patch(each, {"metadata": {"finalizers": None}})
    team.admitted(waiting)


def test_it_grows_only_in_the_flavor_that_it_has_even_from_nothing(team):
    team.flavor("a", nodeLabels={"zone": "a"})
    team.flavor("b", nodeLabels={"zone": "b"})
    team.queue(quotas={"a": {"cpu": 2}, "b": {"cpu": 9}})
    job, first = team.elastic(0)
    team.resize(job, 2)
    assert [each["spec"]["nodeSelector"] for each in team.has_pods(through=2)] == [{"zone": "a"}] * 2
    team.resize(job, 3)
    team.waits(team.successor(job, team.successor(job, first)), "can never have more than 2")
    team.has_pods(through=2, gated=1)


def test_finished_pods_give_back_quota_and_growth_asks_for_it_again(team):
    team.queue(cpu=4)
    job, first = team.elastic(3, completions=3, completionMode="Indexed")
    team.api.patch(team.pods()[0], {"status": {"phase": "Succeeded"}}, "status")
    team.uses(2)
    blocker = team.admitted(team.workload("blocker", cpu=2))
    team.api.patch(job, {"spec": {"parallelism": 4, "completions": 4}})
    team.waits(team.successor(job, first), "insufficient unused quota")
    team.has_pods(through=2, gated=1)
    team.finish(blocker)
    team.has_pods(through=3)
    team.uses(3)


def test_growth_preempts_others_and_passes_the_checks_again(team):
    api = team.api
    check = team.create_global("AdmissionCheck", "audit", spec={"controllerName": "example.com/audit"})
    api.edit_status(check, lambda status: set_condition(status, "Active", True, "Active"))
    checks = {"admissionChecks": [{"name": team.named("audit")}]}
    team.queue(cpu=3, admissionChecksStrategy=checks, preemption={"withinClusterQueue": "LowerPriority"})

    def reserved(workload):
        return team.until(workload, lambda latest: holds(latest, "QuotaReserved"))

    def approve(workload, ticket):
        verdict = {"state": "Ready", "podSetUpdates": [{"name": "main", "annotations": {"ticket": ticket}}]}
        api.edit_status(reserved(workload), lambda status: status["admissionChecks"][0].update(verdict))

    low = reserved(team.workload("low", cpu=2, priority=-1))
    job = team.job("elastic", completions=9, annotations=ELASTIC)
    approve(first := team.workload_of(job), "first")
    team.has_pods(through=1)
    team.resize(job, 2)
    second = reserved(team.successor(job, first))
    assert holds(api.get(low), "Preempted")
    reserved(team.workload("last-cpu", priority=-1))  # The two slices together are charged only for the larger.
    team.has_pods(through=1, gated=1)
    approve(second, "second")
    assert {each["metadata"]["annotations"]["ticket"] for each in team.has_pods(through=2)} == {"first", "second"}


def test_evicted_in_mid_scale_it_waits_again_as_one_workload_of_its_new_size(team):
    team.queue(cpu=4, preemption={"withinClusterQueue": "LowerPriority"})
    job, first = team.elastic(2)
    team.resize(job, 5)
    waiting = team.waits(team.successor(job, first))
    high = team.admitted(team.workload("high", cpu=4, priority=10))
    team.gone(waiting)
    team.has_pods(through=0)
    team.until(first, lambda latest: count(latest) == 5)
    assert team.api.get(job)["spec"]["template"]["spec"]["schedulingGates"] == [GATE]

    team.resize(job, 3)
    team.finish(high)
    team.has_pods(through=3)
    team.uses(3)


@pytest.mark.parametrize("write", [b"workload-slice-replacement-for", b"WorkloadSliceReplaced", b"schedulingGates"])
def test_killed_in_mid_scale_it_goes_on_from_what_is_stored(team, proxy, operator, write):
    team.queue(cpu=3)
    job, first = team.elastic(2)
    with proxy.hold(path=f"/{team.namespace}/(workloads|pods)", when=lambda r: write in r.body) as held:
        team.resize(job, 3)
        eventually(lambda: held.hits)
        operator.kill()
    operator.start()
    team.has_pods(through=3)
    second = team.successor(job, first)
    assert [w["metadata"]["name"] for w in team.workloads_of(job) if not holds(w, "Finished")] == [
        second["metadata"]["name"]
    ]
    team.uses(3)


def test_a_pod_whose_way_through_the_gate_is_in_doubt_keeps_its_place(team, proxy):
    team.queue(cpu=1)
    with proxy.hold(method="PATCH", path=f"/{team.namespace}/pods/") as held:
        team.job("elastic", annotations=ELASTIC)
        eventually(lambda: held.hits)
        (pod,) = team.pods()
        labels = {key: value for key, value in pod["metadata"]["labels"].items() if "controller-uid" not in key}
        twin = team.create(
            "Pod", "a-first", labels=labels, annotations=pod["metadata"]["annotations"], spec=pod["spec"]
        )
        team.workload_of(team.job("later"))
    team.has_pods(through=1, gated=1)
    assert GATE in team.api.get(twin)["spec"]["schedulingGates"]


def test_the_pods_of_a_job_that_kueue_started_are_found_too(team):
    team.queue(cpu=1)
    job = team.job("elastic", parallelism=2, completions=9, annotations=ELASTIC)
    team.api.patch(team.waits(team.workload_of(job)), {"metadata": {"labels": {"roadstead.dev/elastic": None}}})
    team.resize(job, 1)
    (pod,) = team.has_pods(through=1)
    assert "roadstead.dev/elastic" not in pod["metadata"]["labels"]


def test_what_an_elastic_job_cannot_be_is_refused(team):
    with pytest.raises(Refused, match=r"podset-required-topology\]: an elastic job cannot be placed by topology"):
        team.job("bad", annotations=ELASTIC, pod=template(annotations={f"{K}podset-required-topology": "rack"}))
    with pytest.raises(Refused, match="cannot be combined with partial admission"):
        team.job("bad", parallelism=2, annotations=ELASTIC | {f"{K}job-min-parallelism": "1"})
    job = team.job("born", annotations=ELASTIC)
    assert job["spec"]["template"]["spec"]["schedulingGates"] == [GATE]
    with pytest.raises(Refused, match=r"elastic-job\]: can be set only when the job is created"):
        team.api.patch(job, {"metadata": {"annotations": {f"{K}elastic-job": None}}})
