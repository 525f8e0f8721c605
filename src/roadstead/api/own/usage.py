"""UsageRecord: what one ClusterQueue has used in one month."""

import hashlib
from datetime import UTC, datetime

from msgspec import field

from roadstead.api.meta import Object, Resource
from roadstead.api.model import Model
from roadstead.api.own.names import GROUP, VERSION


class UsageSpec(Model):
    cluster_queue: str = ""
    """Whose usage this is."""
    through: datetime | None = None
    """All of the month before this time is counted, and nothing after it."""
    days: dict[str, dict[str, dict[str, str]]] = {}
    """By UTC date, namespace and resource: amount times seconds, as a whole number. CPU is in thousandths."""


class UsageRecord(Object):
    """The quota that a ClusterQueue's jobs have held in one month. The operator writes it."""

    spec: UsageSpec = field(default_factory=UsageSpec)
    """The totals."""

    def totals(self) -> dict[tuple[str, str, str], int]:
        """By date, namespace and resource."""
        return {
            (date, namespace, resource): stored_total(text)
            for date, namespaces in self.spec.days.items()
            for namespace, resources in namespaces.items()
            for resource, text in resources.items()
        }


USAGE_RECORDS = Resource(GROUP, VERSION, "UsageRecord", "usagerecords", UsageRecord, namespaced=False)


def record_name(cluster_queue: str, time: float) -> str:
    if len(cluster_queue) > 240:
        cluster_queue = cluster_queue[:220].rstrip(".") + hashlib.sha256(cluster_queue.encode()).hexdigest()[:16]
    return f"{cluster_queue}.{date_of(time)[:7]}"


def date_of(time: float) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d}"


def stored_total(text: str) -> int:
    """Totals are text, since a month of bytes can be beyond 64 bits. What someone has garbled counts as nothing."""
    return int(text) if text.isascii() and text.isdigit() and len(text) < 100 else 0
