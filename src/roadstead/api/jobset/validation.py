"""What is wrong with a JobSet, beyond what its CRD refuses."""

import re
from collections import Counter
from collections.abc import Container, Iterable

from roadstead.api.checks import (
    Errors,
    check_label_value,
    check_qualified_name,
    check_service_name,
    did_you_mean,
    entry,
    is_dns_label,
    shown,
)
from roadstead.api.embedded import plain
from roadstead.api.equivalence import changed_paths
from roadstead.api.jobset import names
from roadstead.api.jobset.defaults import job_template
from roadstead.api.jobset.model import MAX_JOBS, MAX_RESTARTABLE_JOBS, FailurePolicy, JobSet, ReplicatedJob
from roadstead.api.jobset.patterns import MAX_PATTERNS, PatternError, compiled
from roadstead.api.kueue.names import QUEUE_LABEL
from roadstead.api.meta import FieldError
from roadstead.api.model import Json, patched

MAX_INT32 = 2**31 - 1
FAILURE_REASONS = (
    "BackoffLimitExceeded",
    "DeadlineExceeded",
    "FailedIndexes",
    "MaxFailedIndexesExceeded",
    "PodFailurePolicy",
)

_RULE_NAME = re.compile("[A-Za-z]([A-Za-z0-9_,:]{0,126}[A-Za-z0-9_])?")
_POD_SUFFIX = "-xxxxx"
_WITHOUT_PLACEMENT = {
    "metadata": {"labels": None, "annotations": None},
    "spec": dict.fromkeys(("nodeSelector", "tolerations", "schedulingGates")),
}


def check_jobset(jobset: JobSet) -> Errors:
    """Its Job templates must have the right shape."""
    spec = jobset.spec
    if not spec.replicated_jobs:
        yield FieldError("spec.replicatedJobs", "must list at least one")
    if (total := sum(each.replicas for each in spec.replicated_jobs)) > MAX_JOBS:
        yield FieldError("spec.replicatedJobs", f"may have at most {MAX_JOBS} Jobs in all, not {total}")
    known: set[str] = set()
    for index, job in enumerate(spec.replicated_jobs):
        yield from _check_job(jobset, job, f"spec.replicatedJobs[{index}]", known)
        known.add(job.name)
    if spec.network and spec.network.subdomain:
        yield from check_service_name(spec.network.subdomain, "spec.network.subdomain")
    if spec.success_policy:
        yield from _check_targets(spec.success_policy.target_replicated_jobs, known, "spec.successPolicy")
    if spec.failure_policy:
        yield from _check_failure_policy(jobset, spec.failure_policy, known)
    if spec.managed_by and (len(spec.managed_by) > 63 or not re.fullmatch(r"[a-z0-9][-a-z0-9.]*/\S+", spec.managed_by)):
        yield FieldError("spec.managedBy", "must be a path such as example.com/controller, of at most 63 characters")
    yield from _check_exclusive(jobset.metadata.annotations, "metadata.annotations")
    yield from _check_coordinator(jobset)
    yield from _check_claims(jobset)


def check_change(new: JobSet, old: JobSet) -> Errors:
    """The CRD keeps the policies as they are. This does so for the Jobs."""

    def changed(dropped: Json) -> list[str]:
        return list(changed_paths(_jobs(old, dropped), _jobs(new, dropped), "spec.replicatedJobs"))

    if paths := changed({"spec": {"template": _WITHOUT_PLACEMENT}}):
        yield from (FieldError(path, "cannot be changed") for path in paths)
    elif not (new.spec.suspend or old.spec.suspend):
        yield from (FieldError(path, "can change only while the JobSet is suspended") for path in changed({}))


def _jobs(jobset: JobSet, dropped: Json) -> list[Json]:
    return [
        plain(each) | {"replicas": each.replicas, "template": patched(job_template(each), dropped)}
        for each in jobset.spec.replicated_jobs
    ]


def _check_job(jobset: JobSet, job: ReplicatedJob, path: str, earlier: Container[str]) -> Errors:
    spec, metadata = job.view.spec, job.view.metadata
    yield from check_service_name(job.group_name, f"{path}.groupName")
    for field, count in (
        ("replicas", job.replicas),
        ("template.spec.parallelism", spec.parallelism),
        ("template.spec.completions", spec.completions or 0),
    ):
        if count < 0:
            yield FieldError(f"{path}.{field}", f"cannot be negative, but is {count}")
    if job.replicas * spec.parallelism > MAX_INT32:
        yield FieldError(f"{path}.replicas", f"times the parallelism may be at most {MAX_INT32}")
    stated = job_template(job)["spec"]
    if not stated["template"]["spec"].get("containers"):
        yield FieldError(f"{path}.template.spec.template.spec.containers", "must list at least one")
    if (restarts := stated["template"]["spec"]["restartPolicy"]) not in ("OnFailure", "Never"):
        problem = f"must be OnFailure or Never, not {shown(restarts)}"
        yield FieldError(f"{path}.template.spec.template.spec.restartPolicy", problem)
    if _indexed(job) and "parallelism" in stated and spec.completions is None:
        yield FieldError(
            f"{path}.template.spec.completions", "is required beside parallelism, since the Job is Indexed"
        )

    last = names.job_name(jobset.metadata.name, job.name, max(job.replicas - 1, 0))
    if not re.fullmatch("[a-z0-9]([-a-z0-9]*[a-z0-9])?", job.name):
        yield FieldError(f"{path}.name", f"{shown(job.name)} must consist of lower-case letters, digits and '-'")
    elif _indexed(job) and spec.completions:
        pod = f"{last}-{spec.completions - 1}{_POD_SUFFIX}"
        yield from check_service_name(pod, "metadata.name", f"gives a pod of {job.name} a name such as")
    else:
        yield from check_service_name(last, "metadata.name", f"gives a Job of {job.name} the name")

    for position, dependency in enumerate(job.depends_on):
        if dependency.name not in earlier:
            problem = f"{shown(dependency.name)} is not a replicated job that is listed before this one"
            yield FieldError(f"{path}.dependsOn[{position}].name", problem)
    if job.depends_on and jobset.spec.in_order:
        yield FieldError(f"{path}.dependsOn", "cannot be combined with the startupPolicyOrder InOrder")
    yield from _check_exclusive(metadata.annotations, f"{path}.template.metadata.annotations")
    # Both the queue and the JobSet would then suspend and resume the Job, each undoing what the other did.
    if QUEUE_LABEL in metadata.labels and not (QUEUE_LABEL in jobset.metadata.labels or jobset.metadata.controller):
        problem = "the Jobs of a JobSet are queued together; put this label on the JobSet"
        yield FieldError(entry(f"{path}.template.metadata.labels", QUEUE_LABEL), problem)


def _indexed(job: ReplicatedJob) -> bool:
    return bool(job_template(job)["spec"]["completionMode"] == "Indexed")


def _check_exclusive(annotations: dict[str, str], path: str) -> Errors:
    if (topology := annotations.get(names.EXCLUSIVE_ANNOTATION)) is not None:
        yield from check_qualified_name(topology, entry(path, names.EXCLUSIVE_ANNOTATION))


def _check_targets(targets: Iterable[str], known: set[str], path: str) -> Errors:
    for index, name in enumerate(targets):
        if name not in known:
            yield _unknown(name, known, f"{path}.targetReplicatedJobs[{index}]")


def _unknown(name: str, known: Iterable[str], path: str) -> FieldError:
    return FieldError(path, f"there is no replicated job named {shown(name)}{did_you_mean(name, known)}")


def _check_failure_policy(jobset: JobSet, policy: FailurePolicy, known: set[str]) -> Errors:
    if policy.restart_strategy == "InPlaceRestart":
        problem = "InPlaceRestart is not supported; use Recreate or BlockingRecreate"
        yield FieldError("spec.failurePolicy.restartStrategy", problem)
    if policy.max_restarts < 0:
        yield FieldError("spec.failurePolicy.maxRestarts", f"cannot be negative, but is {policy.max_restarts}")
    if policy.restarts_single_jobs:
        for index, job in enumerate(jobset.spec.replicated_jobs):
            if job.replicas > MAX_RESTARTABLE_JOBS:
                problem = f"may be at most {MAX_RESTARTABLE_JOBS} if a rule restarts single Jobs"
                yield FieldError(f"spec.replicatedJobs[{index}].replicas", problem)
    if (count := sum(len(rule.on_job_failure_message_patterns) for rule in policy.rules)) > MAX_PATTERNS:
        yield FieldError("spec.failurePolicy.rules", f"may have at most {MAX_PATTERNS} patterns in all, not {count}")
        return
    uses: Counter[str] = Counter()
    for index, rule in enumerate(policy.rules):
        path = f"spec.failurePolicy.rules[{index}]"
        uses[rule.name] += 1
        if not _RULE_NAME.fullmatch(rule.name):
            problem = "must be a word of up to 128 letters, digits and '_', which may have ',' or ':' inside"
            yield FieldError(f"{path}.name", problem)
        elif uses[rule.name] > 1:
            yield FieldError(f"{path}.name", f"{shown(rule.name)} is used twice")
        yield from _check_targets(rule.target_replicated_jobs, known, path)
        for position, reason in enumerate(rule.on_job_failure_reasons):
            if reason not in FAILURE_REASONS:
                problem = f"must be one of {', '.join(FAILURE_REASONS)}, not {shown(reason)}"
                yield FieldError(f"{path}.onJobFailureReasons[{position}]", problem)
        for position, pattern in enumerate(rule.on_job_failure_message_patterns):
            try:
                compiled(pattern)
            except PatternError as error:
                yield FieldError(f"{path}.onJobFailureMessagePatterns[{position}]", str(error))


def _check_coordinator(jobset: JobSet) -> Errors:
    if (coordinator := jobset.spec.coordinator) is None:
        return
    jobs = {each.name: each for each in jobset.spec.replicated_jobs}
    path = "spec.coordinator.replicatedJob"
    if (job := jobs.get(coordinator.replicated_job)) is None:
        yield _unknown(coordinator.replicated_job, jobs, path)
    elif (completions := job.view.spec.completions) is None or not _indexed(job):
        yield FieldError(path, f"the Job template of {shown(job.name)} must be Indexed, and set spec.completions")
    elif not 0 <= coordinator.job_index < job.replicas:
        yield FieldError("spec.coordinator.jobIndex", f"must be from 0 to below the {job.replicas} replicas")
    elif not 0 <= coordinator.pod_index < completions:
        yield FieldError("spec.coordinator.podIndex", f"must be from 0 to below the {completions} completions")
    else:
        yield from check_label_value(jobset.coordinator_address, "spec.coordinator")


def _check_claims(jobset: JobSet) -> Errors:
    if not jobset.spec.volume_claim_policies:
        return
    pods = [job_template(each)["spec"]["template"]["spec"] for each in jobset.spec.replicated_jobs]
    containers = [each for pod in pods for sort in ("initContainers", "containers") for each in pod.get(sort, ())]
    mounted = {mount.get("name") for each in containers for mount in each.get("volumeMounts", ())}
    declared = {volume.get("name") for pod in pods for volume in pod.get("volumes", ())}
    seen: set[str] = set()
    for index, policy in enumerate(jobset.spec.volume_claim_policies):
        for position, template in enumerate(policy.templates):
            path = f"spec.volumeClaimPolicies[{index}].templates[{position}].metadata"
            metadata = plain(template).get("metadata", {})
            name = metadata.get("name", "")
            claim = names.claim_name(jobset.metadata.name, name)
            if metadata.get("namespace"):
                yield FieldError(f"{path}.namespace", "cannot be set; the claim is made in the JobSet's")
            if name in seen:
                yield FieldError(f"{path}.name", f"{shown(name)} is used twice")
            elif name not in mounted:
                yield FieldError(f"{path}.name", f"no container has a volumeMount named {shown(name)}")
            elif name in declared:
                yield FieldError(f"{path}.name", f"a pod template already has a volume named {shown(name)}")
            elif not is_dns_label(claim):
                problem = "must be at most 63 lower-case letters, digits and '-'"
                yield FieldError(f"{path}.name", f"gives the claim the name {shown(claim)}, which {problem}")
            seen.add(name)
