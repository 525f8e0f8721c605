"""A team that runs distributed jobs, on a cluster whose pods do whatever the test says."""

import pytest

from tests.support.api import Refused
from tests.support.team import K, Team, holds, set_condition, template
from tests.support.waiting import eventually

J = "jobset.sigs.k8s.io/"
HOLD = {"metadata": {"finalizers": ["example.com/hold"]}}


def replicated(name="workers", replicas=1, pods=1, *, pod=None, after=None, job=None, **fields):
    spec = {"parallelism": pods, "completions": pods, "backoffLimit": 0, "template": pod or template()} | (job or {})
    needs = {"dependsOn": [{"name": other, "status": status} for other, status in after.items()]} if after else {}
    return {"name": name, "replicas": replicas, "template": {"spec": spec}, **needs, **fields}


def replica(count=1, cpu=1, restart="Never", **pod):
    made = template(cpu, **pod)
    made["spec"]["containers"][0]["name"] = "pytorch"
    return {"replicas": count, "restartPolicy": restart, "template": made}


def pod_patch(job="node", manager="example.com/user", **pod):
    jobs = [{"name": job, "template": {"spec": {"template": pod}}}]
    return {"manager": manager, "trainingRuntimeSpec": {"template": {"spec": {"replicatedJobs": jobs}}}}


def environment(container):
    return {each["name"]: each.get("value", each.get("valueFrom")) for each in container.get("env", ())}


def refusal(action, *arguments, **options):
    with pytest.raises(Refused) as refused:
        action(*arguments, **options)
    return str(refused.value)


def name_of(stored):
    return stored["metadata"]["name"]


class Submitting(Team):
    def submit(self, kind, name, spec, *, queue=None, priority=None, labels=None, annotations=None):
        terms = {f"{K}queue-name": queue, f"{K}priority-class": priority}
        labels = {key: value for key, value in terms.items() if value} | (labels or {})
        return self.create(kind, name, labels=labels, annotations=annotations, spec=spec)

    def jobset(self, name, *jobs, spec=None, **terms):
        return self.submit("JobSet", name, {"replicatedJobs": list(jobs or [replicated()])} | (spec or {}), **terms)

    def train_job(self, name, runtime="torch-distributed", *, spec=None, queue=None, priority=None, **trainer):
        ref = {"name": runtime} if isinstance(runtime, str) else {"name": name_of(runtime), "kind": runtime["kind"]}
        spec = {"runtimeRef": ref} | ({"trainer": trainer} if trainer else {}) | (spec or {})
        return self.submit("TrainJob", name, spec, queue=queue, priority=priority)

    def pytorch_job(self, name, *, run=None, spec=None, queue=None, priority=None, annotations=None, **roles):
        spec = {"pytorchReplicaSpecs": roles, "runPolicy": run or {}} | (spec or {})
        return self.submit("PyTorchJob", name, spec, queue=queue, priority=priority, annotations=annotations)

    def ref(self, kind, name):
        return {"kind": kind, "metadata": {"name": name, "namespace": self.namespace}}

    def child(self, kind, name, check=lambda _: True):
        return self.until(self.ref(kind, name), check)

    def names(self, kind, selector=""):
        return sorted(name_of(each) for each in self.api.list(kind, self.namespace, labelSelector=selector))

    def has(self, kind, *names):
        def attempt():
            assert self.names(kind) == sorted(names)
            return True

        eventually(attempt)

    def pods(self, count, selector=""):
        """Once just so many are unfinished, and not being deleted."""

        def attempt():
            found = self.api.list("Pod", self.namespace, labelSelector=selector)
            live = [p for p in found if p["status"]["phase"] in ("Pending", "Running")]
            live = [p for p in live if "deletionTimestamp" not in p["metadata"]]
            assert len(live) == count, [name_of(each) for each in live]
            return [live]

        return eventually(attempt)[0]

    def reaches(self, job, type, timeout=30):
        return self.until(job, lambda latest: holds(latest, type), timeout)

    def uses(self, cpu, queue="main"):
        def check(latest):
            flavors = latest.get("status", {}).get("flavorsUsage", ())
            totals = [each["total"] for flavor in flavors for each in flavor["resources"] if each["name"] == "cpu"]
            return totals and sum(int(each.rstrip("m")) / (1000 if "m" in each else 1) for each in totals) == cpu

        return self.until({"kind": "ClusterQueue", "metadata": {"name": self.named(queue)}}, check)


class Lab(Submitting):
    def __init__(self, api):
        super().__init__(api)
        self.child("ServiceAccount", "default")

    def run(self, *pods, restarts=0, address=None):
        for pod in pods:
            self._report(pod, "Running", {"running": {}}, restarts, {"podIP": address} if address else {})

    def bind(self, pod, node):
        binding = {"metadata": {"name": name_of(pod)}, "target": {"kind": "Node", "name": name_of(node)}}
        self.api.call("POST", f"/api/v1/namespaces/{self.namespace}/pods/{name_of(pod)}/binding", binding)

    def end(self, *pods, code=0):
        for pod in pods:
            self._report(pod, "Failed" if code else "Succeeded", {"terminated": {"exitCode": code}}, 0, {})

    def _report(self, pod, phase, state, restarts, more):
        def edit(status):
            ready = phase == "Running"
            fields = {"state": state, "ready": ready, "restartCount": restarts, "image": "work", "imageID": ""}
            containers = [{"name": each["name"], **fields} for each in pod["spec"]["containers"]]
            status.update(phase=phase, containerStatuses=containers, **more)
            set_condition(status, "Ready", ready, "Told")

        self.api.edit_status(pod, edit)

    def settled(self):
        """Wait until the operator has had its turn at all that has happened so far."""
        marker = Submitting(self.api).jobset("marker", spec={"suspend": True, "network": {"enableDNSHostnames": False}})
        self.until(
            marker, lambda latest: latest.get("status", {}).get("replicatedJobsStatus", [{}])[0].get("suspended")
        )

    def pods_of(self, job, count=1):
        return self.pods(count, f"job-name={job}")

    def let_go(self, *held):
        for each in held:
            self.api.patch(each, {"metadata": {"finalizers": None}})
