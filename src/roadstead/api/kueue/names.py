"""The names that Kueue's API gives to its group and to its labels, annotations and finalizers."""

GROUP = "kueue.x-k8s.io"
VERSION = "v1beta2"

# Labels that users put on jobs.
QUEUE_LABEL = f"{GROUP}/queue-name"
PRIORITY_CLASS_LABEL = f"{GROUP}/priority-class"
MAX_EXECUTION_TIME_LABEL = f"{GROUP}/max-exec-time-seconds"
PREBUILT_WORKLOAD = f"{GROUP}/prebuilt-workload-name"  # Also an annotation, which has room for longer names.

# Annotations that users put on jobs.
MIN_PARALLELISM_ANNOTATION = f"{GROUP}/job-min-parallelism"
COMPLETIONS_EQUAL_PARALLELISM_ANNOTATION = f"{GROUP}/job-completions-equal-parallelism"
ELASTIC_JOB_ANNOTATION = f"{GROUP}/elastic-job"
ADMISSION_GATED_BY_ANNOTATION = f"{GROUP}/admission-gated-by"
PROVISIONING_PREFIX = f"provreq.{GROUP}/"

# Annotations that users put on pod templates.
REQUIRED_TOPOLOGY_ANNOTATION = f"{GROUP}/podset-required-topology"
PREFERRED_TOPOLOGY_ANNOTATION = f"{GROUP}/podset-preferred-topology"
UNCONSTRAINED_TOPOLOGY_ANNOTATION = f"{GROUP}/podset-unconstrained-topology"
SLICE_TOPOLOGY_ANNOTATION = f"{GROUP}/podset-slice-required-topology"
SLICE_SIZE_ANNOTATION = f"{GROUP}/podset-slice-size"
SLICE_CONSTRAINTS_ANNOTATION = f"{GROUP}/podset-slice-required-topology-constraints"
POD_SET_GROUP_ANNOTATION = f"{GROUP}/podset-group-name"

# On pods that are queued themselves.
MANAGED = f"{GROUP}/managed"  # A label, and a finalizer.
POD_GROUP_NAME = f"{GROUP}/pod-group-name"  # A label, or an annotation, which wins.
POD_GROUP_INDEX_LABEL = f"{GROUP}/pod-group-pod-index"
POD_GROUP_INDEX_SOURCE_ANNOTATION = f"{GROUP}/pod-group-pod-index-label"
POD_GROUP_SIZE_ANNOTATION = f"{GROUP}/pod-group-total-count"
FAST_ADMISSION_ANNOTATION = f"{GROUP}/pod-group-fast-admission"
SERVING_ANNOTATION = f"{GROUP}/pod-group-serving"
RETRIABLE_ANNOTATION = f"{GROUP}/retriable-in-group"
ROLE_ANNOTATION = f"{GROUP}/role-hash"
INDEX_OFFSET_ANNOTATION = f"{GROUP}/pod-index-offset"  # The lowest index in the pod's set.
PARENT_ANNOTATION = f"{GROUP}/pod-suspending-parent"

# On Workloads.
GROUP_WORKLOAD_ANNOTATION = f"{GROUP}/is-group-workload"
OWNER_KIND_ANNOTATION = f"{GROUP}/job-owner-gvk"
OWNER_NAME_ANNOTATION = f"{GROUP}/job-owner-name"
JOB_UID_LABEL = f"{GROUP}/job-uid"
SLICE_REPLACEMENT_ANNOTATION = f"{GROUP}/workload-slice-replacement-for"
SLICE_NAME_ANNOTATION = f"{GROUP}/workload-slice-name"  # On the pods of an elastic job too.

# Written to pod templates when a job starts.
POD_SET_LABEL = f"{GROUP}/podset"
LOCAL_QUEUE_LABEL = f"{GROUP}/local-queue-name"
CLUSTER_QUEUE_LABEL = f"{GROUP}/cluster-queue-name"
WORKLOAD_ANNOTATION = f"{GROUP}/workload"

# Scheduling gates.
ADMISSION_GATE = f"{GROUP}/admission"
TOPOLOGY_GATE = f"{GROUP}/topology"
ELASTIC_GATE = f"{GROUP}/elastic-job"

# The controllers of admission checks.
PROVISIONING_CONTROLLER = f"{GROUP}/provisioning-request"

IN_USE_FINALIZER = f"{GROUP}/resource-in-use"

MULTIKUEUE = "kueue.x-k8s.io/multikueue"
"""The `managedBy` of a job that runs in another cluster, and the controller of the check that sends it there."""

# On what a manager makes in a worker cluster.
ORIGIN_LABEL = f"{GROUP}/multikueue-origin"
ORIGIN_UID_ANNOTATION = f"{GROUP}/multikueue-origin-uid"
WORKER_POD_LABEL = f"{GROUP}/multikueue-worker-workload-pod"
