"""Valid manifests of Kueue's kinds, for a test to spoil in one place."""

NOW = "2026-01-01T00:00:00Z"


def manifest(kind, name="example", /, **spec):
    return {"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": kind, "metadata": {"name": name}, "spec": spec}


def group(*flavors, resources=("cpu",), **quota):
    quotas = [{"name": resource, "nominalQuota": 4, **quota} for resource in resources]
    return {
        "coveredResources": list(resources),
        "flavors": [{"name": flavor, "resources": quotas} for flavor in flavors or ["default"]],
    }


def template(**container):
    return {"spec": {"containers": [{"name": "main", "image": "busybox", **container}]}}


def pod_set(name="main", count=2, requests=None, **fields):
    resources = {"requests": requests or {"cpu": "1"}}
    return {"name": name, "count": count, "template": template(resources=resources), **fields}


def condition(type, status="True"):
    return {"type": type, "status": status, "reason": type, "message": "", "lastTransitionTime": NOW}


def reserved(*also, **assignment):
    """The status of a Workload that holds quota for one `pod_set()`."""
    given = {"name": "main", "count": 2, "flavors": {"cpu": "default"}, "resourceUsage": {"cpu": "2"}, **assignment}
    return {
        "conditions": [condition(type) for type in ("QuotaReserved", *also)],
        "admission": {"clusterQueue": "team", "podSetAssignments": [given]},
    }


def check_state(state, *updates):
    return {"name": "budget", "state": state, "message": "", "lastTransitionTime": NOW, "podSetUpdates": list(updates)}


def paths(errors):
    return [error.path for error in errors]
