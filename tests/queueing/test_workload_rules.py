"""The rules of a Workload's life that need no cluster."""

from datetime import UTC, datetime, timedelta
from types import MappingProxyType

import pytest

from roadstead.api.kueue.configuration import WaitForPodsReady
from roadstead.api.kueue.flavor import ResourceFlavor
from roadstead.api.kueue.provisioning_config import ProvisioningRequestConfigSpec
from roadstead.api.kueue.workload import Workload
from roadstead.api.model import from_json
from roadstead.kube.effects import Wake
from roadstead.queueing.backoff import backoff_seconds
from roadstead.queueing.provisioning.order import Unorderable, order_for, request_name
from roadstead.queueing.revision import Revision
from roadstead.queueing.workloads.checks import admit_when_cleared
from roadstead.queueing.workloads.eviction import release_unattended, requeue
from roadstead.queueing.workloads.limits import PodsReadyLimit, limit_execution_time
from tests.support.team import K, template

NONE = MappingProxyType({})
T0 = datetime(2030, 1, 1, tzinfo=UTC)
OWNED = {"ownerReferences": [{"apiVersion": "example.com/v1", "kind": "Run", "name": "run", "uid": "1"}]}
ADMITTED, EVICTED = {"Admitted": (True, "Admitted")}, {"Evicted": (True, "Preempted")}


def workload(conditions=NONE, *, meta=NONE, spec=NONE, pods=None, flavors=NONE, given=NONE, **status):
    pods = pods or {"main": template()}
    sets = [{"name": name, "count": 2, "template": pod} for name, pod in pods.items()]
    assigned = [{"name": name, "flavors": {"cpu": flavors.get(name, "plain")}} | given for name in pods]
    stated = [
        {"type": type, "status": str(value), "reason": reason, "message": "", "lastTransitionTime": T0}
        for type, (value, reason) in conditions.items()
    ]
    status = {"conditions": stated, "admission": {"clusterQueue": "main", "podSetAssignments": assigned}} | status
    return from_json({"metadata": {"name": "w"} | meta, "spec": {"podSets": sets} | spec, "status": status}, Workload)


def check(state, name="check", **fields):
    return {"name": name, "state": state, "message": "", "lastTransitionTime": T0} | fields


def after(seconds, stored, step):
    revision = Revision(stored, T0 + timedelta(seconds=seconds))
    step(revision)
    return revision


def alarm(revision):
    return next(((each.at - T0).total_seconds() for each in revision.effects() if isinstance(each, Wake)), None)


def test_backoff_doubles_up_to_its_cap_and_always_fits_the_api():
    assert [backoff_seconds(retry, 60, 300) for retry in (1, 2, 3, 4, 10**9)] == [60, 120, 240, 300, 300]
    assert (backoff_seconds(8, 60, 0), backoff_seconds(10**9, 60, 0)) == (7680, 2**31 - 1)
    assert backoff_seconds(1, -5, 300) == 0


@pytest.mark.parametrize(
    ("settings", "ready", "expected"),
    [
        ({}, None, 1800),
        ({"timeout": "0s"}, (False, "WaitForStart"), 1800),
        ({"timeout": "1m"}, (False, "WaitForRecovery"), 60),
        ({"recoveryTimeout": "0s"}, (False, "WaitForRecovery"), None),
        ({}, (True, "Recovered"), None),
    ],
)
def test_when_pods_must_be_ready(settings, ready, expected):
    stored = workload(ADMITTED | ({"PodsReady": ready} if ready else {}))
    assert alarm(after(0, stored, PodsReadyLimit(from_json(settings, WaitForPodsReady)).enforce)) == expected


def test_each_timeout_doubles_the_pause():
    stored = workload(ADMITTED, requeueState={"count": 2})
    state = after(1800, stored, PodsReadyLimit(WaitForPodsReady()).enforce).workload.status.requeue_state
    assert (state.count, state.requeue_at) == (3, T0 + timedelta(seconds=1800 + 240))


def test_a_workload_with_no_time_left_is_deactivated_before_it_starts_again():
    stored = workload(spec={"maximumExecutionTimeSeconds": 10}, accumulatedPastExecutionTimeSeconds=10)
    assert after(0, stored, limit_execution_time).workload.holds("DeactivationTarget")


@pytest.mark.parametrize(
    ("conditions", "meta", "active", "expected"),
    [
        (EVICTED, {}, True, 5),
        (EVICTED | ADMITTED, {}, True, 90),
        (EVICTED | ADMITTED, OWNED, True, None),
        (EVICTED | ADMITTED, OWNED, False, 90),
        (EVICTED | ADMITTED, OWNED | {"labels": {f"{K}job-uid": "1"}}, False, None),
    ],
)
def test_how_long_an_evicted_workload_is_left_to_others(conditions, meta, active, expected):
    stored = workload(conditions, meta=meta, spec={"active": active})
    assert alarm(after(0, stored, release_unattended)) == expected
    assert (after(expected or 10**6, stored, release_unattended).workload.quota is None) == bool(expected)


def test_a_new_reservation_forgets_that_the_last_runs_pods_were_ready():
    stored = workload({"PodsReady": (True, "Started")}, admission=None)
    revised = after(0, stored, lambda revision: revision.reserve(workload().quota)).workload
    assert revised.condition("PodsReady").reason == "WaitForStart"


def test_ready_checks_do_not_admit_what_has_yet_to_be_placed():
    earlier = {"Admitted": (False, "UnsatisfiedChecks")}
    stored = workload(earlier, given={"delayedTopologyRequest": "Pending"}, admissionChecks=[check("Ready")])
    admitted = after(0, stored, lambda each: admit_when_cleared(each, stored.quota)).workload.condition("Admitted")
    assert (admitted.holds, admitted.reason) == (False, "PendingDelayedTopologyRequests")


def test_an_eviction_keeps_the_longest_pause_and_loses_no_rejection():
    checks = [check("Retry", "a", requeueAfterSeconds=50), check("Retry", "b", requeueAfterSeconds=20, retryCount=4)]
    stored = workload(admissionChecks=[*checks, check("Rejected", "c")])
    status = after(1, stored, lambda revision: revision.evict("NodeFailures", "")).workload.status
    assert status.requeue_state.requeue_at == T0 + timedelta(seconds=50)
    found = [(each.state, each.retry_count) for each in status.admission_checks]
    assert found == [("Pending", 1), ("Pending", 5), ("Rejected", None)]


def test_a_late_retry_lengthens_the_pause_and_then_lapses():
    stored = workload(admission=None, admissionChecks=[check("Retry", requeueAfterSeconds=50)])
    held = after(1, stored, lambda revision: requeue(revision, ()))
    assert alarm(held) == 50 and not held.workload.condition("Requeued").holds
    free = after(50, held.workload, lambda revision: requeue(revision, ())).workload
    assert free.holds("Requeued") and free.status.admission_checks[0].state == "Pending"


def order(stored, **config):
    def flavor(name):
        return from_json({"metadata": {"name": name}, "spec": {"nodeLabels": {"sort": name}}}, ResourceFlavor)

    spec = from_json({"provisioningClassName": "class"} | config, ProvisioningRequestConfigSpec)
    return order_for(stored, stored.quota, request_name(stored, stored.status.admission_checks[0]), spec, flavor)


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        (None, "a b c d e"),
        ("IdenticalPodTemplates", "ab c d e"),
        ("IdenticalWorkloadSchedulingRequirements", "abc d e"),
    ],
)
def test_pod_sets_merge_by_policy_and_never_across_flavors(policy, expected):
    pods = {"a": template(1), "b": template("1000m"), "c": template(1, hostname="c"), "d": template(2), "e": template()}
    made = order(
        workload(pods=pods, flavors={"e": "spot"}, admissionChecks=[check("Pending")]), podSetMergePolicy=policy
    )
    assert ["".join(lot.counts) for lot in made.lots] == expected.split()
    assert [each.count for each in made.spec.pod_sets] == [2 * len(each) for each in expected.split()]


def test_a_partly_admitted_workload_asks_for_the_pods_that_it_was_given():
    assert order(workload(given={"count": 1}, admissionChecks=[check("Pending")])).spec.pod_sets[0].count == 1


def test_long_names_stay_valid_and_tell_attempts_apart():
    meta = {"name": "w" * 246 + ".x"}
    orders = [order(workload(meta=meta, admissionChecks=[check("Pending", retryCount=n)])) for n in (0, 1)]
    names = {name for each in orders for name in (each.name, each.lots[0].name)}
    assert len(names) == 4 and all(len(name) <= 253 and ".-" not in name for name in names)


def test_no_nodes_are_ordered_for_pods_that_could_not_use_them():
    stored = workload(pods={"main": template(nodeSelector={"sort": "other"})}, admissionChecks=[check("Pending")])
    with pytest.raises(Unorderable, match="sort=other, but ResourceFlavor plain has plain"):
        order(stored)
