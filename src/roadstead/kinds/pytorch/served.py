"""PyTorchJob's parts, put together."""

from collections.abc import Iterator
from typing import Any

from roadstead.api.checks import newly_wrong
from roadstead.api.kueue.names import ELASTIC_JOB_ANNOTATION, QUEUE_LABEL
from roadstead.api.kueue.workload import is_elastic
from roadstead.api.openapi import TemplateSchema
from roadstead.api.pytorch import PYTORCH_JOB_KIND, PYTORCH_JOBS, PyTorchJob
from roadstead.kinds.pytorch.adapter import QueuedPyTorchJob
from roadstead.kinds.pytorch.runner import PyTorchJobRunner
from roadstead.kinds.pytorch.validation import check_change, check_job
from roadstead.kinds.served import Served, Yard, misshapen
from roadstead.kube.admission import Hook, Review, Verdict, differs


class ServedPyTorchJob(Served):
    crds = (PYTORCH_JOB_KIND,)

    def __init__(self, yard: Yard) -> None:
        self.queued = [QueuedPyTorchJob()]
        self.controllers = [PyTorchJobRunner(yard).controller]

    def hooks(self, schemas: TemplateSchema) -> list[Hook[Any]]:
        def check(review: Review[PyTorchJob]) -> Verdict:
            new, old = review.new, review.old
            errors = misshapen(schemas, review) or newly_wrong(check_job, new, old)
            return Verdict([*errors, *(check_change(new, old) if old else ())], warnings=[] if old else [*_advice(new)])

        return [Hook("pytorchjob", PYTORCH_JOBS, check, condition=differs("spec"))]


def _advice(job: PyTorchJob) -> Iterator[str]:
    if (elastic := job.spec.elastic_policy) is None:
        return
    if elastic.n_proc_per_node is not None:
        yield "spec.elasticPolicy.nProcPerNode is deprecated; use spec.nprocPerNode."
    if elastic.metrics and QUEUE_LABEL in job.metadata.labels and not is_elastic(job):
        yield f"Each change of its size will stop it and queue it again; annotate it {ELASTIC_JOB_ANNOTATION}=true."
