"""LeaderWorkerSet, leaderworkerset.x-k8s.io/v1."""

import re
from typing import Annotated, Literal

from msgspec import field

from roadstead.api.constraints import Default, Int64, Range, Required, Rule
from roadstead.api.crd import AGE, Column, CustomKind, Scale, Version
from roadstead.api.embedded import ABSENT, ClaimTemplate, Embedding, PodTemplate
from roadstead.api.meta import Conditions, Object, Resource
from roadstead.api.model import Model

MAX_GROUPS = 10_000
MAX_SIZE = 10_000

_PERCENTAGE = re.compile("([0-9]{1,3})%")


class SubGroupPolicy(Model):
    """Splits each group into parts of one size, which can each have a topology domain. It cannot be changed."""

    sub_group_policy_type: Literal["LeaderWorker", "LeaderExcluded"] = "LeaderWorker"
    """Whether the leader is in the first subgroup, or in none."""
    sub_group_size: int | None = None
    """It must divide the number of pods in a group, or of workers."""


class ClaimRetention(Model):
    when_deleted: str = ""
    """Retain, the default, or Delete."""
    when_scaled: str = ""
    """Retain, the default, or Delete."""


class GroupTemplate(Embedding):
    """What each group is made of. A change to it is rolled out group by group."""

    worker_template: PodTemplate
    leader_template: PodTemplate = ABSENT
    """Without one, the leader is made like a worker."""
    size: int = 1
    """The number of pods in a group, the leader included."""
    restart_policy: Literal["Default", "RecreateGroupOnPodRestart", "RecreateGroupAfterStart", "None"] = (
        "RecreateGroupOnPodRestart"
    )
    """Whether one pod's failure has the whole group made anew: always, once all its pods have started, or never."""
    sub_group_policy: SubGroupPolicy | None = None
    volume_claim_templates: tuple[ClaimTemplate, ...] = ()
    """Each pod gets a claim of its own from each. They cannot be changed."""
    persistent_volume_claim_retention_policy: ClaimRetention | None = None

    @property
    def for_leader(self) -> PodTemplate:
        return self.leader_template or self.worker_template


class NetworkConfig(Model):
    subdomain_policy: Literal["Shared", "UniquePerReplica"]
    """Whether all groups are under one headless Service, or each has its own."""


class RollingUpdate(Model):
    max_unavailable: int | str = 1
    """How many groups fewer than replicas may be ready during a rollout. A percentage is rounded down."""
    max_surge: Annotated[int | str, Default(0)] = 0
    """How many groups more than replicas there may be during a rollout. A percentage is rounded up."""
    partition: Annotated[int, Default(0)] = 0
    """The groups with a lower index keep the revision that they have."""


class RolloutStrategy(Model):
    type: Annotated[Literal["RollingUpdate"], Required()] = "RollingUpdate"
    rolling_update_configuration: RollingUpdate | None = None


class LeaderWorkerSetSpec(Model):
    leader_worker_template: GroupTemplate
    replicas: Annotated[
        int, Range(0, 1_000_000), Rule(f"self <= {MAX_GROUPS}", f"there can be at most {MAX_GROUPS} groups")
    ] = 1
    """The number of groups."""
    startup_policy: Literal["LeaderCreated", "LeaderReady"] = "LeaderCreated"
    """When a group's workers are made."""
    rollout_strategy: RolloutStrategy | None = None
    network_config: NetworkConfig | None = None

    @property
    def rolling(self) -> RollingUpdate:
        return (self.rollout_strategy and self.rollout_strategy.rolling_update_configuration) or RollingUpdate()

    @property
    def surge(self) -> int:
        return min(_share(self.rolling.max_surge, self.replicas, round_up=True), self.replicas)

    @property
    def unavailable(self) -> int:
        return _share(self.rolling.max_unavailable, self.replicas, round_up=False)


def percentage(text: str) -> int | None:
    return int(found[1]) if (found := _PERCENTAGE.fullmatch(text)) and int(found[1]) <= 100 else None


def _share(amount: int | str, whole: int, *, round_up: bool) -> int:
    if isinstance(amount, int):
        return max(amount, 0)
    return ((percentage(amount) or 0) * whole + (99 if round_up else 0)) // 100


class LeaderWorkerSetStatus(Model):
    conditions: Conditions = ()
    replicas: int = 0
    """The number of groups, with those that a rollout has added."""
    ready_replicas: int = 0
    updated_replicas: int = 0
    observed_generation: Int64 = 0
    hpa_pod_selector: str = ""
    """It selects the leaders alone."""


class LeaderWorkerSet(Object):
    """Like groups of pods, each of which is started, replaced and updated as one."""

    spec: LeaderWorkerSetSpec = field(
        default_factory=lambda: LeaderWorkerSetSpec(leader_worker_template=GroupTemplate(worker_template=ABSENT))
    )
    status: LeaderWorkerSetStatus = field(default_factory=LeaderWorkerSetStatus)

    def group_name(self, index: int) -> str:
        """That of its leader, and of its workers' StatefulSet."""
        return f"{self.metadata.name}-{index}"


LEADER_WORKER_SETS = Resource("leaderworkerset.x-k8s.io", "v1", "LeaderWorkerSet", "leaderworkersets", LeaderWorkerSet)

_COLUMNS = (
    Column("Ready", ".status.readyReplicas", "integer"),
    Column("Desired", ".spec.replicas", "integer"),
    Column("Up-to-date", ".status.updatedReplicas", "integer"),
    AGE,
)
_GROUPS = Scale(".spec.replicas", ".status.replicas", ".status.hpaPodSelector")
LEADER_WORKER_SET_KIND = CustomKind((Version(LEADER_WORKER_SETS, _COLUMNS, scale=_GROUPS),), short_names=("lws",))
