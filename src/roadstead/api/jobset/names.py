"""The labels and annotations of a JobSet's children, and how the children are named."""

CONTROLLER = "jobset.sigs.k8s.io/jobset-controller"

# Each of these is both a label and an annotation, of a Job and of its pods.
NAME = "jobset.sigs.k8s.io/jobset-name"
UID = "jobset.sigs.k8s.io/jobset-uid"
REPLICATED_JOB = "jobset.sigs.k8s.io/replicatedjob-name"
INDEX = "jobset.sigs.k8s.io/job-index"
REPLICAS = "jobset.sigs.k8s.io/replicatedjob-replicas"
GLOBAL_INDEX = "jobset.sigs.k8s.io/job-global-index"
GLOBAL_REPLICAS = "jobset.sigs.k8s.io/global-replicas"
GROUP = "jobset.sigs.k8s.io/group-name"
GROUP_INDEX = "jobset.sigs.k8s.io/job-group-index"
GROUP_REPLICAS = "jobset.sigs.k8s.io/group-replicas"
JOB_KEY = "jobset.sigs.k8s.io/job-key"
ATTEMPT = "jobset.sigs.k8s.io/restart-attempt"
JOB_ATTEMPT = "jobset.sigs.k8s.io/job-restart-attempt"
COORDINATOR = "jobset.sigs.k8s.io/coordinator"

PRIORITY_LABEL = "jobset.sigs.k8s.io/priority"
EXCLUSIVE_ANNOTATION = "alpha.jobset.sigs.k8s.io/exclusive-topology"
BY_SELECTOR_ANNOTATION = "alpha.jobset.sigs.k8s.io/node-selector"
RESERVED_NODE_LABEL = "alpha.jobset.sigs.k8s.io/namespaced-job"
RESERVED_NODE_TAINT = "alpha.jobset.sigs.k8s.io/no-schedule"


def job_name(jobset: str, replicated_job: str, index: int) -> str:
    return f"{jobset}-{replicated_job}-{index}"


def host_name(jobset: str, subdomain: str, replicated_job: str, index: int, pod: int) -> str:
    return f"{job_name(jobset, replicated_job, index)}-{pod}.{subdomain}"


def claim_name(jobset: str, template: str) -> str:
    return f"{template}-{jobset}"
