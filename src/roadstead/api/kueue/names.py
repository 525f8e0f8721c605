"""The names that Kueue's API gives to its group and to its labels, annotations and finalizers."""

GROUP = "kueue.x-k8s.io"
VERSION = "v1beta2"

# Labels that users put on jobs.
QUEUE_LABEL = f"{GROUP}/queue-name"
PRIORITY_CLASS_LABEL = f"{GROUP}/priority-class"
MAX_EXECUTION_TIME_LABEL = f"{GROUP}/max-exec-time-seconds"

# Annotations that users put on jobs.
MIN_PARALLELISM_ANNOTATION = f"{GROUP}/job-min-parallelism"
COMPLETIONS_EQUAL_PARALLELISM_ANNOTATION = f"{GROUP}/job-completions-equal-parallelism"
ELASTIC_JOB_ANNOTATION = f"{GROUP}/elastic-job"
ADMISSION_GATED_BY_ANNOTATION = f"{GROUP}/admission-gated-by"

# On Workloads.
JOB_UID_LABEL = f"{GROUP}/job-uid"
SLICE_REPLACEMENT_ANNOTATION = f"{GROUP}/workload-slice-replacement-for"

# Written to pod templates when a job starts.
POD_SET_LABEL = f"{GROUP}/podset"
LOCAL_QUEUE_LABEL = f"{GROUP}/local-queue-name"
CLUSTER_QUEUE_LABEL = f"{GROUP}/cluster-queue-name"
WORKLOAD_ANNOTATION = f"{GROUP}/workload"

# Scheduling gates.
TOPOLOGY_GATE = f"{GROUP}/topology"

# The controllers of admission checks.
PROVISIONING_CONTROLLER = f"{GROUP}/provisioning-request"

IN_USE_FINALIZER = f"{GROUP}/resource-in-use"
