"""A Deployment passes its queue and priority to its pods, which queue one by one."""

import msgspec

from roadstead.api.apps import DEPLOYMENTS, TEMPLATE_HASH_LABEL, Deployment
from roadstead.api.meta import Object
from roadstead.queueing.jobs.lineage import group_kind
from roadstead.queueing.pods.parent import PodParent


class QueuedDeployment(PodParent[Deployment]):
    name = "deployment"
    resource = DEPLOYMENTS

    def templates(self, parent: Deployment) -> dict[str, msgspec.Raw]:
        return {"spec.template": parent.spec.template}

    def running(self, parent: Deployment) -> bool:
        return parent.status.ready_replicas > 0

    def owner_of(self, pod: Object) -> str | None:
        """The name of its ReplicaSet tells, which spares a watch of those."""
        owner, suffix = pod.metadata.controller, f"-{pod.metadata.labels.get(TEMPLATE_HASH_LABEL)}"
        if owner and group_kind(owner) == ("apps", "ReplicaSet") and owner.name.endswith(suffix):
            return owner.name.removesuffix(suffix)
        return None
