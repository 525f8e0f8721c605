"""ClusterQueue: a pool of quota, and the rules by which Workloads get it and give it up."""

from typing import Annotated, Literal

from msgspec import field

from roadstead.api.constraints import Default, Distinct, KeyedBy, ObjectName, Rule, Size
from roadstead.api.kueue.names import GROUP, VERSION
from roadstead.api.kueue.quota import FairSharing, FairSharingStatus, FlavorUsage, ResourceGroups, StopPolicy
from roadstead.api.meta import Conditions, LabelSelector, Object, Resource
from roadstead.api.model import Model


class FlavorFungibility(Model):
    when_can_borrow: Literal["MayStopSearch", "TryNextFlavor"] = "MayStopSearch"
    """Whether to settle for a flavor on which the Workload fits by borrowing, or to look at the next."""
    when_can_preempt: Literal["MayStopSearch", "TryNextFlavor"] = "TryNextFlavor"
    """Whether to settle for a flavor on which the Workload fits by preempting, or to look at the next."""
    preference: Literal["BorrowingOverPreemption", "PreemptionOverBorrowing"] | None = None
    """Which wins when every flavor needs one or the other. Absent means borrowing."""

    CONSTRAINTS = (
        Rule(
            "!has(self.preference) || [self.whenCanBorrow, self.whenCanPreempt] == ['TryNextFlavor', 'TryNextFlavor']",
            "preference needs both whenCanBorrow and whenCanPreempt to be TryNextFlavor",
            field="preference",
        ),
    )


class BorrowWithinCohort(Model):
    policy: Literal["Never", "LowerPriority"] = "Never"
    """Which borrowers in other queues a Workload may preempt although it has to borrow too."""
    max_priority_threshold: int | None = None
    """The highest priority that may be preempted in this way."""


class Preemption(Model):
    reclaim_within_cohort: Literal["Never", "LowerPriority", "Any"] = "Never"
    """Which borrowers in other queues are preempted when this queue needs its own quota back."""
    borrow_within_cohort: Annotated[BorrowWithinCohort, Default({})] = field(default_factory=BorrowWithinCohort)
    """Preemption in order to borrow. Has no effect under fair sharing."""
    within_cluster_queue: Literal["Never", "LowerPriority", "LowerOrNewerEqualPriority"] = "Never"
    """Which of this queue's own Workloads give way to one that waits."""

    # The API server also tries this rule on the bare default, {}, with none of the defaults inside it filled in.
    CONSTRAINTS = (
        Rule(
            "!has(self.borrowWithinCohort) || self.borrowWithinCohort.policy == 'Never'"
            " || self.reclaimWithinCohort != 'Never'",
            "borrowWithinCohort needs reclaimWithinCohort to be LowerPriority or Any",
            field="borrowWithinCohort",
        ),
    )


class AdmissionCheckRule(Model):
    """An admission check, and where it applies."""

    name: Annotated[str, Size(1, 316)]
    """The AdmissionCheck."""
    on_flavors: Annotated[tuple[ObjectName, ...], Size(max=64), Distinct()] = ()
    """It applies to Workloads that get one of these flavors. Empty means to all."""


class AdmissionChecksStrategy(Model):
    admission_checks: Annotated[tuple[AdmissionCheckRule, ...], Size(1, 64), KeyedBy("name")]
    """The checks, all of which must pass."""


class AdmissionScope(Model):
    admission_mode: Literal["UsageBasedAdmissionFairSharing", "NoAdmissionFairSharing"]
    """Whether Workloads from the LocalQueues that have lately used least go first."""


class MigrationConstraints(Model):
    last_acceptable_flavor_name: ObjectName = ""
    """No flavor listed after this one is worth moving to."""


class Migration(Model):
    mode: Annotated[Literal["TryPreferredFlavors", "RetainFirstAdmission"], Size(max=253)]
    """Whether an admitted Workload moves when an earlier flavor gets room, or stays where it is."""
    constraints: MigrationConstraints | None = None
    """Limits on where it moves."""


class ConcurrentAdmissionPolicy(Model):
    migration: Migration
    """What happens after the first admission."""


class ClusterQueueSpec(Model):
    resource_groups: ResourceGroups = ()
    """The quota, by resource and flavor."""
    cohort_name: ObjectName = ""
    """The cohort whose members lend each other idle quota. It needs no Cohort object."""
    queueing_strategy: Literal["StrictFIFO", "BestEffortFIFO"] = "BestEffortFIFO"
    """Whether a Workload that does not fit holds up those behind it (StrictFIFO) or lets them pass."""
    namespace_selector: LabelSelector | None = None
    """The namespaces that may use this queue. Absent means none, and {} means all."""
    flavor_fungibility: Annotated[FlavorFungibility, Default({})] = field(default_factory=FlavorFungibility)
    """When the search for a flavor stops."""
    preemption: Annotated[Preemption, Default({})] = field(default_factory=Preemption)
    """Which admitted Workloads are evicted to make room for one that waits in this queue."""
    admission_checks_strategy: AdmissionChecksStrategy | None = None
    """Checks that a Workload must pass between getting quota and starting."""
    stop_policy: StopPolicy = "None"
    """Hold admits nothing new. HoldAndDrain also evicts what is admitted."""
    fair_sharing: FairSharing | None = None
    """This queue's claim on the cohort's idle quota under fair sharing."""
    admission_scope: AdmissionScope | None = None
    """Fairness between the LocalQueues that feed this queue."""
    concurrent_admission_policy: ConcurrentAdmissionPolicy | None = None
    """Trying several flavors at once. An alpha feature of Kueue: stored, but without effect."""

    @property
    def flavor_names(self) -> list[str]:
        return [flavor.name for group in self.resource_groups for flavor in group.flavors]

    @property
    def check_rules(self) -> tuple[AdmissionCheckRule, ...]:
        return self.admission_checks_strategy.admission_checks if self.admission_checks_strategy else ()

    CONSTRAINTS = (
        Rule(
            "has(self.cohortName) || !has(self.resourceGroups) || !self.resourceGroups.exists(group,"
            " group.flavors.exists(flavor, flavor.resources.exists(quota, has(quota.borrowingLimit))))",
            "a borrowingLimit needs a cohort to borrow from; set cohortName or remove the limit",
            field="resourceGroups",
        ),
    )


class ClusterQueueStatus(Model):
    conditions: Annotated[Conditions, Size(max=16)] = ()
    """Active says whether the queue can admit, and why not."""
    flavors_reservation: Annotated[tuple[FlavorUsage, ...], Size(max=64), KeyedBy("name")] = ()
    """The quota that Workloads hold, admitted or not."""
    flavors_usage: Annotated[tuple[FlavorUsage, ...], Size(max=64), KeyedBy("name")] = ()
    """The quota that admitted Workloads hold."""
    pending_workloads: int | None = None
    """How many Workloads wait for quota."""
    reserving_workloads: int | None = None
    """How many Workloads hold quota."""
    admitted_workloads: int | None = None
    """How many Workloads are admitted and not finished."""
    fair_sharing: FairSharingStatus | None = None
    """Where the queue stands under fair sharing."""


class ClusterQueue(Object):
    """A pool of quota, and the rules by which Workloads get it and give it up."""

    spec: ClusterQueueSpec = field(default_factory=ClusterQueueSpec)
    """The quota and the rules."""
    status: ClusterQueueStatus = field(default_factory=ClusterQueueStatus)
    """What waits here, and what is in use."""


CLUSTER_QUEUES = Resource(GROUP, VERSION, "ClusterQueue", "clusterqueues", ClusterQueue, namespaced=False)
