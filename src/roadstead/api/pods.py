"""Pods. The models are partial: never write one back whole."""

from datetime import datetime

import msgspec

from roadstead.api.core import PodSpec, StatusCondition
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Model


class PodStatus(Model):
    phase: str = "Pending"
    message: str = ""
    conditions: tuple[StatusCondition, ...] = ()
    start_time: datetime | None = None
    host_ip: str = msgspec.field(default="", name="hostIP")


class Pod(Object):
    spec: PodSpec = msgspec.field(default_factory=PodSpec)
    status: PodStatus = msgspec.field(default_factory=PodStatus)

    @property
    def finished(self) -> bool:
        return self.status.phase in ("Succeeded", "Failed")

    def holds(self, type: str) -> bool:
        return any(each.type == type and each.status == "True" for each in self.status.conditions)


PODS = Resource("", "v1", "Pod", "pods", Pod)
