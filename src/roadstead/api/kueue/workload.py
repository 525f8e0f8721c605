"""Workload: what a job of any kind asks for, and what it was given."""

from datetime import datetime
from typing import Annotated, Literal

import msgspec
from msgspec import field

from roadstead.api.constraints import Count, Default, DnsLabel, KeyedBy, ObjectName, Positive, Rule, Size
from roadstead.api.core import ResourceList
from roadstead.api.kueue.flavor import PodToleration
from roadstead.api.kueue.names import ELASTIC_JOB_ANNOTATION, GROUP, SLICE_REPLACEMENT_ANNOTATION, VERSION
from roadstead.api.kueue.placement import TopologyAssignment, TopologyRequest
from roadstead.api.meta import Condition, Conditions, Object, Resource, find_condition
from roadstead.api.model import Model

MAX_POD_SETS = 18

GateName = Annotated[str, Size(1, 63)]
ClusterName = Annotated[str, Size(max=256)]


class PodSet(Model):
    """Pods that are all alike."""

    template: msgspec.Raw
    """The pods' template, as in a Job: see `kubectl explain podtemplate.template`."""
    name: DnsLabel = "main"
    """Tells this set from the Workload's others."""
    count: Count = 1
    """How many pods there are."""
    min_count: Positive | None = None
    """The fewest pods worth starting with when not all fit. At most one set may have it."""
    topology_request: TopologyRequest | None = None
    """How close together the pods must run."""

    CONSTRAINTS = (
        Rule("!has(self.minCount) || self.count >= self.minCount", "minCount cannot exceed count", field="minCount"),
    )

    def __post_init__(self) -> None:
        # A decoded Raw is a view, which would keep alive the whole page of objects that it arrived in.
        msgspec.structs.force_setattr(self, "template", self.template.copy())


class PriorityClassRef(Model):
    group: Literal["kueue.x-k8s.io", "scheduling.k8s.io"]
    """The class's API group."""
    kind: Literal["WorkloadPriorityClass", "PriorityClass"]
    """The class's kind."""
    name: Annotated[ObjectName, Size(min=1)]
    """The class's name."""

    CONSTRAINTS = (
        Rule(
            "(self.group == 'kueue.x-k8s.io') == (self.kind == 'WorkloadPriorityClass')",
            "kind must be WorkloadPriorityClass in the group kueue.x-k8s.io, and PriorityClass in scheduling.k8s.io",
            field="kind",
        ),
    )


class PreemptionGate(Model):
    """Something that must agree before the Workload preempts others."""

    name: GateName
    """The gate."""


class WorkloadSpec(Model):
    pod_sets: Annotated[tuple[PodSet, ...], Size(1, MAX_POD_SETS), KeyedBy("name")] = ()
    """The pods, which are admitted together or not at all. While quota is reserved they cannot change."""
    queue_name: ObjectName = ""
    """The LocalQueue to wait in. While quota is reserved it cannot change."""
    priority_class_ref: PriorityClassRef | None = None
    """The class that the priority comes from."""
    priority: int | None = None
    """Higher goes first, and may preempt lower. Absent counts as 0."""
    active: bool = True
    """False evicts the Workload and keeps it out of its queue."""
    maximum_execution_time_seconds: Positive | None = None
    """How long it may be admitted, over all its admissions, before it is deactivated."""
    preemption_gates: Annotated[tuple[PreemptionGate, ...], Size(max=8), KeyedBy("name")] = ()
    """Gates that must open before it preempts. An alpha feature of Kueue: stored, but without effect."""

    CONSTRAINTS = (
        Rule(
            "has(self.priority) || !has(self.priorityClassRef)",
            "priority must be set along with priorityClassRef",
            field="priority",
        ),
    )


class PodSetAssignment(Model):
    """What one pod set was given."""

    name: Annotated[DnsLabel, Default("main")]
    """The pod set."""
    flavors: dict[str, ObjectName] = {}
    """The ResourceFlavor for each resource."""
    resource_usage: ResourceList = {}
    """The quota taken by all of the set's pods together."""
    count: Count | None = None
    """How many pods were admitted. Absent means all."""
    topology_assignment: TopologyAssignment | None = None
    """The domains that the pods must run in."""
    delayed_topology_request: Annotated[Literal["Pending", "Ready"], Size(max=7)] | None = None
    """Pending while placement waits for nodes that an admission check is providing."""


class Admission(Model):
    cluster_queue: ObjectName = ""
    """The ClusterQueue that gave the quota."""
    pod_set_assignments: Annotated[tuple[PodSetAssignment, ...], Size(max=MAX_POD_SETS), KeyedBy("name")] = ()
    """One entry for each pod set."""


class RequeueState(Model):
    count: Count | None = None
    """How many times it has been put back."""
    requeue_at: datetime | None = None
    """When it may next be admitted."""


class ReclaimablePod(Model):
    """Pods of one set whose quota is no longer needed."""

    name: DnsLabel
    """The pod set."""
    count: Count
    """How many of its pods."""


class PodSetUpdate(Model):
    """What a check adds to the pods of one set. It cannot overwrite what they have."""

    name: DnsLabel
    """The pod set."""
    labels: dict[str, str] = {}
    """Labels to add."""
    annotations: dict[str, str] = {}
    """Annotations to add."""
    node_selector: dict[str, str] = {}
    """Entries to add to the node selector."""
    tolerations: Annotated[tuple[PodToleration, ...], Size(max=8)] = ()
    """Tolerations to add."""


class AdmissionCheckState(Model):
    """The verdict of one admission check."""

    name: Annotated[str, Size(1, 316)]
    """The AdmissionCheck."""
    state: Literal["Pending", "Ready", "Retry", "Rejected"]
    """Ready lets the Workload start, Retry sends it back to its queue, and Rejected deactivates it."""
    last_transition_time: datetime
    """When the state last changed."""
    message: Annotated[str, Size(max=32768)]
    """Why, for people. May be empty."""
    requeue_after_seconds: Count | None = None
    """With Retry, how long to wait after lastTransitionTime."""
    retry_count: Count | None = None
    """How many times this check has asked for a retry."""
    pod_set_updates: Annotated[tuple[PodSetUpdate, ...], Size(max=MAX_POD_SETS)] = ()
    """What to add to the pods when they start."""


class PodSetRequest(Model):
    """What one pod set asks for."""

    name: DnsLabel
    """The pod set."""
    resources: ResourceList = {}
    """The quota needed by all of the set's pods together."""


class EvictionCount(Model):
    """The evictions that had one reason and cause."""

    reason: Annotated[str, Size(max=316)]
    """The reason of the Evicted condition."""
    underlying_cause: Annotated[str, Size(max=316)]
    """A finer cause, or empty where the reason says it all."""
    count: Count
    """How many there were."""


class SchedulingStats(Model):
    evictions: Annotated[tuple[EvictionCount, ...], Size(max=256), KeyedBy("reason", "underlyingCause")] = ()
    """How often it was evicted, and why."""


class UnhealthyNode(Model):
    """A node that has failed under the Workload."""

    name: Annotated[str, Size(max=63)]
    """The node."""


class PreemptionGateState(Model):
    """Where one preemption gate stands."""

    name: GateName
    """The gate."""
    position: Literal["Closed", "Open"]
    """Closed keeps the Workload from preempting."""
    last_transition_time: datetime
    """When the position last changed."""


class WorkloadStatus(Model):
    conditions: Annotated[Conditions, Size(max=16)] = ()
    """Its progress: QuotaReserved (whose message says why it waits), Admitted, Evicted, Finished and others."""
    admission: Admission | None = None
    """The quota that it holds. This can be set and cleared, but not edited."""
    requeue_state: RequeueState | None = None
    """Its backoff, after its pods were not ready in time or a check asked for a retry."""
    reclaimable_pods: Annotated[tuple[ReclaimablePod, ...], Size(max=MAX_POD_SETS), KeyedBy("name")] = ()
    """Pods that are done, whose quota others may have before the Workload finishes."""
    admission_checks: Annotated[tuple[AdmissionCheckState, ...], Size(max=8), KeyedBy("name")] = ()
    """The checks that it must pass between getting quota and starting."""
    resource_requests: Annotated[tuple[PodSetRequest, ...], Size(max=MAX_POD_SETS), KeyedBy("name")] = ()
    """While it waits, the quota that it needs."""
    accumulated_past_execution_time_seconds: int | None = None
    """How long its earlier admissions lasted in all."""
    scheduling_stats: SchedulingStats | None = None
    """A tally of what has happened to it."""
    nominated_cluster_names: Annotated[tuple[ClusterName, ...], Size(max=20)] = ()
    """Under MultiKueue, the worker clusters that it is being offered to."""
    cluster_name: ClusterName = ""
    """Under MultiKueue, the worker cluster that took it."""
    unhealthy_nodes: Annotated[tuple[UnhealthyNode, ...], Size(max=8), KeyedBy("name")] = ()
    """Nodes of its topology assignment that need replacing."""
    preemption_gates: Annotated[tuple[PreemptionGateState, ...], Size(max=8), KeyedBy("name")] = ()
    """Where each of spec.preemptionGates stands."""

    CONSTRAINTS = (
        Rule(
            "!has(self.clusterName) || !has(oldSelf.clusterName) || self.clusterName == oldSelf.clusterName",
            "clusterName can be set and cleared, but not changed",
            field="clusterName",
        ),
        Rule(
            "!has(self.clusterName) || !has(self.nominatedClusterNames) || size(self.nominatedClusterNames) == 0",
            "nominatedClusterNames must be empty once clusterName is set",
            field="nominatedClusterNames",
        ),
    )


# The rules below run on every write of a Workload, and the API server pays for each step of each path that they name.
# So each starts with the one comparison that nearly always settles it, and only then searches the conditions.


def _is(workload: str, condition: str) -> str:
    return (
        f"(has({workload}.status) && has({workload}.status.conditions)"
        f" && {workload}.status.conditions.exists(c, c.type == '{condition}' && c.status == 'True'))"
    )


def _unchanged(path: str) -> str:
    # Not with `==`: the API server cannot bound the size of an optional value, and refuses the rule as too costly.
    return f"self.?{path} in [oldSelf.?{path}]"


class Workload(Object):
    """The pods that one job needs, waiting for quota or holding it. Roadstead makes one for each queued job."""

    spec: WorkloadSpec = field(default_factory=WorkloadSpec)
    """What it asks for."""
    status: WorkloadStatus = field(default_factory=WorkloadStatus)
    """What it was given, or why it waits."""

    def condition(self, type: str) -> Condition | None:
        return find_condition(self.status.conditions, type)

    def holds(self, type: str) -> Condition | None:
        """The condition, if it is True."""
        condition = find_condition(self.status.conditions, type)
        return condition if condition and condition.holds else None

    @property
    def finished(self) -> bool:
        return self.holds("Finished") is not None

    @property
    def admission(self) -> Admission | None:
        """Kueue's client library releases by an apply that leaves the admission out, which leaves ours behind."""
        admission = self.status.admission
        if admission and (reserved := self.condition("QuotaReserved")) and reserved.status == "False":
            return None
        return admission

    @property
    def quota(self) -> Admission | None:
        """What it holds now. A finished Workload keeps its admission only as a record."""
        return None if self.finished else self.admission

    @property
    def replaces(self) -> str:
        """The key of the Workload that this one is a larger slice of, if any."""
        return self.metadata.annotations.get(SLICE_REPLACEMENT_ANNOTATION, "")

    @property
    def local_queue_key(self) -> str:
        return f"{self.metadata.namespace}/{self.spec.queue_name}"

    CONSTRAINTS = (
        Rule(
            "self.?status.admission.optMap(a, size(a.?podSetAssignments.orValue([])) == size(self.spec.podSets))"
            f".orValue(true) || !{_is('self', 'QuotaReserved')}",
            "podSetAssignments must have one entry for each of spec.podSets",
            field="status.admission.podSetAssignments",
        ),
        Rule(
            f"{_unchanged('spec.queueName')} || !{_is('oldSelf', 'QuotaReserved')} || !{_is('self', 'QuotaReserved')}",
            "queueName cannot change while quota is reserved",
            field="spec.queueName",
        ),
        Rule(
            f"{_unchanged('spec.priorityClassRef')} || !{_is('oldSelf', 'QuotaReserved')}"
            " || [self, oldSelf].all(w, w.?spec.priorityClassRef.kind.orValue('') == 'WorkloadPriorityClass')",
            "while quota is reserved, priorityClassRef can only go from one WorkloadPriorityClass to another",
            field="spec.priorityClassRef",
        ),
        Rule(
            f"{_unchanged('spec.maximumExecutionTimeSeconds')}"
            f" || !{_is('oldSelf', 'Admitted')} || !{_is('self', 'Admitted')}",
            "maximumExecutionTimeSeconds cannot change while the Workload is admitted",
            field="spec.maximumExecutionTimeSeconds",
        ),
    )


def is_elastic(job: Object) -> bool:
    """This serves for a job and for its Workloads."""
    return job.metadata.annotations.get(ELASTIC_JOB_ANNOTATION) == "true"


WORKLOADS = Resource(GROUP, VERSION, "Workload", "workloads", Workload)
