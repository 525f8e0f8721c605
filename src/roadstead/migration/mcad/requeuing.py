"""`spec.schedulingSpec` becomes the annotations for fault tolerance, and a time limit."""

from roadstead.api.appwrapper.model import ANNOTATION_PREFIX
from roadstead.api.kueue.names import MAX_EXECUTION_TIME_LABEL
from roadstead.migration.fields import Section

UNLIMITED = 2**31 - 1
USUAL_WAIT = 300
"""Seconds: the longer of the two dialects' defaults."""


def time_limit(scheduling: Section) -> dict[str, str]:
    """As a label."""
    duration = scheduling.section("dispatchDuration")
    duration.drop("only the limit has a counterpart", "expected", "overrun")
    if (limit := duration.number("limit") or 0) <= 0:
        return {}
    remark = "it holds only in a queue, where a wrapper that exceeds it is deactivated instead of failed"
    duration.note("limit", f"becomes the label {MAX_EXECUTION_TIME_LABEL}; {remark}")
    return {MAX_EXECUTION_TIME_LABEL: str(limit)}


def fault_tolerance(scheduling: Section, pods: int) -> dict[str, str]:
    """As annotations, for a wrapper of so many pods."""
    scheduling.drop("MCAD did not use it; set it in the pod templates", "nodeSelector")
    least, requeuing = scheduling.number("minAvailable"), scheduling.section("requeuing")
    if least != pods:
        scheduling.note("minAvailable", f"{_meaning(least)}; now all of the wrapper's pods ({pods}) must run")
    settings = _periods(requeuing) | _retry_limit(requeuing, least)
    return {f"{ANNOTATION_PREFIX}{name}": value for name, value in settings.items()}


def _meaning(least: int | None) -> str:
    if least is None:
        return "is unset, so MCAD asked for one pod at most"
    return f"is {least}, so MCAD " + ("checked no pods" if least < 0 else f"asked for {max(least, 1)} of the pods")


def _periods(requeuing: Section) -> dict[str, str]:
    if (wait := requeuing.number("timeInSeconds")) is None:
        wait = USUAL_WAIT
    periods = {"admissionGracePeriodDuration": wait, "warmupGracePeriodDuration": wait}
    if (pause := requeuing.number("pauseTimeInSeconds")) is not None:
        periods["retryPausePeriodDuration"] = pause
    if (force := requeuing.number("forceDeletionTimeInSeconds")) is not None:
        if force <= 0:
            requeuing.note("forceDeletionTimeInSeconds", f"{force} meant never; now force is used after 24 hours")
        periods["forcefulDeletionGracePeriodDuration"] = force if force > 0 else 24 * 3600
    if requeuing.raw("growthType") not in (None, "", "none"):
        requeuing.note("growthType", "is dropped: the grace periods are the same for every retry")
    requeuing.drop("the grace periods are the same for every retry", "initialTimeInSeconds", "maxTimeInSeconds")
    requeuing.drop("the count of retries belongs in the status", "numRequeuings")
    return {name: f"{max(seconds, 0)}s" for name, seconds in periods.items()}


def _retry_limit(requeuing: Section, least: int | None) -> dict[str, str]:
    most = requeuing.number("maxNumRequeuings")
    if least is not None and least < 0:
        requeuing.note("maxNumRequeuings", "becomes a retryLimit of 0, as a negative minAvailable allowed no retry")
        return {"retryLimit": "0"}
    if most is not None and most > 0:
        return {"retryLimit": str(most)}
    if most is None and least is None:
        # One dialect never retried such a wrapper, and the other did for ever.
        requeuing.note("maxNumRequeuings", "is unset, which set no limit; now the operator's retryLimit holds")
        return {}
    said = "is unset" if most is None else f"is {most}"
    remark = f"{said}, which meant unlimited; a retryLimit of 0 means none, so it becomes {UNLIMITED}"
    requeuing.note("maxNumRequeuings", remark)
    return {"retryLimit": str(UNLIMITED)}
