"""Who may do what: the operator, and the people who use it."""

from collections.abc import Iterable

from roadstead.api.batch import JOBS
from roadstead.api.kueue import visibility
from roadstead.api.kueue.crds import KUEUE_KINDS
from roadstead.api.kueue.local_queue import LOCAL_QUEUES
from roadstead.api.kueue.workload import WORKLOADS
from roadstead.api.own.explanation import EXPLANATIONS
from roadstead.api.own.usage import USAGE_RECORDS
from roadstead.api.pods import PODS
from roadstead.api.rbac import READ, WRITE, Right, may
from roadstead.api.trainer.runtime import CLUSTER_RUNTIMES
from roadstead.installation.plan import Plan
from roadstead.kinds.trainer.keeper import VERSION_MAP
from roadstead.kube.authority import SECRET_NAME, SECRETS
from roadstead.kube.crds import DEFINITIONS
from roadstead.kube.election import LEASES
from roadstead.kube.events import EVENTS
from roadstead.kube.hook_registry import CONFIGURATION_NAME, MUTATING, VALIDATING
from roadstead.operator.families import Family
from roadstead.operator.rights import for_queueing, for_visibility


def _all(rights: Iterable[set[Right]]) -> set[Right]:
    return set().union(*rights)


# The operator.


def of_any_operator() -> set[Right]:
    """It cannot create a webhook configuration, so none that was deleted with its installation comes back."""
    return (
        for_queueing()
        | _all(may(each, *READ, "patch", name=CONFIGURATION_NAME) for each in (MUTATING, VALIDATING))
        | _all(may(DEFINITIONS, "patch", name=each.resource.qualified_name) for each in KUEUE_KINDS)
        # Even with the visibility API off, it must remove what a process with that API on has left.
        | {each for each in for_visibility() if each.resource == "apiservices" and each.verb in ("get", "delete")}
    )


def of_operator(plan: Plan) -> set[Right]:
    rights = of_any_operator() | _all(family.rights(mode) for family, mode in plan.families.items())
    return rights | for_visibility() if plan.settings.visibility_server else rights


AT_HOME = (
    may(LEASES, "get", "create", "patch")
    | may(SECRETS, "get", "create")
    | may(SECRETS, *READ, "patch", name=SECRET_NAME)
)
"""The operator's rights in its own namespace, where the workers' kubeconfigs are too."""


# People.

VIEW = _all(may(each, *READ) for each in (JOBS, PODS, EVENTS, WORKLOADS, LOCAL_QUEUES)) | {
    Right("", "pods/log", "get"),
    *may(EXPLANATIONS, "create"),  # It is a question, and is never stored.
    Right(visibility.GROUP, "localqueues/pendingworkloads", "get"),
}
"""To follow jobs in a namespace."""
SUBMIT = VIEW | may(JOBS, *WRITE) | {Right("", "configmaps", "create")}  # for the files that travel with a job
ADMINISTER = (
    SUBMIT
    | _all(may(each.resource, *READ, *WRITE) for each in KUEUE_KINDS)
    | may(USAGE_RECORDS, *READ, "delete")
    | {Right(visibility.GROUP, "clusterqueues/pendingworkloads", "get")}
)


def on_jobs_of(family: Family, *verbs: str, cluster_wide: bool = False) -> set[Right]:
    kinds = *family.jobs, *(each.resource for each in family.crds)
    return _all(may(each, *verbs) for each in kinds if each.namespaced or cluster_wide)


def public(family: Family) -> set[Right]:
    """What Kubeflow's SDK reads outside the user's namespace, where no RoleBinding reaches."""
    if not any(each.resource.kind == CLUSTER_RUNTIMES.kind for each in family.crds):
        return set()
    return may(CLUSTER_RUNTIMES, *READ) | {Right("", "configmaps", "get", VERSION_MAP)}
