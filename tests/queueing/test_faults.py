"""The operator is killed, or its writes are lost, held and refused. Quota must be right throughout."""

import json
import random
from contextlib import contextmanager

import pytest

from tests.kinds.lab import Submitting, replica
from tests.support.api import Api, Refused
from tests.support.history import History
from tests.support.team import Team, holds, says
from tests.support.waiting import eventually


@pytest.fixture
def team(plane, operator):
    return Team(Api(plane.kubeconfig))


def admissions_in(team):
    return {"method": "PATCH", "path": f"/{team.namespace}/workloads/", "when": lambda r: b'"admission":{' in r.body}


@contextmanager
def never_above(plane, team, cpus):
    """Every version of the team's Workloads that is ever stored is looked at."""
    history = History(plane.kubeconfig, "Workload", team.namespace)
    present = [("ADDED", each) for each in team.api.list("Workload", team.namespace)]
    yield history
    held = {}
    for type, workload in present + history.until_now():
        admission = workload.get("status", {}).get("admission")
        counts = admission and type != "DELETED" and not holds(workload, "Finished")
        held[workload["metadata"]["uid"]] = (
            int(admission["podSetAssignments"][0]["resourceUsage"]["cpu"]) if counts else 0
        )
        assert sum(held.values()) <= cpus


@pytest.mark.parametrize("fault", ["hold", "hold_answer"])
def test_killed_in_the_middle_of_admitting_it_neither_over_admits_nor_loses_nor_doubles(
    plane, proxy, operator, team, fault
):
    api, quota = team.api, 20
    queue = team.queue(cpu=quota, stopPolicy="Hold")
    sizes = random.Random(7).choices([1, 2, 3], k=30)
    with never_above(plane, team, quota) as history:
        jobs = [team.job(f"job-{number}", size) for number, size in enumerate(sizes)]
        eventually(lambda: len(api.list("Workload", team.namespace)) == len(jobs))

        # Some admissions are stored and known, while others are on their way.
        match = admissions_in(team)
        caught = getattr(proxy, fault)(
            **match | {"when": lambda r: match["when"](r) and int(r.path.split("-")[-2]) % 2}
        )
        api.patch(queue, {"spec": {"stopPolicy": "None"}})
        eventually(lambda: len(caught.hits) >= 2)
        operator.kill()
        caught.release()
        operator.start()

        unfinished = {job["metadata"]["name"] for job in jobs}
        while unfinished:
            running = eventually(
                lambda: [
                    j
                    for j in api.list("Job", team.namespace)
                    if j["metadata"]["name"] in unfinished and not j["spec"]["suspend"]
                ]
            )
            for job in running:
                assert holds(team.workload_of(job), "Admitted")
                team.complete(job)
                unfinished.remove(job["metadata"]["name"])
        eventually(lambda: not any("finalizers" in each["metadata"] for each in api.list("Workload", team.namespace)))

        versions = [workload for _, workload in history.until_now()]
        assert len({each["metadata"]["uid"] for each in versions}) == len(jobs)
        assert not any(holds(each, "Evicted") for each in versions)


def test_a_restart_changes_nothing_that_was_settled(proxy, operator, team):
    queue = team.queue(cpu=2)
    team.started(team.job("running", 2))
    team.waits(team.workload_of(team.job("waiting")))
    team.until(queue, lambda latest: latest["status"]["pendingWorkloads"] == 1)
    team.until(team.local_queue(), lambda latest: latest["status"]["pendingWorkloads"] == 1)
    assert operator.stop() == 0
    before = len(proxy.requests("PATCH", team.namespace))
    operator.start()
    other = Team(team.api)  # Its message is written last of all, so anything due for `team` would have been.
    other.waits(other.workload("marker"))
    assert len(proxy.requests("PATCH", team.namespace)) == before


def test_an_admission_whose_answer_is_lost_keeps_its_quota(plane, proxy, team):
    team.queue(cpu=1)
    with never_above(plane, team, 1):
        # The write lands, the watch is late, and the next try is refused outright: none of that may free the quota.
        with proxy.answer(503, **admissions_in(team)) as held:
            first = team.workload("first", priority=1)
            eventually(lambda: held.hits)
            second = team.waits(team.workload("second"), "insufficient unused quota")
            paused = proxy.pause_watches("/workloads")
            lost = proxy.lose_answer(**admissions_in(team), times=1)
            refused = proxy.answer(403, **admissions_in(team) | {"path": f"/{team.namespace}/workloads/first/"})
        eventually(lambda: lost.hits and len(refused.hits) >= 3)
        paused.release()
        refused.release()
        team.admitted(first)
        assert not holds(team.api.get(second), "Admitted")


def test_an_admission_that_is_refused_gives_way_says_why_and_is_tried_again(proxy, team):
    team.queue(cpu=2)
    with proxy.answer(403, **admissions_in(team) | {"path": f"/{team.namespace}/workloads/cursed/"}):
        cursed = team.waits(team.workload("cursed", 2), "The API server refused to store its admission")
        other = team.admitted(team.workload("other"))
    team.finish(other)
    team.admitted(cursed)


def test_quota_is_not_reused_before_its_release_is_stored(plane, proxy, team):
    team.queue(cpu=1)
    first = team.started(team.job("first"))
    second = team.job("second")
    team.waits(team.workload_of(second))
    with never_above(plane, team, 1):
        with proxy.answer(500, "PATCH", f"/{team.namespace}/workloads/job-first") as failing:
            team.complete(first)
            eventually(lambda: len(failing.hits) >= 3)
        team.started(second)


def test_a_job_does_not_start_before_its_admission_is_stored(proxy, team):
    team.queue()
    with proxy.answer(503, **admissions_in(team)) as failing:
        job = team.job("eager")
        eventually(lambda: len(failing.hits) >= 3)
        assert team.api.get(job)["spec"]["suspend"]
    team.started(job)


def test_a_job_whose_workload_is_refused_says_why(proxy, team):
    with proxy.answer(403, "POST", f"/{team.namespace}/workloads$"):
        job = team.job("blocked")
        assert "refused a write to Workload" in team.told(job, "WriteRefused")
    team.workload_of(job)


def test_with_the_operator_down_only_queued_jobs_are_refused(operator, team):
    team.queue()
    job = team.started(team.job("running"))
    operator.kill()
    try:
        team.job("unqueued", queue=None)
        team.api.patch(team.workload_of(job), {"metadata": {"finalizers": None}})
        with pytest.raises(Refused, match="failed calling webhook"):
            team.job("queued")
        team.complete(job)
    finally:
        operator.start()
    team.until(team.workload_of(job), lambda latest: says(latest, "Finished") == ("True", "Succeeded"))


def test_a_kind_stops_and_starts_with_its_crd(operator, team):
    api = team.api
    definition = api.get({"kind": "CustomResourceDefinition", "metadata": {"name": "cohorts.kueue.x-k8s.io"}})
    api.delete(definition)
    team.gone(definition)
    team.queue(cpu=1, cohortName=team.named("pool"))
    team.admitted(team.workload("fits"))
    borrower = team.waits(team.workload("borrows"))

    api.create(
        {key: definition[key] for key in ("kind", "spec")} | {"metadata": {"name": definition["metadata"]["name"]}}
    )
    team.until(definition, lambda latest: holds(latest, "Established"))
    team.create_global("Cohort", "pool", spec={"resourceGroups": team.groups({"plain": {"cpu": 1}})})
    team.admitted(borrower)


def test_a_child_is_made_once_what_had_its_name_has_gone(plane, proxy, operator):
    team = Submitting(Api(plane.kubeconfig))
    team.create("ServiceAccount", "default")
    with proxy.answer(409, "POST", f"/{team.namespace}/(pods|services)$", times=2) as taken:
        team.pytorch_job("train", Master=replica())
        for kind in ("Pod", "Service"):
            team.child(kind, "train-master-0")
    assert len(taken.hits) == 2


def test_a_lost_child_is_replaced_only_if_its_owner_still_exists(plane, proxy, operator):
    team = Submitting(Api(plane.kubeconfig))
    team.create("ServiceAccount", "default")
    gone, _ = (team.pytorch_job(name, Master=replica()) for name in ("gone", "kept"))
    pods = [team.child("Pod", f"{name}-master-0") for name in ("gone", "kept")]
    with proxy.pause_watches("/pytorchjobs$"):
        for each in (gone, *pods):
            team.api.delete(each)
        eventually(lambda: team.api.get(pods[1]))
        eventually(lambda: proxy.requests("GET", f"/{team.namespace}/pytorchjobs/gone$")[1:] or team.api.get(pods[0]))
        assert not team.api.get(pods[0])


def made_unseen(team, proxy):
    """A PyTorchJob, its pod and the requests to create that, once the operator has tried again after a lost answer."""
    team.create("ServiceAccount", "default")
    pods = f"/{team.namespace}/pods"
    proxy.lose_answer("POST", f"{pods}$", times=1)
    job = team.pytorch_job("train", Master=replica())
    eventually(lambda: len(proxy.requests("POST|GET", f"{pods}(/train-master-0)?$")) > 2)
    return job, team.child("Pod", "train-master-0"), lambda: proxy.requests("POST", f"{pods}$")


def test_a_child_that_was_made_unseen_is_not_asked_for_again(plane, proxy, operator):
    """A second request could be on its way while the job ends and is deleted, and would then start it again."""
    team = Submitting(Api(plane.kubeconfig))
    with proxy.pause_watches("/pods$"):
        _, pod, creations = made_unseen(team, proxy)
        assert len(creations()) == 1
    team.api.delete(pod)
    eventually(lambda: len(creations()) == 2 and team.api.get(pod))


def test_a_child_that_came_and_went_unseen_with_its_owner_is_not_made_again(plane, proxy, operator):
    team = Submitting(Api(plane.kubeconfig))
    with proxy.pause_watches("/pods$"):
        job, pod, creations = made_unseen(team, proxy)
        with proxy.pause_watches("/pytorchjobs$"):
            for each in (job, pod):
                team.api.delete(each)

            def found_gone():
                return proxy.requests("GET", f"/{team.namespace}/pytorchjobs/train$", lambda each: each.status == 404)

            eventually(lambda: len(found_gone()) > 1 or len(creations()) > 1)
    assert len(creations()) == 1


def preempted_while_starting(team, starts):
    """The victim's Job and Workload, and the preemptor's Workload, once the operator has had time to act on that."""
    team.queue(cpu=1, preemption={"withinClusterQueue": "LowerPriority"})
    job = team.job("victim")
    eventually(lambda: starts.hits)
    urgent = team.workload("urgent", priority=10)
    victim = team.until(team.workload_of(job), lambda latest: holds(latest, "Evicted"))
    team.told(victim, "Preempted")  # Events go after all that is urgent.
    return job, victim, urgent


def test_a_job_whose_start_is_on_its_way_keeps_its_quota(proxy, team):
    with proxy.hold("PATCH", f"/{team.namespace}/jobs/", times=1) as start:
        job, victim, urgent = preempted_while_starting(team, start)
        assert holds(team.api.get(victim), "QuotaReserved")
    team.admitted(urgent)
    assert team.api.get(job)["spec"]["suspend"] and team.api.get(job)["metadata"]["generation"] > 2


def test_a_start_that_got_no_answer_can_no_longer_land_once_the_quota_is_released(proxy, team):
    with proxy.answer(504, "PATCH", f"/{team.namespace}/jobs/", when=lambda r: b'"suspend":false' in r.body) as starts:
        job, _, urgent = preempted_while_starting(team, starts)
        team.admitted(urgent)
    with pytest.raises(Refused, match="has been modified"):
        team.api.patch(job, json.loads(starts.hits[0].body))
