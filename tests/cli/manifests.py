"""Small queues and Jobs."""

GPU = "nvidia.com/gpu"


def kueue(kind, name, namespace=None, **fields):
    metadata = {"name": name, **({"namespace": namespace} if namespace else {})}
    return {"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": kind, "metadata": metadata, **fields}


def cluster_queue(name, flavor, gpus, **spec):
    quotas = [{"name": GPU, "nominalQuota": gpus}, {"name": "cpu", "nominalQuota": "10000m"}]
    group = {"coveredResources": [GPU, "cpu"], "flavors": [{"name": flavor, "resources": quotas}]}
    return kueue("ClusterQueue", name, spec={"namespaceSelector": {}, "resourceGroups": [group], **spec})


def local_queue(namespace, name, leads_to):
    return kueue("LocalQueue", name, namespace, spec={"clusterQueue": leads_to})


def template(gpus, runtime="1h"):
    container = {"name": "main", "image": "none", "resources": {"limits": {GPU: gpus, "cpu": "500m"}}}
    return {
        "metadata": {"annotations": {"roadstead.dev/simulated-runtime": runtime}},
        "spec": {"restartPolicy": "Never", "containers": [container]},
    }


def job(namespace, name, queue, *, gpus=1, pods=1, runtime="1h", priority_class=None):
    labels = {"kueue.x-k8s.io/queue-name": queue} if queue else {}
    if priority_class:
        labels["kueue.x-k8s.io/priority-class"] = priority_class
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"namespace": namespace, "name": name, "labels": labels},
        "spec": {"parallelism": pods, "completions": pods, "template": template(gpus, runtime)},
    }
