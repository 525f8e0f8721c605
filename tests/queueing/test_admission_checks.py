"""The tests give the verdicts themselves."""

import pytest

from tests.queueing.checking import active_check, adopt, backdate, between, check_of, evictions, say, states, strategy
from tests.support.history import History
from tests.support.team import K, condition, holds, says, set_condition


@pytest.fixture
def budget(team):
    return active_check(team, "budget")


def reserved(team, workload):
    return team.until(workload, lambda latest: holds(latest, "QuotaReserved"))


def test_without_checks_one_write_reserves_admits_and_awaits_the_pods(team, operated):
    team.queue()
    history = History(operated.kubeconfig, "Workload", team.namespace)
    team.started(team.job("plain"))
    first = next(each for _, each in history.until_now() if holds(each, "QuotaReserved"))
    assert holds(first, "Admitted")
    assert says(first, "PodsReady") == ("False", "WaitForStart")


def test_a_workload_is_admitted_once_every_check_is_ready(team, budget):
    audit = active_check(team, "audit")
    team.queue(admissionChecksStrategy=strategy(budget, audit))
    workload = reserved(team, team.workload("checked"))
    assert states(workload) == {audit: "Pending", budget: "Pending"}
    assert condition(workload, "Admitted") is None

    say(team, workload, budget, "Ready")
    reserved(team, team.workload("later"))  # By now the verdict has been seen.
    assert not holds(say(team, workload, audit, "Ready"), "Admitted")
    team.admitted(workload)


def test_a_check_on_some_flavors_applies_only_once_one_of_them_is_given(team, budget):
    team.flavor("owned")
    team.flavor("rented")
    rule = {"name": budget, "onFlavors": [team.named("rented")]}
    team.queue(quotas={"owned": {"cpu": 1}, "rented": {"cpu": 1}}, admissionChecksStrategy=strategy(rule))
    assert states(team.admitted(team.workload("first"))) == {}
    assert states(reserved(team, team.workload("second"))) == {budget: "Pending"}
    assert states(team.waits(team.workload("third"))) == {}


def test_workloads_follow_changes_to_their_queues_checks(team, api, budget):
    audit = active_check(team, "audit")
    queue = team.queue(cpu=2)
    running = team.admitted(team.workload("running"))
    api.patch(queue, {"spec": {"admissionChecksStrategy": strategy(budget)}})
    assert holds(team.until(running, lambda latest: states(latest) == {budget: "Pending"}), "Admitted")
    held = reserved(team, team.workload("held"))
    waiting = team.waits(team.workload("waiting"))

    api.patch(queue, {"spec": {"admissionChecksStrategy": strategy(audit)}})
    for each in (running, held, waiting):
        team.until(each, lambda latest: states(latest) == {audit: "Pending"})
    api.patch(queue, {"spec": {"admissionChecksStrategy": None}})
    assert states(team.admitted(held)) == {}


def test_retry_stops_the_job_and_brings_it_back_after_the_time_asked_for(team, budget, operated):
    audit = active_check(team, "audit")
    team.queue(admissionChecksStrategy=strategy(budget, audit))
    job = team.job("retried")
    workload = reserved(team, team.workload_of(job))
    say(team, workload, audit, "Ready", podSetUpdates=[{"name": "main", "labels": {"audited": "yes"}}])
    say(team, workload, budget, "Ready")
    team.started(job)

    history = History(operated.kubeconfig, "Workload", team.namespace)
    asked = check_of(say(team, workload, budget, "Retry", requeueAfterSeconds=3, message="overspent"), budget)
    team.suspended(job)
    again = team.until(workload, lambda latest: says(latest, "Evicted") == ("False", "QuotaReserved"))
    assert between(asked["lastTransitionTime"], condition(again, "QuotaReserved")["lastTransitionTime"]) >= 3
    assert states(again) == {audit: "Pending", budget: "Pending"}
    assert (check_of(again, budget)["retryCount"], check_of(again, audit).get("retryCount")) == (1, None)
    assert "podSetUpdates" not in check_of(again, audit)
    assert says(again, "Requeued") == ("True", "BackoffFinished")
    assert says(again, "Admitted") == ("False", "UnsatisfiedChecks")
    assert evictions(again) == {("AdmissionCheck", ""): 1}

    out = next(each for _, each in history.until_now() if not holds(each, "QuotaReserved"))
    assert says(out, "Admitted") == ("False", "NoReservationUnsatisfiedChecks")
    assert "overspent" in condition(out, "Evicted")["message"]


def test_a_retry_without_quota_keeps_it_out_until_withdrawn(team, budget):
    team.queue(cpu=1, admissionChecksStrategy=strategy(budget))
    first = reserved(team, team.workload("first"))
    objected = team.workload("objected", priority=1)
    say(team, objected, budget, "Retry", message="not this month")
    team.waits(objected, "not this month")
    team.finish(first)
    second = reserved(team, team.workload("second"))

    team.finish(second)
    say(team, objected, budget, "Ready")
    team.admitted(objected)


@pytest.mark.parametrize("cpu", [1, 9], ids=["with quota", "waiting"])
def test_rejection_deactivates_and_reactivation_starts_afresh(team, api, budget, cpu):
    team.queue(admissionChecksStrategy=strategy(budget))
    workload = team.workload("refused", cpu)
    say(team, workload, budget, "Rejected", message="no funds")
    stored = team.until(workload, lambda latest: says(latest, "Evicted") == ("True", "DeactivatedDueToAdmissionCheck"))
    assert stored["spec"]["active"] is False
    assert "admission" not in stored["status"] and condition(stored, "DeactivationTarget") is None
    assert evictions(stored) == {("Deactivated", "AdmissionCheck"): 1}
    assert "no funds" in team.told(workload, "AdmissionCheckRejected")

    say(team, workload, budget, "Rejected")  # from a controller that was slow to hear
    api.patch(workload, {"spec": {"active": True}})
    stored = team.until(workload, lambda latest: says(latest, "Requeued") == ("True", "Reactivated"))
    assert states(stored) == {budget: "Pending"}


def test_a_victim_that_never_started_frees_its_quota_in_the_write_that_evicts_it(team, budget, operated):
    team.queue(cpu=1, admissionChecksStrategy=strategy(budget), preemption={"withinClusterQueue": "LowerPriority"})
    victim = reserved(team, team.workload("victim"))
    adopt(team, victim, team.create("ConfigMap", "no-controller"))
    history = History(operated.kubeconfig, "Workload", team.namespace)
    reserved(team, team.workload("urgent", priority=1))
    evicted = next(each for _, each in history.until_now() if holds(each, "Evicted"))
    assert "admission" not in evicted["status"]


def test_a_victim_without_a_job_is_released_when_its_maker_has_had_the_time(team):
    team.queue(cpu=1, preemption={"withinClusterQueue": "LowerPriority"})
    victim = team.admitted(team.workload("victim"))
    team.api.edit_status(victim, lambda status: set_condition(status, "PodsReady", True, "Started"))
    urgent = team.workload("urgent", priority=1)
    team.waits(urgent, "preempted")
    assert "admission" in backdate(team, victim, "Evicted", 88)["status"]
    team.admitted(urgent)
    assert says(team.api.get(victim), "PodsReady") == ("False", "WaitForStart")


@pytest.mark.parametrize("how", ["is stopped", "is gone"])
def test_a_queue_that_closes_takes_back_what_has_not_started_and_its_verdicts(team, api, budget, how):
    audit = active_check(team, "audit")
    queue = team.queue(admissionChecksStrategy=strategy(budget, audit))
    workload = reserved(team, team.workload("held"))
    say(team, workload, budget, "Ready")
    if how == "is stopped":
        api.patch(queue, {"spec": {"stopPolicy": "Hold"}})
    else:
        api.delete(queue)
        team.gone(queue)
    stored = team.waits(workload)
    assert says(stored, "QuotaReserved") == ("False", "Inadmissible")
    assert states(stored) == {audit: "Pending", budget: "Pending"}


def test_more_checks_than_a_workload_can_list_admit_nothing_and_spare_what_runs(team, api):
    queue = team.queue()
    running = team.admitted(team.workload("running"))
    names = [active_check(team, f"check-{number}") for number in range(9)]
    api.patch(queue, {"spec": {"admissionChecksStrategy": strategy(*names)}})
    team.until(queue, lambda latest: (condition(latest, "Active") or {}).get("observedGeneration") == 2)
    team.waits(team.workload("late"), "at most 8")
    api.patch(running, {"spec": {"active": False}})
    team.waits(running, "deactivated")


def test_a_check_stays_until_no_queue_names_it(team, api, budget):
    check = {"kind": "AdmissionCheck", "metadata": {"name": budget}}
    queue = team.queue(admissionChecksStrategy=strategy(budget))
    check = team.until(check, lambda latest: latest["metadata"].get("finalizers") == [f"{K}resource-in-use"])
    api.delete(check)
    reserved(team, team.workload("meanwhile"))
    assert api.get(check)
    api.patch(queue, {"spec": {"admissionChecksStrategy": None}})
    team.gone(check)
