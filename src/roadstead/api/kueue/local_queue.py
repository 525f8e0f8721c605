"""LocalQueue: a namespace's way into a ClusterQueue."""

from datetime import datetime
from typing import Annotated

from msgspec import field

from roadstead.api.constraints import Int64, KeyedBy, ObjectName, Rule, Size
from roadstead.api.core import ResourceList
from roadstead.api.kueue.names import GROUP, VERSION
from roadstead.api.kueue.quota import FairSharing, StopPolicy
from roadstead.api.meta import Conditions, Object, Resource
from roadstead.api.model import Model
from roadstead.api.quantity import Quantity


class LocalQueueSpec(Model):
    cluster_queue: Annotated[
        ObjectName, Rule("self == oldSelf", "clusterQueue cannot change; create another LocalQueue")
    ] = ""
    """The ClusterQueue whose quota this queue's Workloads use. It cannot change."""
    stop_policy: StopPolicy = "None"
    """Hold admits nothing new. HoldAndDrain also evicts what is admitted."""
    fair_sharing: FairSharing | None = None
    """This queue's claim beside the ClusterQueue's other LocalQueues, under admission fair sharing."""


class LocalQueueResourceUsage(Model):
    """How much of one resource is taken."""

    name: str
    """The resource."""
    total: Quantity | None = None
    """The amount taken."""


class LocalQueueFlavorUsage(Model):
    """How much of one flavor is taken."""

    name: ObjectName
    """The ResourceFlavor."""
    resources: Annotated[tuple[LocalQueueResourceUsage, ...], Size(max=64), KeyedBy("name")]
    """The amounts, by resource."""


class AdmissionFairSharingStatus(Model):
    consumed_resources: ResourceList
    """Past usage by resource, in which older usage counts for less."""
    last_update: datetime
    """When that was last sampled."""


class LocalQueueFairSharingStatus(Model):
    weighted_share: Int64
    """The queue's share, divided by its weight."""
    admission_fair_sharing_status: AdmissionFairSharingStatus | None = None
    """The usage by which admission fair sharing orders this queue."""


class LocalQueueStatus(Model):
    conditions: Annotated[Conditions, Size(max=16)] = ()
    """Active says whether the queue's Workloads can be admitted, and why not."""
    pending_workloads: int | None = None
    """How many Workloads wait for quota."""
    reserving_workloads: int | None = None
    """How many Workloads hold quota."""
    admitted_workloads: int | None = None
    """How many Workloads are admitted and not finished."""
    flavors_reservation: Annotated[tuple[LocalQueueFlavorUsage, ...], Size(max=64), KeyedBy("name")] = ()
    """The quota that this queue's Workloads hold, admitted or not."""
    flavors_usage: Annotated[tuple[LocalQueueFlavorUsage, ...], Size(max=64), KeyedBy("name")] = ()
    """The quota that this queue's admitted Workloads hold."""
    fair_sharing: LocalQueueFairSharingStatus | None = None
    """Where the queue stands under admission fair sharing."""


class LocalQueue(Object):
    """A namespace's way into a ClusterQueue. Jobs name it in the label kueue.x-k8s.io/queue-name."""

    spec: LocalQueueSpec = field(default_factory=LocalQueueSpec)
    """Where the queue leads, and whether it is open."""
    status: LocalQueueStatus = field(default_factory=LocalQueueStatus)
    """What waits here, and what is in use."""


LOCAL_QUEUES = Resource(GROUP, VERSION, "LocalQueue", "localqueues", LocalQueue)
