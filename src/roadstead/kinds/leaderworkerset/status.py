"""The status of a set."""

from collections.abc import Mapping, Set
from datetime import datetime

from roadstead.api.leaderworkerset.model import LeaderWorkerSet, LeaderWorkerSetStatus
from roadstead.api.meta import with_condition
from roadstead.kinds.leaderworkerset.groups import Group
from roadstead.kinds.leaderworkerset.render import leader_selector
from roadstead.kinds.stopping import holds

AVAILABLE, PROGRESSING, UPDATING = "Available", "Progressing", "UpdateInProgress"

_SAYINGS = {
    AVAILABLE: ("AllGroupsReady", "All its groups are ready"),
    PROGRESSING: ("GroupsProgressing", "Not all its groups are ready and up to date"),
    UPDATING: ("GroupsUpdating", "Its groups are being replaced by those of a new revision"),
}


def next_status(
    lws: LeaderWorkerSet, groups: Mapping[int, Group], ready: Set[int], outdated: Set[int], count: int, now: datetime
) -> LeaderWorkerSetStatus:
    """`count` is the number of groups that there should be by now, surge included."""
    spec, conditions, generation = lws.spec, lws.status.conditions, lws.metadata.generation
    updating = not outdated.isdisjoint(range(spec.rolling.partition, spec.replicas))
    available = not updating and ready >= set(range(spec.replicas))
    # A rollout is over only when its last group is ready.
    updating |= not available and bool(holds(conditions, UPDATING))
    for type, true in ((PROGRESSING, not available), (UPDATING, updating), (AVAILABLE, available)):
        if true or any(each.type == type for each in conditions):
            conditions = with_condition(conditions, type, true, *_SAYINGS[type], now=now, generation=generation)
    return LeaderWorkerSetStatus(
        conditions=conditions,
        replicas=max(count, len(groups)),
        ready_replicas=len(ready),
        updated_replicas=len(groups) - len(outdated),
        observed_generation=generation,
        hpa_pod_selector=",".join(f"{key}={value}" for key, value in leader_selector(lws).items()),
    )
