"""LeaderWorkerSet, as the operator and its installation see it."""

from roadstead.api.core import SERVICES
from roadstead.api.leaderworkerset.model import LEADER_WORKER_SETS
from roadstead.kinds.family import Family, Management, to_keep, to_make, to_run
from roadstead.kinds.leaderworkerset.adapter import QueuedLeaderWorkerSet
from roadstead.kinds.leaderworkerset.groups import MEMBER_SETS
from roadstead.kinds.leaderworkerset.revisions import REVISIONS
from roadstead.kinds.leaderworkerset.served import ServedLeaderWorkerSet
from roadstead.kinds.served import Yard
from roadstead.kube.owner import Children


def _adapters(yard: Yard) -> list[QueuedLeaderWorkerSet]:
    sets, revisions = yard.cache.informer(LEADER_WORKER_SETS), yard.cache.informer(REVISIONS)
    yard.cache.run_for(revisions, lambda: not sets.empty, sets)
    return [QueuedLeaderWorkerSet(Children(revisions, ""), managed=False)]


LEADER_WORKER_SET = Family(
    "leaderworkerset",
    (LEADER_WORKER_SETS,),
    _adapters,
    operators=("lws/lws",),
    consults=(REVISIONS,),
    management=Management(
        ServedLeaderWorkerSet, to_run(LEADER_WORKER_SETS) | to_keep(REVISIONS, MEMBER_SETS) | to_make(SERVICES)
    ),
)
