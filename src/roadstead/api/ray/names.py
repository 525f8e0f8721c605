"""The labels, annotations and ports that KubeRay and Ray's own tools go by."""

GROUP = "ray.io"
CONTROLLER = f"{GROUP}/kuberay-operator"
KUBERAY_VERSION = "v1.7.0"
"""The release whose API this is."""

# Labels of pods
CLUSTER = f"{GROUP}/cluster"
NODE_TYPE = f"{GROUP}/node-type"
NODE_GROUP = f"{GROUP}/group"
IS_NODE = f"{GROUP}/is-ray-node"
IDENTIFIER = f"{GROUP}/identifier"
REPLICA_INDEX = f"{GROUP}/worker-group-replica-index"
REPLICA_NAME = f"{GROUP}/worker-group-replica-name"
HOST_INDEX = f"{GROUP}/replica-host-index"
SERVES = f"{GROUP}/serve"
MADE_BY_KUBERAY = {"app.kubernetes.io/name": "kuberay", "app.kubernetes.io/created-by": "kuberay-operator"}

HEAD, WORKER, HEAD_GROUP = "head", "worker", "headgroup"

# Labels of what a RayJob, a RayService or a RayCronJob makes
ORIGIN_NAME = f"{GROUP}/originated-from-cr-name"
ORIGIN_KIND = f"{GROUP}/originated-from-crd"
SUBMISSION_MODE = f"{GROUP}/job-submission-mode"
CRON_JOB = f"{GROUP}/cronjob-name"

# Annotations that users write
SERVE_SERVICE = f"{GROUP}/enable-serve-service"
OWN_COMMAND = f"{GROUP}/overwrite-container-cmd"
NO_HEAD_RESTART = f"{GROUP}/disable-provisioned-head-restart"
FAULT_TOLERANT = f"{GROUP}/ft-enabled"
STORAGE_NAMESPACE = f"{GROUP}/external-storage-namespace"
CLEANUP_TIMEOUT = f"{GROUP}/gcs-ft-deletion-timeout"
INITIALIZING_TIMEOUT = f"{GROUP}/initializing-timeout"

# Annotations that the controllers write
VERSION = f"{GROUP}/kuberay-version"
RECREATE_HASH = f"{GROUP}/upgrade-strategy-recreate-hash"
CLUSTER_HASH = f"{GROUP}/hash-without-replicas-and-workers-to-delete"
GROUP_COUNT = f"{GROUP}/num-worker-groups"
SCHEDULED_AT = f"{GROUP}/cronjob-scheduled-timestamp"

REDIS_FINALIZER = f"{GROUP}/gcs-ft-redis-cleanup-finalizer"
JOB_FINALIZER = f"{GROUP}/rayjob-finalizer"
SERVICE_FINALIZER = f"{GROUP}/rayservice-finalizer"

TOKEN_KEY = "auth_token"

GCS_PORT, DASHBOARD_PORT, CLIENT_PORT, SERVE_PORT, METRICS_PORT, AGENT_PORT = 6379, 8265, 10001, 8000, 8080, 52365


def shortened(name: str) -> str:
    """Its last 50 characters, made to start with a letter."""
    tail = name[-50:]
    return tail if tail[:1].isalpha() else f"r{tail[1:]}"
