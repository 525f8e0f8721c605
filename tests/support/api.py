"""A plain, blocking API client for tests. It shares no code with the product, and is far quicker than kubectl."""

import base64
import http.client
import json
import select
import ssl
import tempfile
import threading
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import yaml

_GROUPS = {
    "v1": "Namespace Pod Node Event LimitRange Service ConfigMap Secret PodTemplate ResourceQuota ServiceAccount"
    " PersistentVolumeClaim PersistentVolume",
    "apps/v1": "Deployment StatefulSet ReplicaSet ControllerRevision",
    "batch/v1": "Job CronJob",
    "coordination.k8s.io/v1": "Lease",
    "networking.k8s.io/v1": "Ingress NetworkPolicy",
    "node.k8s.io/v1": "RuntimeClass",
    "scheduling.k8s.io/v1": "PriorityClass",
    "apiextensions.k8s.io/v1": "CustomResourceDefinition",
    "kueue.x-k8s.io/v1beta2": "ResourceFlavor ClusterQueue LocalQueue Cohort Workload WorkloadPriorityClass"
    " Topology AdmissionCheck ProvisioningRequestConfig MultiKueueCluster MultiKueueConfig",
    "autoscaling/v2": "HorizontalPodAutoscaler",
    "jobset.x-k8s.io/v1alpha2": "JobSet",
    "trainer.kubeflow.org/v1alpha1": "TrainJob TrainingRuntime ClusterTrainingRuntime",
    "kubeflow.org/v1": "PyTorchJob",
    "leaderworkerset.x-k8s.io/v1": "LeaderWorkerSet",
    "workload.codeflare.dev/v1beta2": "AppWrapper",
    "ray.io/v1": "RayCluster RayJob RayService RayCronJob",
    "roadstead.dev/v1alpha1": "Explanation UsageRecord",
    "route.openshift.io/v1": "Route",
    "rbac.authorization.k8s.io/v1": "Role RoleBinding ClusterRoleBinding",
}
API_VERSIONS = {kind: version for version, kinds in _GROUPS.items() for kind in kinds.split()}


class Refused(Exception):
    def __init__(self, status, message):
        super().__init__(f"{status}: {message}")
        self.status = status


class Api:
    """Objects are dicts. Methods that take one use only its kind, name and namespace."""

    def __init__(self, kubeconfig):
        config = yaml.safe_load(Path(kubeconfig).read_text())
        cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
        self._address = urlsplit(cluster["server"]).netloc
        self._tls = ssl.create_default_context(cadata=base64.b64decode(cluster["certificate-authority-data"]).decode())
        with tempfile.NamedTemporaryFile() as chain:
            chain.write(base64.b64decode(user["client-certificate-data"]) + base64.b64decode(user["client-key-data"]))
            chain.flush()
            self._tls.load_cert_chain(chain.name)
        self._local = threading.local()

    def call(self, *arguments):
        return json.loads(self.raw(*arguments))

    def raw(self, method, path, body=None, content_type="application/json"):
        if not hasattr(self._local, "connection"):
            self._local.connection = http.client.HTTPSConnection(self._address, context=self._tls, timeout=60)
        connection = self._local.connection
        if connection.sock and select.select([connection.sock], [], [], 0)[0]:  # The server has closed an idle one.
            connection.close()
        try:
            connection.request(method, path, None if body is None else json.dumps(body), {"Content-Type": content_type})
            response = connection.getresponse()
            data = response.read()
        except BaseException:
            connection.close()
            raise
        if response.status >= 300:
            raise Refused(response.status, json.loads(data)["message"] if data.startswith(b"{") else data.decode())
        return data

    def create(self, manifest):
        manifest = {"apiVersion": API_VERSIONS.get(manifest["kind"])} | manifest
        return self.call("POST", collection(manifest, manifest["metadata"].get("namespace")), manifest)

    def get(self, target):
        """The object as it is now, or None."""
        try:
            return self.call("GET", _path(target))
        except Refused as refusal:
            if refusal.status != 404:
                raise
            return None

    def list(self, kind, namespace=None, **query):
        found = self.call("GET", f"{collection({'kind': kind}, namespace)}?{urlencode(query)}")
        return [{"kind": kind, "apiVersion": found["apiVersion"]} | each for each in found["items"]]

    def patch(self, target, changes, subresource=""):
        path = f"{_path(target)}/{subresource}".rstrip("/")
        return self.call("PATCH", path, changes, "application/merge-patch+json")

    def edit_status(self, target, edit):
        """Call `edit(status)` on the latest version until the result can be stored."""
        while True:
            latest = self.call("GET", _path(target))
            edit(latest.setdefault("status", {}))
            try:
                return self.call("PUT", f"{_path(target)}/status", latest)
            except Refused as refusal:
                if refusal.status != 409:
                    raise

    def delete(self, target, propagation="Background", **options):
        return self.call("DELETE", _path(target), {"propagationPolicy": propagation, **options})


def collection(target, namespace):
    version, kind = target.get("apiVersion") or API_VERSIONS[target["kind"]], target["kind"].lower()
    plural = kind[:-1] + "ies" if kind.endswith("y") else kind + ("es" if kind.endswith("s") else "s")
    root = "/api/v1" if version == "v1" else f"/apis/{version}"
    return f"{root}/namespaces/{namespace}/{plural}" if namespace else f"{root}/{plural}"


def _path(target):
    return f"{collection(target, target['metadata'].get('namespace'))}/{target['metadata']['name']}"
