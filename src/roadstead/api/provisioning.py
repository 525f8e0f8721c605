"""The cluster autoscaler's ProvisioningRequest, whose CRD comes with the autoscaler. The models are partial."""

import msgspec

from roadstead.api.core import StatusCondition
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Model

GROUP = "autoscaling.x-k8s.io"

# On pods, so that the autoscaler counts them against the request instead of scaling up again.
CONSUME_ANNOTATION = f"{GROUP}/consume-provisioning-request"
CLASS_ANNOTATION = f"{GROUP}/provisioning-class-name"


class TemplateReference(Model):
    name: str = ""


class RequestedPods(Model):
    pod_template_ref: TemplateReference
    count: int


class ProvisioningRequestSpec(Model):
    provisioning_class_name: str = ""
    pod_sets: tuple[RequestedPods, ...] = ()
    parameters: dict[str, str] = {}


class ProvisioningRequestStatus(Model):
    conditions: tuple[StatusCondition, ...] = ()
    provisioning_class_details: dict[str, str] = {}


class ProvisioningRequest(Object):
    spec: ProvisioningRequestSpec = msgspec.field(default_factory=ProvisioningRequestSpec)
    status: ProvisioningRequestStatus = msgspec.field(default_factory=ProvisioningRequestStatus)

    def condition(self, type: str) -> StatusCondition | None:
        return next((each for each in self.status.conditions if each.type == type), None)

    def holds(self, type: str) -> StatusCondition | None:
        """The condition, if it is True."""
        condition = self.condition(type)
        return condition if condition and condition.status == "True" else None


PROVISIONING_REQUESTS = Resource(GROUP, "v1", "ProvisioningRequest", "provisioningrequests", ProvisioningRequest)
POD_TEMPLATES = Resource("", "v1", "PodTemplate", "podtemplates", Object)
