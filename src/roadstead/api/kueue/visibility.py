"""The visibility API. It stores nothing, so it has no CRD, and its two versions are spelt alike."""

from roadstead.api.kueue import names
from roadstead.api.meta import ObjectMeta
from roadstead.api.model import Model

GROUP = f"visibility.{names.GROUP}"
VERSIONS = ("v1beta2", "v1beta1")
KIND = "PendingWorkloadsSummary"
SUBRESOURCE = "pendingworkloads"

DEFAULT_LIMIT = 1000
MAX_LIMIT = 100_000


class PendingWorkload(Model):
    metadata: ObjectMeta
    """Its name, namespace, time of creation and owners."""
    priority: int
    local_queue_name: str
    position_in_cluster_queue: int
    """Counted from 0, as is the next."""
    position_in_local_queue: int
