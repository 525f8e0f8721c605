"""AdmissionCheck: something that must agree before a Workload that has quota may start."""

from typing import Annotated

from msgspec import field

from roadstead.api.constraints import DnsLabel, ObjectName, Pattern, Rule, Size
from roadstead.api.kueue.names import GROUP, VERSION
from roadstead.api.meta import Conditions, Object, Resource, find_condition
from roadstead.api.model import Model


class CheckParameters(Model):
    api_group: Annotated[ObjectName, Size(min=1)]
    """The object's API group."""
    kind: Annotated[str, Size(1, 63), Pattern("^(?i)[a-z]([-a-z0-9]*[a-z0-9])?$")]
    """The object's kind."""
    name: Annotated[DnsLabel, Size(min=1)]
    """The object's name."""


class AdmissionCheckSpec(Model):
    controller_name: Annotated[
        str, Size(1, 253), Rule("self == oldSelf", "controllerName cannot change; create another AdmissionCheck")
    ]
    """Who gives the verdicts, such as kueue.x-k8s.io/provisioning-request. It cannot change."""
    parameters: CheckParameters | None = None
    """An object that holds the controller's settings for this check."""


class AdmissionCheckStatus(Model):
    conditions: Annotated[Conditions, Size(max=16)] = ()
    """The check's controller sets Active. Until it holds, the ClusterQueues that name the check admit nothing."""


class AdmissionCheck(Object):
    """A condition that Workloads must meet between getting quota and starting. A ClusterQueue names it."""

    spec: AdmissionCheckSpec | None = None
    """Who checks, and how."""
    status: AdmissionCheckStatus = field(default_factory=AdmissionCheckStatus)
    """Whether the check is in working order."""

    @property
    def controller_name(self) -> str:
        return self.spec.controller_name if self.spec else ""

    @property
    def active(self) -> bool:
        condition = find_condition(self.status.conditions, "Active")
        return condition is not None and condition.holds


ADMISSION_CHECKS = Resource(GROUP, VERSION, "AdmissionCheck", "admissionchecks", AdmissionCheck, namespaced=False)
