"""PyTorchJob, as the operator and its installation see it."""

from roadstead.api.core import SERVICES
from roadstead.api.pods import PODS
from roadstead.api.pytorch import PYTORCH_JOBS
from roadstead.kinds.family import Family, Management, to_keep, to_run
from roadstead.kinds.kubeflow.family import TRAINING_OPERATOR
from roadstead.kinds.pytorch.adapter import QueuedPyTorchJob
from roadstead.kinds.pytorch.runner import AUTOSCALERS
from roadstead.kinds.pytorch.served import ServedPyTorchJob

PYTORCH = Family(
    "pytorchjob",
    (PYTORCH_JOBS,),
    lambda _: [QueuedPyTorchJob(managed=False)],
    operators=TRAINING_OPERATOR,
    management=Management(ServedPyTorchJob, to_run(PYTORCH_JOBS) | to_keep(PODS, SERVICES, AUTOSCALERS)),
)
