"""Kueue's kinds as `kubectl` shows them: short names, columns and selectable fields."""

from roadstead.api.crd import AGE, Column, CustomKind, Version, condition_column
from roadstead.api.kueue.admission_check import ADMISSION_CHECKS
from roadstead.api.kueue.cluster_queue import CLUSTER_QUEUES
from roadstead.api.kueue.cohort import COHORTS
from roadstead.api.kueue.flavor import RESOURCE_FLAVORS
from roadstead.api.kueue.local_queue import LOCAL_QUEUES
from roadstead.api.kueue.priority_class import WORKLOAD_PRIORITY_CLASSES
from roadstead.api.kueue.provisioning_config import PROVISIONING_CONFIGS
from roadstead.api.kueue.topology import TOPOLOGIES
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
_PRIORITY_CLASS = Version(WORKLOAD_PRIORITY_CLASSES, columns=(Column("Value", ".value", "integer"),))

KUEUE_KINDS = (
    CustomKind((Version(RESOURCE_FLAVORS),), short_names=("flavor", "flavors", "rf")),
    CustomKind((Version(COHORTS),), short_names=("co",)),
    CustomKind((_CLUSTER_QUEUE,), short_names=("cq",)),
    CustomKind((_LOCAL_QUEUE,), short_names=("queue", "queues", "lq")),
    CustomKind((_PRIORITY_CLASS,), short_names=("wpc",)),
    CustomKind((Version(ADMISSION_CHECKS),), short_names=("ac",)),
    CustomKind((Version(PROVISIONING_CONFIGS),), short_names=("prc",)),
    CustomKind((Version(TOPOLOGIES),), short_names=("topo",)),
    CustomKind((_WORKLOAD,), short_names=("kwl", "kueueworkload", "kueueworkloads")),
)
