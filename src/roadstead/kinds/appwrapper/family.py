"""AppWrapper, as the operator and its installation see it."""

from roadstead.api.appwrapper.model import APP_WRAPPERS, FINALIZER
from roadstead.api.appwrapper.settings import AppWrapperSettings
from roadstead.api.trainer.runtime import CLUSTER_RUNTIMES, RUNTIMES
from roadstead.api.trainer.trainjob import TRAIN_JOBS
from roadstead.kinds.appwrapper.adapter import QueuedAppWrapper
from roadstead.kinds.appwrapper.allowed import allowed_kinds
from roadstead.kinds.appwrapper.served import ServedAppWrapper
from roadstead.kinds.appwrapper.training import Training
from roadstead.kinds.family import Family, Management, to_keep, to_run
from roadstead.kinds.trainer.snapshots import CONFIG_MAPS


def app_wrapper(settings: AppWrapperSettings) -> Family:
    rights = to_run(APP_WRAPPERS) | to_keep(*allowed_kinds(settings).values())
    return Family(
        "appwrapper",
        (APP_WRAPPERS,),
        lambda yard: [QueuedAppWrapper(Training(yard.cache, yard.client), settings)],
        operators=("ibm/appwrapper", "project-codeflare/codeflare-operator"),
        consults=(TRAIN_JOBS, RUNTIMES, CLUSTER_RUNTIMES, CONFIG_MAPS),
        management=Management(ServedAppWrapper, rights, (FINALIZER,)),
        unlike_versions=("v1beta1",),  # MCAD's
    )
