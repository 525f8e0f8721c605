"""A TrainJob's children, from the TrainJob and its runtime. The queue and the controller both go by this."""

from dataclasses import dataclass

from roadstead.api.jobset.defaults import defaulted
from roadstead.api.jobset.model import JobSet
from roadstead.api.model import from_json
from roadstead.api.trainer.runtime import TRAINER, Runtime
from roadstead.api.trainer.trainjob import TrainJob
from roadstead.kinds.trainer import frameworks, mpi, overrides
from roadstead.kinds.trainer.draft import RUNTIME_PATH, Draft, Unrenderable
from roadstead.kinds.trainer.gangs import Gang, gangs


@dataclass(frozen=True)
class Rendering:
    jobset: JobSet
    host_file: str | None
    """Only MPI has one."""
    gangs: list[Gang]


def render(job: TrainJob, runtime: Runtime) -> Rendering:
    """Raises `Unrenderable`."""
    try:
        return _render(Draft(job, runtime))
    except Unrenderable:
        raise
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        # A runtime can opt out of being checked, and so hold anything.
        raise Unrenderable(RUNTIME_PATH, f"the runtime's template cannot be read: {error}") from None


def _render(draft: Draft) -> Rendering:
    policy, host_file = draft.policy, None
    if policy.flux:
        raise Unrenderable(RUNTIME_PATH, "the runtime has the mlPolicy flux, which is not supported")
    overrides.apply_patches(draft)
    overrides.apply_trainer(draft)
    overrides.apply_initializers(draft)
    for each in draft.jobs.values():
        each.resize(draft.nodes if each.step == TRAINER else each.size)
    if policy.torch:
        frameworks.torch(draft, policy.torch)
    elif policy.jax:
        frameworks.jax(draft)
    elif policy.xgboost:
        frameworks.xgboost(draft)
    elif policy.mpi:
        host_file = mpi.apply(draft, policy.mpi)
    groups = gangs(draft, grouping) if (grouping := draft.runtime.spec.pod_group_policy) else []

    draft.manifest["metadata"] |= {"name": draft.name, "namespace": draft.job.metadata.namespace}
    jobset = from_json(draft.manifest, JobSet)
    spec = defaulted(jobset.spec).replace(suspend=draft.job.spec.suspend)
    return Rendering(jobset.replace(spec=spec), host_file, groups)
