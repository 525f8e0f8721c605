"""What the operator asks of the API server, whose time for writes is what limits the rate of admission."""

from collections import Counter

import pytest

from tests.support.api import Api
from tests.support.team import Team, holds
from tests.support.waiting import eventually


@pytest.fixture
def team(plane, operator):
    return Team(Api(plane.kubeconfig))


def writes(proxy, path=""):
    return proxy.requests("POST|PUT|PATCH|DELETE", path)


def named(request):
    """Such as `PATCH workloads/status`."""
    plural, *rest = request.path.split("/namespaces/")[1].split("/")[1:]
    return f"{request.method} {'/'.join([plural, *rest[1:]])}"


def test_the_writes_that_one_job_costs_from_submission_to_finish(team, proxy):
    team.queue()
    job = team.started(team.job("train"))
    workload = team.workload_of(job)
    team.report(job, active=1, ready=1)
    team.until(workload, lambda latest: holds(latest, "PodsReady"))
    team.complete(job)
    team.until(workload, lambda latest: holds(latest, "Finished") and not latest["metadata"].get("finalizers"))
    team.told(job, "FinishedWorkload")

    assert [named(each) for each in writes(proxy, f"/{team.namespace}/(jobs|workloads)")] == [
        "POST workloads",
        "PATCH workloads/status",  # quota and admission
        "PATCH jobs",  # its start
        "PATCH workloads/status",  # its pods are ready
        "PATCH workloads/status",  # finished
        "PATCH workloads",  # the finalizer
    ]
    told = Counter(each.json["reason"] for each in writes(proxy, f"/{team.namespace}/events"))
    assert told == Counter(["CreatedWorkload", "QuotaReserved", "Admitted", "Started", "FinishedWorkload"])


def test_a_blocked_strict_head_costs_no_write_however_often_it_is_tried(team, proxy, plane):
    team.queue(cpu=3, queueingStrategy="StrictFIFO", cohortName=team.namespace)
    team.admitted(team.workload("running", 2))
    waiting = [team.waits(team.workload(name, 2)) for name in ("head", "next")]
    for each in waiting:
        team.told(each, "Pending")
    eventually(lambda: team.local_queue()["status"]["pendingWorkloads"] == 2)
    before = writes(proxy, f"/{team.namespace}/")

    # Each admission in its cohort gives the head another turn. The last Event is behind all that those led to.
    neighbour = Team(Api(plane.kubeconfig))
    neighbour.queue(cohortName=team.namespace)
    for name in "abc":
        neighbour.finish(last := neighbour.admitted(neighbour.workload(name)))
    neighbour.told(last, "Admitted")
    assert writes(proxy, f"/{team.namespace}/") == before


def test_fields_are_tracked_only_for_a_workload_that_is_applied(team):
    assert "managedFields" not in team.workload_of(team.job("job"))["metadata"]
    created = team.workload("created")
    assert "managedFields" not in team.waits(created)["metadata"]

    def apply(name):
        manifest = {key: created[key] for key in ("apiVersion", "kind", "spec")} | {"metadata": {"name": name}}
        path = f"/apis/{created['apiVersion']}/namespaces/{team.namespace}/workloads/{name}?fieldManager=gitops"
        return team.api.call("PATCH", path, manifest, "application/apply-patch+yaml")

    for name in ("applied", "created"):
        assert "gitops" in [each["manager"] for each in apply(name)["metadata"]["managedFields"]]
