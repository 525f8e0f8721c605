"""The manifests that loads are made of, and as much of them as a load reads back."""

from datetime import UTC, datetime

import msgspec

from roadstead.api.kueue.names import GROUP, QUEUE_LABEL, VERSION
from roadstead.api.meta import Condition, Object, Resource, find_condition
from roadstead.api.model import Json, Model

LOCAL_QUEUE = "main"


class _Status(Model):
    conditions: tuple[Condition, ...] = ()
    admitted_workloads: int = 0
    pending_workloads: int = 0


class Seen(Object):
    """A Workload or a queue. The bench shares its cores with what it measures, so it decodes little."""

    status: _Status = msgspec.field(default_factory=_Status)

    def holds(self, type: str) -> bool:
        condition = find_condition(self.status.conditions, type)
        return bool(condition and condition.holds)


class _JobSpec(Model):
    suspend: bool = False


class SeenJob(Object):
    spec: _JobSpec


class _About(Model):
    name: str = ""


class SeenEvent(Object):
    involved_object: _About


NAMESPACES = Resource("", "v1", "Namespace", "namespaces", Object, namespaced=False)
EVENTS = Resource("", "v1", "Event", "events", SeenEvent)
JOBS = Resource("batch", "v1", "Job", "jobs", SeenJob)
FLAVORS = Resource(GROUP, VERSION, "ResourceFlavor", "resourceflavors", Object, namespaced=False)
CLUSTER_QUEUES = Resource(GROUP, VERSION, "ClusterQueue", "clusterqueues", Seen, namespaced=False)
LOCAL_QUEUES = Resource(GROUP, VERSION, "LocalQueue", "localqueues", Seen)
WORKLOADS = Resource(GROUP, VERSION, "Workload", "workloads", Seen)


def template(cpus: int) -> Json:
    container = {"name": "main", "image": "registry.k8s.io/pause:3.10", "resources": {"requests": {"cpu": str(cpus)}}}
    return {"spec": {"restartPolicy": "Never", "containers": [container]}}


def workload(namespace: str, name: str, cpus: int = 1, priority: int = 0) -> Json:
    pod_sets = [{"name": "main", "count": 1, "template": template(cpus)}]
    spec = {"queueName": LOCAL_QUEUE, "priority": priority, "podSets": pod_sets}
    return {"metadata": {"name": name, "namespace": namespace}, "spec": spec}


def job(namespace: str, name: str) -> Json:
    metadata = {"name": name, "namespace": namespace, "labels": {QUEUE_LABEL: LOCAL_QUEUE}}
    return {"metadata": metadata, "spec": {"suspend": True, "template": template(1)}}


def queue_spec(flavor: str, cpus: int, borrowing: int | None = None) -> Json:
    quota = {"name": "cpu", "nominalQuota": cpus} | ({} if borrowing is None else {"borrowingLimit": borrowing})
    group = {"coveredResources": ["cpu"], "flavors": [{"name": flavor, "resources": [quota]}]}
    return {"namespaceSelector": {}, "resourceGroups": [group]}


def with_conditions(seen: Seen, reason: str, **conditions: bool) -> list[Condition]:
    now = datetime.now(UTC).replace(microsecond=0)
    return [each for each in seen.status.conditions if each.type not in conditions] + [
        Condition(type=type, status="True" if holds else "False", reason=reason, message="", last_transition_time=now)
        for type, holds in conditions.items()
    ]
