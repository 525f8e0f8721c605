"""The families of job kinds, one for each upstream operator, and what Roadstead does about each."""

from dataclasses import dataclass
from typing import Literal

from roadstead.api.crd import CustomKind
from roadstead.api.kueue.configuration import Configuration
from roadstead.api.meta import Object, Resource
from roadstead.api.rbac import READ, Right, may
from roadstead.kinds.appwrapper.served import ServedAppWrapper
from roadstead.kinds.jobset.served import ServedJobSet
from roadstead.kinds.leaderworkerset.served import ServedLeaderWorkerSet
from roadstead.kinds.pytorch.served import ServedPyTorchJob
from roadstead.kinds.ray.served import ServedRay
from roadstead.kinds.trainer.served import ServedTrainer

Mode = Literal["manage", "queue-only", "off"]


@dataclass(frozen=True)
class Family:
    name: str
    """Its key in the configuration's `roadstead.kinds`."""
    default: Mode
    crds: tuple[CustomKind, ...]
    """What is installed to manage it. A family without any can only be queued."""
    jobs: tuple[Resource[Object], ...]
    """Those of its kinds that can be queued."""

    def rights(self, mode: Mode) -> set[Right]:
        """What the operator needs for it, beyond what queueing itself needs."""
        return {right for each in self.crds for right in may(each.resource, *READ, "patch")} if mode != "off" else set()


def families(settings: Configuration) -> dict[Family, Mode]:
    served = {
        "jobset": ServedJobSet,
        "trainjob": ServedTrainer,
        "pytorchjob": ServedPyTorchJob,
        "leaderworkerset": ServedLeaderWorkerSet,
        "appwrapper": ServedAppWrapper,
        "ray": ServedRay,
    }
    return {Family(name, "manage", each.crds, (each.crds[0].resource,)): "manage" for name, each in served.items()}
