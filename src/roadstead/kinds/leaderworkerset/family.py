"""LeaderWorkerSet, as the operator and its installation see it."""

from roadstead.api.core import SERVICES
from roadstead.api.leaderworkerset.model import LEADER_WORKER_SETS
from roadstead.kinds.family import Family, Management, to_keep, to_make, to_run
from roadstead.kinds.leaderworkerset.adapter import QueuedLeaderWorkerSet
from roadstead.kinds.leaderworkerset.groups import MEMBER_SETS
from roadstead.kinds.leaderworkerset.revisions import REVISIONS
from roadstead.kinds.leaderworkerset.served import ServedLeaderWorkerSet

LEADER_WORKER_SET = Family(
    "leaderworkerset",
    (LEADER_WORKER_SETS,),
    lambda yard: [QueuedLeaderWorkerSet(yard.children(LEADER_WORKER_SETS, REVISIONS), managed=False)],
    operators=("lws/lws",),
    consults=(REVISIONS,),
    management=Management(
        ServedLeaderWorkerSet, to_run(LEADER_WORKER_SETS) | to_keep(REVISIONS, MEMBER_SETS) | to_make(SERVICES)
    ),
)
