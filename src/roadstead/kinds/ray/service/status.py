"""The conditions of a RayService."""

from datetime import datetime, timedelta

from roadstead.api.meta import Conditions, find_condition, with_condition
from roadstead.api.ray.service import RayService, RayServiceStatus
from roadstead.api.ray.validation_job import initializing_timeout
from roadstead.kinds.stopping import holds, with_fact

READY, UPGRADING, SUSPENDING, SUSPENDED = "Ready", "UpgradeInProgress", "Suspending", "Suspended"
INITIALIZING, TIMED_OUT, INVALID = "Initializing", "InitializingTimeout", "ValidationFailed"


def gives_up_at(service: RayService) -> datetime | None:
    said, seconds = find_condition(service.status.conditions, READY), initializing_timeout(service.metadata.annotations)
    return (
        said.last_transition_time + timedelta(seconds=seconds)
        if said and seconds and said.reason == INITIALIZING
        else None
    )


def has_given_up(service: RayService) -> bool:
    """Until its spec changes."""
    said = find_condition(service.status.conditions, READY)
    return said is not None and (said.reason, said.observed_generation) == (TIMED_OUT, service.metadata.generation)


def not_ready(service: RayService, conditions: Conditions, reason: str, message: str, now: datetime) -> Conditions:
    """Its time starts anew with each reason, since a timeout may count from it."""
    said = find_condition(conditions, READY)
    kept = tuple(each for each in conditions if each is not said or each.reason == reason)
    return with_condition(kept, READY, False, reason, message, now=now, generation=service.metadata.generation)


def while_suspended(service: RayService, *, has_children: bool, now: datetime) -> Conditions:
    conditions = not_ready(service, service.status.conditions, "SuspendRequested", "It is suspended", now)
    reason = "SuspendInProgress" if has_children else "SuspendComplete"
    conditions = with_fact(
        conditions, SUSPENDING, has_children, reason, "Its clusters are being deleted" * has_children, now
    )
    return with_fact(conditions, SUSPENDED, not has_children, reason, "It has no cluster" * (not has_children), now)


def while_running(service: RayService, status: RayServiceStatus, hindrance: str, now: datetime) -> Conditions:
    """`hindrance` is why its next cluster cannot be made."""
    conditions, generation = service.status.conditions, service.metadata.generation
    for type in (SUSPENDING, SUSPENDED):
        conditions = with_fact(conditions, type, False, "RayServiceResumed", "It is not suspended", now)
    said = find_condition(conditions, READY)
    if status.num_serve_endpoints:
        conditions = with_condition(
            conditions, READY, True, "NonZeroServeEndpoints", "It serves", now=now, generation=generation
        )
    elif said and (said.holds or said.reason == "ZeroServeEndpoints"):
        conditions = not_ready(service, conditions, "ZeroServeEndpoints", "None of its pods serves", now)
    elif (limit := gives_up_at(service)) and now >= limit:
        conditions = not_ready(
            service, conditions, TIMED_OUT, "It did not serve in time; change its spec to try again", now
        )
    else:
        conditions = not_ready(service, conditions, INITIALIZING, hindrance or "It has yet to serve", now)

    active, pending = status.active_service_status.ray_cluster_name, status.pending_service_status.ray_cluster_name
    reason, message = "NoActiveCluster", "It has no cluster that serves"
    if active:
        reason = "BothActivePendingClustersExist" if pending else "NoPendingCluster"
        message = f"{pending} is to take over from {active}" if pending else f"{active} is its only cluster"
        message = hindrance or message
    return with_condition(
        conditions, UPGRADING, bool(active and pending), reason, message, now=now, generation=generation
    )


def summed_up(stored: RayServiceStatus, status: RayServiceStatus, now: datetime) -> RayServiceStatus:
    status = status.replace(service_status="Running" if holds(status.conditions, READY) else "")
    return status if status == stored else status.replace(last_update_time=now.replace(microsecond=0))
