"""A Workload's way out of its quota, where that does not take its job, and back into its queue."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from typing import NamedTuple

import msgspec

from roadstead.api.core import read_template
from roadstead.api.kueue.names import IN_USE_FINALIZER, JOB_UID_LABEL
from roadstead.api.kueue.quota import StopPolicy
from roadstead.api.kueue.workload import Workload
from roadstead.kube.effects import Priority
from roadstead.queueing.revision import DEACTIVATED, OUT_OF_TIME, Revision, retry_time
from roadstead.queueing.workloads.checks import BY_CHECK, checks_saying, quote

# Whoever makes a Workload without a job is expected to release it. These bound the wait for that.
TIME_TO_NOTICE = timedelta(seconds=5)
TIME_TO_STOP = timedelta(seconds=60)
"""If it was admitted, on top of its pods' grace period."""
_MAX_GRACE = 24 * 3600


class Stop(NamedTuple):
    """The stop policy of one of a Workload's two queues."""

    kind: str
    name: str
    policy: StopPolicy


def evict_inactive(revision: Revision) -> None:
    workload = revision.workload
    evicted, target = workload.holds("Evicted"), workload.holds("DeactivationTarget")
    back_in_queue = workload.quota is None and workload.holds("Requeued")
    if target:
        revision.drop("DeactivationTarget")
        revision.drop("Evicted")  # Retention counts from this eviction, not from one before it.
        revision.evict(DEACTIVATED, f"The workload is deactivated: {target.message}", target.reason)
        if target.reason == OUT_OF_TIME:
            revision.change(Priority.EVICTION, accumulated_past_execution_time_seconds=None)
    elif back_in_queue or not (evicted and evicted.reason.startswith(DEACTIVATED)):
        revision.evict(DEACTIVATED, "The workload is deactivated")
    elif workload.quota is None:
        return
    if workload.quota is None or not workload.metadata.owner_references:
        revision.release()
    else:
        release_unattended(revision)
    revision.change(Priority.EVICTION, requeue_state=None)


def release_unattended(revision: Revision) -> None:
    """Release an evicted Workload, unless that is for its job to do once its pods are gone."""
    workload = revision.workload
    evicted, admitted, meta = workload.holds("Evicted"), workload.holds("Admitted"), workload.metadata
    if not (evicted and workload.quota):
        return
    if not meta.owner_references:
        patience = _grace(workload) + TIME_TO_STOP if admitted else TIME_TO_NOTICE
    elif not admitted:
        revision.release()  # Its job has not been started.
        return
    elif not (workload.spec.active or JOB_UID_LABEL in meta.labels or IN_USE_FINALIZER in meta.finalizers):
        patience = _grace(workload) + TIME_TO_STOP  # No job controller has claimed it, and its user wants it gone.
    else:
        return
    if revision.due(evicted.last_transition_time + patience):
        revision.release()


def _grace(workload: Workload) -> timedelta:
    longest = 0
    for pod_set in workload.spec.pod_sets:
        with suppress(msgspec.DecodeError, RecursionError):
            longest = max(longest, read_template(pod_set.template).spec.termination_grace_period_seconds)
    return timedelta(seconds=min(longest, _MAX_GRACE))


def reactivate(revision: Revision) -> None:
    """Give a fresh start to a Workload that is active again, whatever its checks have said meanwhile."""
    requeued = revision.workload.condition("Requeued")
    if requeued and not requeued.holds and requeued.reason.startswith(DEACTIVATED):
        revision.reset_checks(forgive=True)
        revision.set("Requeued", True, "Reactivated", "It is active again", Priority.ADMISSION)


def requeue(revision: Revision, stops: Iterable[Stop]) -> None:
    """Put a Workload without quota back in its queue once what it was taken out for is over."""
    if _held_by_checks(revision):
        return
    workload = revision.workload
    if (backoff := workload.status.requeue_state) and backoff.requeue_at:
        if not revision.due(backoff.requeue_at):
            return
        revision.change(Priority.ADMISSION, requeue_state=backoff.replace(requeue_at=None) if backoff.count else None)
    requeued = workload.condition("Requeued")
    if requeued is None or requeued.holds:
        return
    reason, message = "BackoffFinished", "Its backoff is over"
    for kind, name, policy in stops:
        if requeued.reason == f"{kind}Stopped":
            if policy != "None":
                return
            reason, message = f"{kind}Restarted", f"{kind} {name} is no longer stopped"
    revision.set("Requeued", True, reason, message, Priority.ADMISSION)


def _held_by_checks(revision: Revision) -> bool:
    """A Retry that comes while there is no quota to take away stands until its time is up, or it is withdrawn."""
    retrying = checks_saying(revision.workload, "Retry")
    if not retrying:
        return False
    times = [at for each in retrying if (at := retry_time(each))]
    if len(times) == len(retrying) and revision.due(max(times)):
        revision.reset_checks()
        return False
    if times:
        revision.defer(max(times))
    revision.set("Requeued", False, BY_CHECK, quote(retrying), Priority.EVICTION)
    revision.set("QuotaReserved", False, "Pending", quote(retrying))
    return True
