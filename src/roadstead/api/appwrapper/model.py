"""AppWrapper, workload.codeflare.dev/v1beta2."""

from enum import StrEnum
from typing import Annotated

from msgspec import Raw, field

from roadstead.api.constraints import WholeObject
from roadstead.api.core import SchedulingGate, Toleration
from roadstead.api.crd import AGE, Column, CustomKind, Version
from roadstead.api.embedded import Embedding
from roadstead.api.meta import Conditions, Object, Resource
from roadstead.api.model import Model

GROUP = "workload.codeflare.dev"
CONTROLLER = f"{GROUP}/appwrapper-controller"
FINALIZER = f"{GROUP}/finalizer"
WRAPPER_LABEL = f"{GROUP}/appwrapper"
"""On each component, and on all their pods."""
USER_LABEL, USER_ID_LABEL = f"{GROUP}/user", f"{GROUP}/userid"
ANNOTATION_PREFIX = f"{GROUP}.appwrapper/"

QUOTA_RESERVED = "QuotaReserved"
DEPLOYED = "ResourcesDeployed"
PODS_READY = "PodsReady"
UNHEALTHY = "Unhealthy"
DELETING = "DeletingResources"


class Phase(StrEnum):
    SUSPENDED = "Suspended"
    RESUMING = "Resuming"
    RUNNING = "Running"
    RESETTING = "Resetting"
    SUSPENDING = "Suspending"
    SUCCEEDED = "Succeeded"
    FAILED = "Failed"
    TERMINATING = "Terminating"


class WrappedPods(Model):
    """Pods that a component makes from one template."""

    path: str
    """Where the template is, such as template.spec.template; the component itself is template."""
    replicas: int | None = None
    """One by default."""
    annotations: dict[str, str] = {}

    @property
    def count(self) -> int:
        return 1 if self.replicas is None else self.replicas


class PodSetInfo(Model):
    """What is added to one pod template when its component is created."""

    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}
    node_selector: dict[str, str] = {}
    tolerations: tuple[Toleration, ...] = ()
    scheduling_gates: tuple[SchedulingGate, ...] = ()


class Component(Embedding):
    template: Annotated[Raw, WholeObject()]
    """The object to create. It cannot be changed."""
    annotations: dict[str, str] = {}
    pod_sets: tuple[WrappedPods, ...] = ()
    """They can be left out for the kinds that are known."""
    pod_set_infos: tuple[PodSetInfo, ...] = ()
    """One for each pod set. The queue writes them."""


class AppWrapperSpec(Model):
    components: tuple[Component, ...]
    """They are created in this order."""
    suspend: bool = False
    """A suspended wrapper has no components."""
    managed_by: str = ""


class ComponentStatus(Model):
    name: str
    kind: str
    api_version: str
    pod_sets: tuple[WrappedPods, ...]
    conditions: Conditions = ()


class AppWrapperStatus(Model):
    phase: str = ""
    resetting_count: int = 0
    """How many of its retries are used up."""
    conditions: Conditions = ()
    component_status: tuple[ComponentStatus, ...] = ()


class AppWrapper(Object):
    """Objects that are queued, started, watched and retried as one."""

    spec: AppWrapperSpec = field(default_factory=lambda: AppWrapperSpec(components=()))
    status: AppWrapperStatus = field(default_factory=AppWrapperStatus)

    @property
    def ours(self) -> bool:
        return self.spec.managed_by in ("", CONTROLLER)


APP_WRAPPERS = Resource(GROUP, "v1beta2", "AppWrapper", "appwrappers", AppWrapper)

_COLUMNS = (
    Column("Status", ".status.phase"),
    *(
        Column(name, f'.status.conditions[?(@.type=="{name.replace(" ", "")}")].status')
        for name in ("Quota Reserved", "Resources Deployed", "Unhealthy")
    ),
    AGE,
)
APP_WRAPPER_KIND = CustomKind((Version(APP_WRAPPERS, _COLUMNS),), short_names=("aw",))
