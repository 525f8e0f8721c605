"""A namespace with queues of its own, so that tests can share one cluster and one operator."""

import secrets
from datetime import UTC, datetime

from tests.support.waiting import eventually

K = "kueue.x-k8s.io/"


def condition(stored, type):
    return next((each for each in stored.get("status", {}).get("conditions") or () if each["type"] == type), None)


def says(stored, type):
    """A condition's status and reason, such as `("False", "Pending")`."""
    found = condition(stored, type)
    return found and (found["status"], found.get("reason"))


def holds(stored, type):
    return (says(stored, type) or [""])[0] == "True"


def stamp():
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def set_condition(status, type, value, reason, message=""):
    new = {"type": type, "status": str(value), "reason": reason, "message": message, "lastTransitionTime": stamp()}
    status["conditions"] = [*(each for each in status.get("conditions", []) if each["type"] != type), new]


def template(cpu=1, *, labels=None, annotations=None, resources=None, **spec):
    container = {"name": "main", "image": "work", "resources": resources or {"requests": {"cpu": str(cpu)}}}
    metadata = {"labels": labels or {}, "annotations": annotations or {}}
    return {"metadata": metadata, "spec": {"restartPolicy": "Never", "containers": [container], **spec}}


class Team:
    """Cluster-scoped objects get the namespace's name as a prefix: `team.named("gpu")`."""

    def __init__(self, api, labels=None, name=None):
        self.api = api
        self.namespace = name or f"team-{secrets.token_hex(4)}"
        api.create({"kind": "Namespace", "metadata": {"name": self.namespace, "labels": labels or {}}})

    def named(self, name):
        return f"{self.namespace}-{name}"

    def create(self, kind, name, *, labels=None, annotations=None, **fields):
        metadata = {"name": name, "namespace": self.namespace, "labels": labels or {}, "annotations": annotations or {}}
        return self.api.create({"kind": kind, "metadata": metadata, **fields})

    def create_global(self, kind, name, **fields):
        return self.api.create({"kind": kind, "metadata": {"name": self.named(name)}, **fields})

    def flavor(self, name="plain", **spec):
        return self.create_global("ResourceFlavor", name, spec=spec)

    def priority_class(self, name, value):
        return self.create_global("WorkloadPriorityClass", name, value=value)["metadata"]["name"]

    def groups(self, quotas):
        """From `{"flavor": {"cpu": 4}}`."""
        flavors = [
            {"name": self.named(flavor), "resources": [{"name": r, "nominalQuota": str(q)} for r, q in quota.items()]}
            for flavor, quota in quotas.items()
        ]
        return [{"coveredResources": list(next(iter(quotas.values()))), "flavors": flavors}]

    def queue(self, name="main", cpu=4, *, quotas=None, **spec):
        """A ClusterQueue, which is returned, and a LocalQueue of that name."""
        if quotas is None and not self.api.get({"kind": "ResourceFlavor", "metadata": {"name": self.named("plain")}}):
            self.flavor()
        spec = {"namespaceSelector": {}, "resourceGroups": self.groups(quotas or {"plain": {"cpu": cpu}})} | spec
        queue = self.create_global("ClusterQueue", name, spec=spec)
        local = self.create("LocalQueue", name, spec={"clusterQueue": self.named(name)})
        self.until(local, lambda latest: says(latest, "Active") not in (None, ("False", "ClusterQueueDoesNotExist")))
        return queue

    def local_queue(self, name="main"):
        return self.api.get({"kind": "LocalQueue", "metadata": {"name": name, "namespace": self.namespace}})

    def workload(self, name, cpu=1, *, count=1, queue="main", annotations=None, pod=None, **spec):
        pod_sets = [{"name": "main", "count": count, "template": pod or template(cpu)}]
        return self.create(
            "Workload", name, annotations=annotations, spec={"queueName": queue, "podSets": pod_sets} | spec
        )

    def job(self, name, cpu=1, *, queue="main", priority=None, labels=None, annotations=None, pod=None, **spec):
        labels = {f"{K}queue-name": queue, f"{K}priority-class": priority} | (labels or {})
        labels = {key: value for key, value in labels.items() if value is not None}
        return self.create(
            "Job", name, labels=labels, annotations=annotations, spec={"template": pod or template(cpu)} | spec
        )

    # Waiting

    def until(self, target, check, timeout=30):
        """The latest version of `target`, once `check` holds for it."""
        __tracebackhide__ = True

        def attempt():
            latest = self.api.get(target)
            assert latest and check(latest), latest and {key: latest.get(key) for key in ("status", "spec", "metadata")}
            return latest

        return eventually(attempt, timeout)

    def gone(self, target):
        def attempt():
            latest = self.api.get(target)
            assert not latest or latest["metadata"]["uid"] != target["metadata"]["uid"], latest
            return True

        eventually(attempt)

    def workloads_of(self, job):
        owned = lambda each: job["metadata"]["uid"] in [o["uid"] for o in each["metadata"].get("ownerReferences", [])]  # noqa: E731
        return [each for each in self.api.list("Workload", self.namespace) if owned(each)]

    def workload_of(self, job):
        (workload,) = eventually(lambda: self.workloads_of(job))
        return workload

    def admitted(self, workload):
        return self.until(workload, lambda latest: holds(latest, "Admitted"))

    def waits(self, workload, why=""):
        """Until it has no quota, and says `why`."""

        def check(latest):
            reserved = condition(latest, "QuotaReserved")
            return reserved and reserved["status"] == "False" and why in reserved["message"]

        return self.until(workload, check)

    def started(self, job):
        return self.until(job, lambda latest: not latest["spec"]["suspend"])

    def suspended(self, job):
        return self.until(job, lambda latest: latest["spec"]["suspend"])

    def events(self, target):
        """Messages by reason."""
        found = self.api.list("Event", self.namespace, fieldSelector=f"involvedObject.uid={target['metadata']['uid']}")
        return {each["reason"]: each["message"] for each in found}

    def told(self, target, reason):
        return eventually(lambda: self.events(target).get(reason))

    # Playing the controllers that a bare API server lacks

    def report(self, job, **status):
        """What the Job controller would write about a Job that it has started."""
        return self.api.edit_status(job, lambda stored: stored.update({"startTime": stamp()} | stored | status))

    def complete(self, job):
        def edit(status):
            status.update({"startTime": stamp()} | status, completionTime=stamp(), active=0, ready=0, terminating=0)
            status["succeeded"] = job["spec"].get("completions", 1)
            for type in ("SuccessCriteriaMet", "Complete"):
                set_condition(status, type, True, "CompletionsReached", "All done")

        return self.api.edit_status(job, edit)

    def finish(self, workload):
        return self.api.edit_status(workload, lambda status: set_condition(status, "Finished", True, "Succeeded"))
