"""The time limits of a Workload that has quota. Each counts from a time in its status, and so survives a restart."""

from datetime import timedelta

from roadstead.api.duration import parse_duration
from roadstead.api.kueue.configuration import WaitForPodsReady
from roadstead.api.kueue.workload import RequeueState
from roadstead.kube.effects import Priority
from roadstead.queueing.backoff import backoff_seconds
from roadstead.queueing.revision import OUT_OF_TIME, Revision


def limit_execution_time(revision: Revision) -> bool:
    """Whether the Workload has used up its time, for which it is deactivated."""
    workload = revision.workload
    limit = workload.spec.maximum_execution_time_seconds
    if limit is None:
        return False
    left = timedelta(seconds=limit - (workload.status.accumulated_past_execution_time_seconds or 0))
    admitted = workload.holds("Admitted")
    over = revision.due(admitted.last_transition_time + left) if admitted else left <= timedelta(0)
    if over:
        message = f"It has reached its maximum execution time of {limit}s"
        revision.deactivate(OUT_OF_TIME, message)
        revision.note(OUT_OF_TIME, message, warning=True)
    return over


class PodsReadyLimit:
    def __init__(self, settings: WaitForPodsReady) -> None:
        self._strategy = settings.requeuing_strategy
        self._to_start = parse_duration(settings.timeout) or parse_duration(WaitForPodsReady().timeout)
        recovery = settings.recovery_timeout
        self._to_recover = self._to_start if recovery is None else parse_duration(recovery)

    def enforce(self, revision: Revision) -> None:
        admitted, ready = revision.workload.holds("Admitted"), revision.workload.condition("PodsReady")
        if admitted is None or (ready and ready.holds):
            return
        if ready and ready.reason == "WaitForRecovery":
            if self._to_recover and revision.due(ready.last_transition_time + self._to_recover):
                self._give_up(revision, "WaitForRecovery", f"Its pods did not recover in {_seconds(self._to_recover)}")
        elif revision.due(admitted.last_transition_time + self._to_start):
            self._give_up(revision, "WaitForStart", f"Its pods were not all ready in {_seconds(self._to_start)}")

    def _give_up(self, revision: Revision, cause: str, message: str) -> None:
        strategy, state = self._strategy, revision.workload.status.requeue_state or RequeueState()
        count, limit = (state.count or 0) + 1, strategy.backoff_limit_count
        if limit is not None and count > limit:
            revision.deactivate("RequeuingLimitExceeded", f"{message}, and it has reached the requeue limit of {limit}")
            return
        revision.evict("PodsReadyTimeout", message, cause)
        revision.change(Priority.EVICTION, requeue_state=state.replace(count=count))
        pause = backoff_seconds(count, strategy.backoff_base_seconds, strategy.backoff_max_seconds)
        revision.defer(revision.now + timedelta(seconds=pause))


def _seconds(length: timedelta) -> str:
    return f"{length.total_seconds():.10g}s"
