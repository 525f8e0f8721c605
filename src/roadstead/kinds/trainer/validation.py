"""What is wrong with a runtime, or with a TrainJob given its runtime."""

from roadstead.api.checks import Errors, check_service_name, entry, shown
from roadstead.api.embedded import plain
from roadstead.api.equivalence import changed_paths
from roadstead.api.jobset.validation import check_jobset
from roadstead.api.kueue.names import QUEUE_LABEL
from roadstead.api.meta import FieldError
from roadstead.api.model import Json
from roadstead.api.trainer.runtime import CONTAINER_OF_STEP, NODE, STEP_LABEL, Runtime
from roadstead.api.trainer.trainjob import TrainJob
from roadstead.kinds.templates import container
from roadstead.kinds.trainer.draft import RUNTIME_PATH, Unrenderable
from roadstead.kinds.trainer.overrides import job_patches
from roadstead.kinds.trainer.render import render

_MOVABLE = ("nodeSelector", "affinity", "tolerations", "schedulingGates")


def check_runtime(runtime: Runtime) -> Errors:
    """Its Job templates must have the right shape. The rest shows only in the JobSet of a TrainJob."""
    jobs, policy, steps = runtime.spec.template.spec.replicated_jobs, runtime.spec.ml_policy, set()
    if not jobs:
        yield FieldError("spec.template.spec.replicatedJobs", "must list at least one")
    for index, job in enumerate(jobs):
        path, step = f"spec.template.spec.replicatedJobs[{index}]", job.view.metadata.labels.get(STEP_LABEL)
        if step not in CONTAINER_OF_STEP:
            continue
        if step in steps:
            yield FieldError(entry(f"{path}.template.metadata.labels", STEP_LABEL), f"{step} is used twice")
        steps.add(step)
        if job.replicas != 1:
            yield FieldError(f"{path}.replicas", f"must be 1 in the job of the step {step}")
        if container(plain(job.view.spec.template), CONTAINER_OF_STEP[step]) is None:
            problem = f"must have one named {CONTAINER_OF_STEP[step]} in the job of the step {step}"
            yield FieldError(f"{path}.template.spec.template.spec.containers", problem)
    if policy and (policy.num_nodes or 0) < 0:
        yield FieldError("spec.mlPolicy.numNodes", f"cannot be negative, but is {policy.num_nodes}")
    injection = policy.torch.env_injection if policy and policy.torch else None
    pods = {job.name: plain(job.view.spec.template) for job in jobs}
    for index, target in enumerate(injection.targets if injection else ()):
        for position, name in enumerate(target.container_names):
            path = f"spec.mlPolicy.torch.envInjection.targets[{index}].containerNames[{position}]"
            if name == NODE:
                yield FieldError(path, f"{NODE} always gets the variables, and cannot be listed")
            elif container(pods.get(target.job_name, {}), name) is None:
                yield FieldError(path, f"there is no job {shown(target.job_name)} with a container {shown(name)}")


def check_train_job(job: TrainJob, runtime: Runtime) -> Errors:
    if errors := list(check_service_name(job.metadata.name, "metadata.name")):
        yield from errors
        return
    for index, patch in enumerate(job.spec.runtime_patches):
        if not all(patch.manager.partition("/")):
            yield FieldError(f"spec.runtimePatches[{index}].manager", "must be a path such as example.com/tool")
    try:
        jobset = render(job, runtime).jobset
    except Unrenderable as refusal:
        yield refusal.error
        return
    for error in check_jobset(jobset):
        if error.path == "metadata.name":
            yield error
        elif QUEUE_LABEL not in error.path:
            yield FieldError(RUNTIME_PATH, f"the JobSet that it gives would be invalid at {error}")
    marked = [jobset.metadata.labels, *(each.view.metadata.labels for each in jobset.spec.replicated_jobs)]
    if QUEUE_LABEL not in job.metadata.labels and not job.metadata.controller and any(QUEUE_LABEL in m for m in marked):
        problem = "is needed here, since a TrainJob is queued whole; on its JobSet or its Jobs alone it has no effect"
        yield FieldError(entry("metadata.labels", QUEUE_LABEL), problem)


def check_change(new: TrainJob, old: TrainJob) -> Errors:
    """The CRD keeps all else as it is. This sees to the patches."""
    before, after = ([plain(each.replace(time=None)) for each in job.spec.runtime_patches] for job in (old, new))
    if not any(changed_paths(before, after, "spec.runtimePatches")):
        return
    if not (new.spec.suspend or old.spec.suspend):
        yield FieldError("spec.runtimePatches", "can change only while the TrainJob is suspended")
    elif any(each.active for each in old.status.jobs_status):
        yield FieldError("spec.runtimePatches", "can change only once the TrainJob's pods have stopped")
    was, now = _fixed(old), _fixed(new)
    for key, (path, _) in (was | now).items():
        for changed in changed_paths(was.get(key, (path, {}))[1], now.get(key, (path, {}))[1], path):
            yield FieldError(changed, "cannot be changed")


def _fixed(job: TrainJob) -> dict[tuple[str, str], tuple[str, Json]]:
    """What the patches set that cannot change later, with its path, by manager and job."""
    managers = [entry.manager for entry in job.spec.runtime_patches for _ in entry.jobs]
    return {
        (manager, patch.name): (
            f"{path}.template.spec.template.spec",
            {name: value for name, value in plain(patch.template.spec.template.spec).items() if name not in _MOVABLE},
        )
        for manager, (path, patch) in zip(managers, job_patches(job), strict=True)
    }
