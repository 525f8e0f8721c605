"""Kubeflow Trainer, as the operator and its installation see it."""

from roadstead.api.jobset.model import JOBSETS
from roadstead.api.trainer.runtime import CLUSTER_RUNTIMES, RUNTIMES
from roadstead.api.trainer.trainjob import TRAIN_JOBS
from roadstead.kinds.family import Family, Management, to_keep, to_make, to_run
from roadstead.kinds.served import Yard
from roadstead.kinds.trainer.adapter import QueuedTrainJob
from roadstead.kinds.trainer.gangs import COSCHEDULING, VOLCANO
from roadstead.kinds.trainer.runner import SECRETS
from roadstead.kinds.trainer.served import ServedTrainer
from roadstead.kinds.trainer.snapshots import CONFIG_MAPS, Runtimes


def _adapters(yard: Yard) -> list[QueuedTrainJob]:
    """Upstream's snapshots have no label to select them by."""
    return [QueuedTrainJob(Runtimes(yard.cache, yard.children(TRAIN_JOBS, CONFIG_MAPS.where())), managed=False)]


TRAINER = Family(
    "trainjob",
    (TRAIN_JOBS,),
    _adapters,
    operators=("trainer/trainer-controller-manager",),
    consults=(RUNTIMES, CLUSTER_RUNTIMES, CONFIG_MAPS),
    management=Management(
        ServedTrainer,
        to_run(TRAIN_JOBS) | to_keep(JOBSETS) | to_make(CLUSTER_RUNTIMES, CONFIG_MAPS, SECRETS, COSCHEDULING, VOLCANO),
    ),
    built_on="jobset",
)
