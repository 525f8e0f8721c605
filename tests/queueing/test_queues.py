import pytest

from tests.support.team import K, Team, condition, holds, says, set_condition, template
from tests.support.waiting import eventually

IN_USE = [f"{K}resource-in-use"]


def counts(queue):
    return [queue.get("status", {}).get(f"{each}Workloads") for each in ("pending", "reserving", "admitted")]


def stop(api, queue, policy):
    api.patch(queue, {"spec": {"stopPolicy": policy}})


def test_statuses_count_workloads_and_what_is_used_and_borrowed(team, api):
    queue = team.queue(cpu=2, cohortName=team.namespace)
    team.queue("lender", cpu=2, cohortName=team.namespace)
    first = team.admitted(team.workload("first", "1500m", count=2))
    team.waits(team.workload("second", 2))

    status = team.until(queue, lambda latest: counts(latest) == [1, 1, 1])["status"]
    usage = [{"name": team.named("plain"), "resources": [{"name": "cpu", "total": "3", "borrowed": "1"}]}]
    assert status["flavorsReservation"] == status["flavorsUsage"] == usage
    local = team.until(team.local_queue(), lambda latest: counts(latest) == [1, 1, 1])
    assert local["status"]["flavorsUsage"][0]["resources"] == [{"name": "cpu", "total": "3"}]

    team.finish(first)
    status = team.until(queue, lambda latest: counts(latest) == [0, 1, 1])["status"]
    assert status["flavorsUsage"][0]["resources"] == [{"name": "cpu", "total": "2", "borrowed": "0"}]


def test_a_waiting_workload_says_why_and_what_it_needs(team):
    team.queue(cpu=2)
    workload = team.waits(team.workload("big", 1, count=3), "it needs 3, and the queue can never have more than 2")
    assert says(workload, "QuotaReserved") == ("False", "Pending")
    assert workload["status"]["resourceRequests"] == [{"name": "main", "resources": {"cpu": "3"}}]
    assert "it needs 3" in team.told(workload, "Pending")


def test_what_waits_behind_a_strict_head_says_so(team):
    team.queue(cpu=2, queueingStrategy="StrictFIFO")
    head = team.waits(team.workload("head", 3, priority=1))
    behind = team.waits(team.workload("behind"), "waiting behind other workloads")
    team.api.delete(head)
    team.admitted(behind)


def test_objects_can_arrive_in_the_worst_order(team):
    workload = team.waits(team.workload("early"), "LocalQueue main doesn't exist")
    assert says(workload, "QuotaReserved") == ("False", "Inadmissible")
    local = team.create("LocalQueue", "main", spec={"clusterQueue": team.named("main")})
    team.until(local, lambda latest: says(latest, "Active") == ("False", "ClusterQueueDoesNotExist"))
    team.waits(workload, f"ClusterQueue {team.named('main')} doesn't exist")

    spec = {"namespaceSelector": {}, "resourceGroups": team.groups({"plain": {"cpu": 1}})}
    queue = team.create_global("ClusterQueue", "main", spec=spec)
    team.until(queue, lambda latest: says(latest, "Active") == ("False", "FlavorNotFound") and counts(latest)[0] == 1)
    team.until(local, lambda latest: says(latest, "Active") == ("False", "ClusterQueueIsInactive"))
    team.waits(workload, f"missing ResourceFlavor: {team.named('plain')}")

    team.flavor()
    team.admitted(workload)
    for each in (queue, local):
        team.until(each, lambda latest: says(latest, "Active") == ("True", "Ready"))


def test_a_namespace_must_match_the_selector_and_none_matches_nothing(api):
    team = Team(api)
    queue = team.queue(namespaceSelector=None)
    workload = team.waits(team.workload("outsider"), "it has none, which matches no namespace")
    api.patch(queue, {"spec": {"namespaceSelector": {"matchLabels": {"tier": "gold"}}}})
    team.until(workload, lambda latest: "it has none" not in condition(latest, "QuotaReserved")["message"])
    api.patch({"kind": "Namespace", "metadata": {"name": team.namespace}}, {"metadata": {"labels": {"tier": "gold"}}})
    team.admitted(workload)


def test_more_quota_admits_what_waited(team, api):
    queue = team.queue(cpu=1)
    workload = team.waits(team.workload("big", 2))
    api.patch(queue, {"spec": {"resourceGroups": team.groups({"plain": {"cpu": 2}})}})
    team.admitted(workload)


def test_limit_ranges_and_runtime_classes_shape_the_charge(team, api):
    queue = team.queue(cpu=1)
    limits = team.create("LimitRange", "limits", spec={"limits": [{"type": "Container", "max": {"cpu": "2"}}]})
    team.create_global("RuntimeClass", "vm", handler="vm", overhead={"podFixed": {"cpu": "250m"}})
    # Nothing orders one watch against another, so the Workload is let in only after it has been seen to wait.
    pod = template(resources={"limits": {"cpu": "3"}}, runtimeClassName=team.named("vm"))
    workload = team.waits(team.workload("limited", pod=pod, queue="later"))
    api.patch(workload, {"spec": {"queueName": "main"}})
    team.waits(workload, "LimitRange's maximum of 2")

    api.patch(limits, {"spec": {"limits": [{"type": "Container", "defaultRequest": {"cpu": "1"}}]}})
    team.waits(workload, "it needs 3250m")
    api.patch(queue, {"spec": {"resourceGroups": team.groups({"plain": {"cpu": 10}})}})
    (given,) = team.admitted(workload)["status"]["admission"]["podSetAssignments"]
    assert given["resourceUsage"] == {"cpu": "3250m"}


@pytest.mark.parametrize("kind", ["ClusterQueue", "LocalQueue"])
def test_hold_keeps_what_runs_and_drain_evicts_it(team, api, kind):
    cluster_queue = team.queue()
    queue = cluster_queue if kind == "ClusterQueue" else team.local_queue()
    running = team.started(team.job("running"))
    stop(api, queue, "Hold")
    team.until(queue, lambda latest: says(latest, "Active") == ("False", "Stopped"))
    late = team.job("late")
    team.waits(team.workload_of(late), "stopped")
    assert not api.get(running)["spec"]["suspend"]

    stop(api, queue, "HoldAndDrain")
    team.suspended(running)
    workload = team.waits(team.workload_of(running))
    assert says(workload, "Evicted") == ("True", f"{kind}Stopped")
    assert says(workload, "Requeued") == ("False", f"{kind}Stopped")

    stop(api, queue, "None")
    team.started(running)
    team.started(late)
    assert says(api.get(workload), "Requeued") == ("True", f"{kind}Restarted")


def test_deactivation_evicts_and_reactivation_requeues_any_number_of_times(team, api):
    team.queue(cpu=1)
    job = team.started(team.job("paused"))
    workload = team.workload_of(job)
    for times in (1, 2):
        api.patch(workload, {"spec": {"active": False}})
        team.suspended(job)
        stored = team.until(workload, lambda latest: says(latest, "Requeued") == ("False", "Deactivated"))
        assert [each["count"] for each in stored["status"]["schedulingStats"]["evictions"]] == [times]
        api.patch(workload, {"spec": {"active": True}})
        team.started(job)
        assert says(api.get(workload), "Requeued") == ("True", "Reactivated")


def test_a_deactivated_workload_without_a_job_is_released_at_once(team, api):
    team.queue(cpu=1)
    first = team.admitted(team.workload("first"))
    second = team.workload("second")
    api.patch(first, {"spec": {"active": False}})
    team.admitted(second)


def test_a_gated_workload_waits_until_its_gates_are_gone(team, api):
    team.queue()
    workload = team.waits(team.workload("gated", annotations={f"{K}admission-gated-by": "example.com/budget"}))
    assert says(workload, "QuotaReserved") == ("False", "AdmissionGated")
    api.patch(workload, {"metadata": {"annotations": None}})
    team.admitted(workload)


def test_a_queue_and_its_flavor_stay_until_nothing_uses_them(team, api):
    flavor = team.flavor()
    queue = team.queue()
    workload = team.admitted(team.workload("user"))
    for each in (queue, flavor):
        team.until(each, lambda latest: latest["metadata"].get("finalizers") == IN_USE)
        api.delete(each)
    team.until(queue, lambda latest: says(latest, "Active") == ("False", "Terminating"))
    team.waits(team.workload("late"), "being deleted")
    assert api.get(flavor) and holds(api.get(workload), "Admitted")

    team.finish(workload)
    team.gone(queue)
    team.gone(flavor)


def test_an_owner_reclaims_from_a_borrower_in_another_namespace(api):
    borrower, owner = Team(api), Team(api)
    borrower.queue(cpu=1, cohortName=borrower.namespace)
    shared = borrower.groups({"plain": {"cpu": 1}})
    owner.queue(resourceGroups=shared, cohortName=borrower.namespace, preemption={"reclaimWithinCohort": "Any"})
    greedy = borrower.started(borrower.job("greedy", 2))
    modest = owner.started(owner.job("modest"))
    victim = borrower.workload_of(greedy)
    assert says(victim, "Preempted") == ("True", "InCohortReclamation")
    assert owner.namespace in borrower.told(victim, "Preempted")
    eventually(lambda: "PreemptedWorkload" in owner.events(owner.workload_of(modest)))


def test_a_slice_and_the_one_that_it_replaces_are_reported_as_the_larger(team):
    queue = team.queue(cpu=5)
    team.admitted(team.workload("old", count=3))
    team.workload("new", count=5, annotations={f"{K}workload-slice-replacement-for": f"{team.namespace}/old"})
    for each in queue, team.local_queue():
        status = team.until(each, lambda latest: counts(latest) == [0, 2, 2])["status"]
        assert [status[f"flavors{of}"][0]["resources"][0]["total"] for of in ("Reservation", "Usage")] == ["5", "5"]


@pytest.mark.parametrize("types", [("QuotaReserved", "Admitted"), ("QuotaReserved",)])
def test_a_release_by_an_apply_that_leaves_the_admission_out_frees_the_quota(team, api, types):
    """That is how a job controller built on Kueue's client library releases."""
    team.queue(cpu=1, preemption={"withinClusterQueue": "LowerPriority"})
    low = team.admitted(team.workload("low"))
    high = team.workload("high", priority=1)
    status = {"conditions": team.until(low, lambda latest: holds(latest, "Evicted"))["status"]["conditions"]}
    for type in types:
        set_condition(status, type, False, "Pending")
    path = f"/apis/{low['apiVersion']}/namespaces/{team.namespace}/workloads/low/status"
    manifest = {"apiVersion": low["apiVersion"], "kind": "Workload", "metadata": {"name": "low"}, "status": status}
    stored = api.call(
        "PATCH", f"{path}?fieldManager=kueue-admission&force=true", manifest, "application/apply-patch+yaml"
    )
    assert "admission" in stored["status"]

    team.until(high, lambda latest: holds(latest, "Admitted"), timeout=20)
    team.until(low, lambda latest: "admission" not in latest["status"] and not holds(latest, "Admitted"))
    team.finish(high)
    team.admitted(low)
