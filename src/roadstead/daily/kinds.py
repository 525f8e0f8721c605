"""The kinds of job that are known by name, and the little that all of them say alike.

A job of any other kind is found through its Workload.
"""

from dataclasses import replace
from typing import NamedTuple

from msgspec import field

from roadstead.api.apps import DEPLOYMENTS, STATEFUL_SETS
from roadstead.api.appwrapper.model import APP_WRAPPERS
from roadstead.api.batch import JOBS, JobSpec
from roadstead.api.core import StatusCondition
from roadstead.api.jobset.model import JOBSETS
from roadstead.api.kubeflow import JAX_JOBS, MPI_JOBS, PADDLE_JOBS, TF_JOBS, XGBOOST_JOBS
from roadstead.api.leaderworkerset.model import LEADER_WORKER_SETS
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Model
from roadstead.api.pods import PODS
from roadstead.api.pytorch import PYTORCH_JOBS
from roadstead.api.ray.cluster import RAY_CLUSTERS
from roadstead.api.ray.job import RAY_JOBS
from roadstead.api.ray.service import RAY_SERVICES
from roadstead.api.spark import SPARK_APPLICATIONS
from roadstead.api.trainer.trainjob import TRAIN_JOBS

POD_GROUP = "PodGroup"

_ENDS = {"complete": True, "completed": True, "succeeded": True, "failed": False}


class End(NamedTuple):
    succeeded: bool
    message: str


class _RunPolicy(Model):
    suspend: bool = False


class _Spec(JobSpec):
    run_policy: _RunPolicy = field(default_factory=_RunPolicy)
    replicas: int | None = None


class _SparkState(Model):
    state: str = ""


class _Status(Model):
    conditions: tuple[StatusCondition, ...] = ()
    message: str = ""
    phase: str = ""
    job_deployment_status: str = ""
    application_state: _SparkState = field(default_factory=_SparkState)


class AnyJob(Object):
    spec: _Spec = field(default_factory=_Spec)
    status: _Status = field(default_factory=_Status)

    @property
    def suspended(self) -> bool:
        return self.spec.suspend or self.spec.run_policy.suspend

    @property
    def end(self) -> End | None:
        status = self.status
        said = [(each.type, each.message) for each in status.conditions if each.status == "True"]
        said += ((each, status.message) for each in (status.phase, status.job_deployment_status))
        said.append((status.application_state.state, ""))
        return next((End(_ENDS[word.lower()], message) for word, message in said if word.lower() in _ENDS), None)


def _loosely(*resources: Resource[Object]) -> tuple[Resource[AnyJob], ...]:
    return tuple(replace(each, model=AnyJob) for each in resources)  # type: ignore[misc]


SUSPENDED_WHOLE = _loosely(
    *(JOBS, JOBSETS, TRAIN_JOBS, PYTORCH_JOBS, APP_WRAPPERS, RAY_JOBS, RAY_CLUSTERS),
    *(MPI_JOBS, TF_JOBS, XGBOOST_JOBS, PADDLE_JOBS, JAX_JOBS, SPARK_APPLICATIONS),
)
"""Each such job has one Workload of its own."""

KINDS = {
    each.kind.lower(): each
    for each in (*SUSPENDED_WHOLE, *_loosely(RAY_SERVICES, LEADER_WORKER_SETS, STATEFUL_SETS, DEPLOYMENTS, PODS))
}
