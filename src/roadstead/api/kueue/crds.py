"""Kueue's kinds as `kubectl` shows them: short names, columns and selectable fields."""

from roadstead.api.crd import AGE, Column, CustomKind, Version, condition_column
from roadstead.api.dialect import Dialect
from roadstead.api.kueue.admission_check import ADMISSION_CHECKS
from roadstead.api.kueue.cluster_queue import CLUSTER_QUEUES
from roadstead.api.kueue.cohort import COHORTS
from roadstead.api.kueue.flavor import RESOURCE_FLAVORS
from roadstead.api.kueue.local_queue import LOCAL_QUEUES
from roadstead.api.kueue.multikueue import WORKER_CLUSTERS, WORKER_CONFIGS
from roadstead.api.kueue.priority_class import WORKLOAD_PRIORITY_CLASSES
from roadstead.api.kueue.provisioning_config import PROVISIONING_CONFIGS
from roadstead.api.kueue.topology import TOPOLOGIES
from roadstead.api.kueue.v1beta1 import others, queues, workload
from roadstead.api.kueue.workload import WORKLOADS

_CLUSTER_QUEUE = Version(
    CLUSTER_QUEUES,
    columns=(
        Column("Cohort", ".spec.cohortName"),
        Column("Strategy", ".spec.queueingStrategy", wide=True),
        Column("Pending Workloads", ".status.pendingWorkloads", "integer"),
        Column("Admitted Workloads", ".status.admittedWorkloads", "integer", wide=True),
    ),
)
_LOCAL_QUEUE = Version(
    LOCAL_QUEUES,
    columns=(
        Column("ClusterQueue", ".spec.clusterQueue"),
        Column("Pending Workloads", ".status.pendingWorkloads", "integer"),
        Column("Admitted Workloads", ".status.admittedWorkloads", "integer"),
    ),
)
_WORKLOAD = Version(
    WORKLOADS,
    columns=(
        Column("Queue", ".spec.queueName"),
        Column("Reserved in", ".status.admission.clusterQueue"),
        condition_column("Admitted"),
        condition_column("Finished"),
        AGE,
    ),
    selectable_fields=(".status.admission.clusterQueue",),
)
_WORKER_CLUSTER = Version(WORKER_CLUSTERS, columns=(Column("Connected", condition_column("Active").path), AGE))
_PRIORITY_CLASS = Version(WORKLOAD_PRIORITY_CLASSES, columns=(Column("Value", ".value", "integer"),))


def _kind(stored: Version, v1beta1: Dialect, *short_names: str, deprecated: bool = True) -> CustomKind:
    return CustomKind((stored, stored.earlier("v1beta1", v1beta1, deprecated=deprecated)), short_names)


KUEUE_KINDS = (
    _kind(Version(RESOURCE_FLAVORS), others.UNCHANGED, "flavor", "flavors", "rf"),
    _kind(Version(COHORTS), queues.COHORT, "co"),
    _kind(_CLUSTER_QUEUE, queues.CLUSTER_QUEUE, "cq"),
    _kind(_LOCAL_QUEUE, queues.LOCAL_QUEUE, "queue", "queues", "lq"),
    _kind(_PRIORITY_CLASS, others.PRIORITY_CLASS, "wpc"),
    _kind(Version(ADMISSION_CHECKS), others.ADMISSION_CHECK, "ac"),
    _kind(Version(PROVISIONING_CONFIGS), others.PROVISIONING_CONFIG, "prc"),
    _kind(Version(TOPOLOGIES), others.UNCHANGED, "topo"),
    _kind(_WORKER_CLUSTER, others.WORKER_CLUSTER, "mkc"),
    _kind(Version(WORKER_CONFIGS), others.WORKER_CONFIG, "mkconf", deprecated=False),
    _kind(_WORKLOAD, workload.WORKLOAD, "kwl", "kueueworkload", "kueueworkloads"),
)
