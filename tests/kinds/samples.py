"""A job of each kind that Roadstead runs, for tests that care about all kinds and the details of none."""

from tests.kinds.lab import replicated
from tests.kinds.rays import cluster_spec, workers
from tests.kinds.serving import lws_spec
from tests.kinds.wrapping import component
from tests.support.team import K, template

FINITE = "Job", "JobSet", "TrainJob", "PyTorchJob", "AppWrapper", "Pod"
"""Those that end when their pods do. A Pod is a group of pods."""
ENDLESS = "RayCluster", "LeaderWorkerSet", "RayJob", "RayService", "Deployment", "StatefulSet"


def manifest(kind, name, namespace, spec, labels=None, annotations=None):
    metadata = {"name": name, "namespace": namespace, "labels": labels or {}, "annotations": annotations or {}}
    return {"kind": kind, "metadata": metadata, "spec": spec}


def runtime(namespace):
    """What the TrainJobs need."""
    node = {"template": {"spec": {"containers": [{"name": "node", "image": "work"}]}}}
    step = {"labels": {"trainer.kubeflow.org/trainjob-ancestor-step": "trainer"}}
    jobs = [{"name": "node", "template": {"metadata": step, "spec": node}}]
    spec = {"mlPolicy": {"torch": {}}, "template": {"spec": {"replicatedJobs": jobs}}}
    return manifest("TrainingRuntime", "torch", namespace, spec)


def sample(kind, name, namespace, labels, *, pods=2, cpu=1, script=None):
    """The manifests of one job. `script` is the annotations of its pods."""
    script = dict(script or {})
    pod = template(cpu, annotations=script, restartPolicy="Always" if kind in ENDLESS else "Never")
    batch = {"parallelism": pods, "completions": pods, "template": pod}
    ray = cluster_spec(workers(replicas=pods - 1, pod=pod), head=pod)
    match kind:
        case "Pod":
            labels, script[f"{K}pod-group-total-count"] = labels | {f"{K}pod-group-name": name}, str(pods)
            return [manifest(kind, f"{name}-{index}", namespace, pod["spec"], labels, script) for index in range(pods)]
        case "Job":
            spec = batch
        case "JobSet":
            spec = {"replicatedJobs": [replicated(replicas=pods, pod=pod, job={"backoffLimit": 6})]}
        case "TrainJob":
            node = {"name": "node", "template": {"spec": {"template": {"metadata": {"annotations": script}}}}}
            patch = {"template": {"spec": {"replicatedJobs": [node]}}}
            spec = {
                "runtimeRef": {"name": "torch", "kind": "TrainingRuntime"},
                "trainer": {"numNodes": pods, "resourcesPerNode": {"requests": {"cpu": str(cpu)}}},
                "runtimePatches": [{"manager": "example.com/user", "trainingRuntimeSpec": patch}],
            }
        case "PyTorchJob":
            # With a master, it would finish, and free its quota, while workers still run.
            pod["spec"]["containers"][0]["name"] = "pytorch"
            spec = {"pytorchReplicaSpecs": {"Worker": {"replicas": pods, "restartPolicy": "Never", "template": pod}}}
        case "AppWrapper":
            spec = {"components": [component("Job", f"{name}-work", batch)]}
        case "RayCluster":
            spec = ray
        case "RayJob":
            spec = {"entrypoint": "true", "submissionMode": "HTTPMode", "shutdownAfterJobFinishes": True}
            spec["rayClusterSpec"] = ray
        case "RayService":
            spec = {"serveConfigV2": "applications: []", "rayClusterConfig": ray}
        case "LeaderWorkerSet":
            spec = lws_spec(1, pods, worker=pod)
        case "Deployment" | "StatefulSet":
            pod["metadata"]["labels"] = {"app": name}
            spec = {"replicas": pods, "selector": {"matchLabels": {"app": name}}, "template": pod}
            spec |= {"podManagementPolicy": "Parallel"} if kind == "StatefulSet" else {}
    return [manifest(kind, name, namespace, spec, labels)]
