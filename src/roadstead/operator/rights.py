"""What the operator must be allowed, whichever kinds it serves. Each family adds what it needs."""

from roadstead.api.apps import DEPLOYMENTS, STATEFUL_SETS
from roadstead.api.batch import JOBS
from roadstead.api.core import LIMIT_RANGES, NAMESPACES, PRIORITY_CLASSES, RUNTIME_CLASSES
from roadstead.api.devices import CLAIM_TEMPLATES, DEVICE_CLASSES, RESOURCE_SLICES
from roadstead.api.kueue import visibility
from roadstead.api.kueue.admission_check import ADMISSION_CHECKS
from roadstead.api.kueue.cluster_queue import CLUSTER_QUEUES
from roadstead.api.kueue.cohort import COHORTS
from roadstead.api.kueue.crds import KUEUE_KINDS
from roadstead.api.kueue.flavor import RESOURCE_FLAVORS
from roadstead.api.kueue.local_queue import LOCAL_QUEUES
from roadstead.api.kueue.multikueue import WORKER_CLUSTERS
from roadstead.api.kueue.topology import TOPOLOGIES
from roadstead.api.kueue.workload import WORKLOADS
from roadstead.api.nodes import NODES
from roadstead.api.own.usage import USAGE_RECORDS
from roadstead.api.pods import PODS
from roadstead.api.provisioning import POD_TEMPLATES, PROVISIONING_REQUESTS
from roadstead.api.rbac import READ, Right, may
from roadstead.kube.crds import DEFINITIONS
from roadstead.kube.events import EVENTS


def for_queueing() -> set[Right]:
    watched = (
        *(each.resource for each in KUEUE_KINDS),
        *(NAMESPACES, NODES, LIMIT_RANGES, PRIORITY_CLASSES, RUNTIME_CLASSES, DEFINITIONS),
        *(CLAIM_TEMPLATES, DEVICE_CLASSES, RESOURCE_SLICES, POD_TEMPLATES, PROVISIONING_REQUESTS),
        *(PODS, JOBS, DEPLOYMENTS, STATEFUL_SETS),
    )
    with_status = WORKLOADS, CLUSTER_QUEUES, LOCAL_QUEUES, COHORTS, ADMISSION_CHECKS, WORKER_CLUSTERS, JOBS, PODS
    finalized = WORKLOADS, CLUSTER_QUEUES, RESOURCE_FLAVORS, TOPOLOGIES, ADMISSION_CHECKS, WORKER_CLUSTERS
    return set().union(
        *(may(each, *READ) for each in watched),
        *(may(each, "patch") for each in (*finalized, NAMESPACES, JOBS, PODS)),
        *(may(each, "patch", subresource="status") for each in with_status),
        *(may(each, "create", "delete") for each in (WORKLOADS, POD_TEMPLATES, PROVISIONING_REQUESTS)),
        *(may(each, "delete") for each in (PODS, JOBS, STATEFUL_SETS)),  # Retention deletes jobs.
        # Where owner references are checked, this is the right to be waited for by an owner's deletion.
        *(may(each, "update", subresource="finalizers") for each in (WORKLOADS, JOBS, PODS, STATEFUL_SETS)),
        may(USAGE_RECORDS, *READ, "create", "patch"),
        may(EVENTS, "create", "patch"),
        {Right("authentication.k8s.io", "tokenreviews", "create")},
        {Right("authorization.k8s.io", "subjectaccessreviews", "create")},
    )


def for_visibility() -> set[Right]:
    """Creation cannot be limited to a name."""
    group = "apiregistration.k8s.io"
    names = [f"{version}.{visibility.GROUP}" for version in visibility.VERSIONS]
    return {
        Right(group, "apiservices", "create"),
        *(Right(group, "apiservices", verb, name) for verb in ("get", "patch", "delete") for name in names),
        Right("", "configmaps", "get", "extension-apiserver-authentication"),
    }
