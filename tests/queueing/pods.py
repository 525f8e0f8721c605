"""A team that submits pods. On a bare API server, it also plays the scheduler and the kubelets."""

from tests.support.team import K, Team, holds, says, template
from tests.support.waiting import eventually

MANAGED, QUEUE, GROUP, TOTAL = (
    K + each for each in ("managed", "queue-name", "pod-group-name", "pod-group-total-count")
)


def gates(pod):
    return [each["name"].removeprefix(K) for each in pod["spec"].get("schedulingGates", ())]


def held(pod):
    return MANAGED in pod["metadata"].get("finalizers", ())


def counts(workload):
    return sorted(each["count"] for each in workload["spec"]["podSets"])


def owned_by(parent, controller=True):
    owner = {key: parent[key] for key in ("apiVersion", "kind")} | {"controller": controller}
    return [owner | {key: parent["metadata"][key] for key in ("name", "uid")}]


class PodTeam(Team):
    def __init__(self, api, labels=None, *, bare=True):
        super().__init__(api, labels)
        account = {"kind": "ServiceAccount", "metadata": {"name": "default", "namespace": self.namespace}}
        api.create(account) if bare else eventually(lambda: api.get(account))

    def pod(self, name, cpu=1, *, queue="main", labels=None, annotations=None, owner=None, **spec):
        metadata = {"name": name, "namespace": self.namespace, "annotations": annotations or {}}
        metadata["labels"] = ({} if queue is None else {QUEUE: queue}) | (labels or {})
        metadata["ownerReferences"] = owned_by(owner) if owner else []
        return self.api.create({"kind": "Pod", "metadata": metadata, "spec": template(cpu, **spec)["spec"]})

    def member(self, name, cpu=1, *, group="group", of=2, labels=None, annotations=None, **more):
        labels, annotations = {GROUP: group} | (labels or {}), {TOTAL: str(of)} | (annotations or {})
        return self.pod(name, cpu, labels=labels, annotations=annotations, **more)

    def replicated(self, kind, name, replicas, cpu=1, *, queue="main", labels=None, annotations=None, pod=None, **spec):
        pod = pod or template(cpu)
        pod["metadata"]["labels"]["app"] = name
        pod["spec"]["restartPolicy"] = "Always"
        spec |= {"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": pod}
        labels = ({QUEUE: queue} if queue else {}) | (labels or {})
        return self.create(kind, name, labels=labels, annotations=annotations, spec=spec)

    def group_workload(self, name="group"):
        return eventually(lambda: self.api.get({"kind": "Workload", "metadata": self._naming(name)}))

    def ungated(self, pod):
        return self.until(pod, lambda latest: not gates(latest))

    def on_hold(self, workload):
        return self.until(workload, lambda latest: says(latest, "QuotaReserved") == ("False", "OnHold"))

    def finished(self, workload):
        """The reason."""
        return says(self.until(workload, lambda latest: holds(latest, "Finished")), "Finished")[1]

    def uses(self, cpu, queue="main"):
        def check(latest):
            (flavor,) = latest["status"]["flavorsReservation"]
            return flavor["resources"][0]["total"] == str(cpu)

        self.until({"kind": "ClusterQueue", "metadata": {"name": self.named(queue)}}, check)

    def settle(self):
        """Return once the operator has dealt with all pods as they are now."""
        marker = self.pod("marker", queue="nowhere")
        self.waits(self.workload_of(marker))
        self.api.delete(marker)
        self.gone(marker)

    def _naming(self, name):
        return {"name": name, "namespace": self.namespace}

    # Playing Kubernetes

    def run(self, pod):
        name = self.ungated(pod)["metadata"]["name"]
        body = {"apiVersion": "v1", "kind": "Binding", "metadata": {"name": name}, "target": {"name": "node"}}
        self.api.call("POST", f"/api/v1/namespaces/{self.namespace}/pods/{name}/binding", body)
        return self.api.edit_status(
            pod, lambda status: status.update(phase="Running", conditions=[{"type": "Ready", "status": "True"}])
        )

    def end(self, pod, phase="Succeeded"):
        ended = self.api.patch(pod, {"status": {"phase": phase}}, "status")
        if "deletionTimestamp" in ended["metadata"]:
            self.api.delete(pod, gracePeriodSeconds=0)

    def stopping(self, pod):
        return self.until(pod, lambda latest: "deletionTimestamp" in latest["metadata"])
