"""The kinds that hardly differ."""

from typing import Literal

from roadstead.api.constraints import Int64
from roadstead.api.dialect import Dialect, Recast, nothing, without
from roadstead.api.kueue.multikueue import ProfileReference
from roadstead.api.model import Json, Model
from roadstead.api.schema import LIST_KEYS, LIST_TYPE, RULES

_RETRY_DELAY = 15


class _RetryDelay(Model):
    retry_delay_minutes: Int64 = _RETRY_DELAY
    """Has no effect. The check's controller says how long to wait."""


ADMISSION_CHECK = Dialect(
    recast=(Recast("spec", _RetryDelay, downgrade=lambda _: {"retryDelayMinutes": _RETRY_DELAY}),),
    keywords={
        "spec.controllerName": dict.fromkeys(("minLength", "maxLength")),
        "status.conditions": {"maxItems": None},
        **without("minLength", "spec.parameters.apiGroup", "spec.parameters.kind", "spec.parameters.name"),
    },
)

PROVISIONING_CONFIG = Dialect(
    keywords={
        "spec.provisioningClassName": {"minLength": None},
        "spec.podSetUpdates.nodeSelector": dict.fromkeys((LIST_TYPE, LIST_KEYS)),
    }
)


class _Kubeconfig(Model):
    location: str
    """The name of a Secret in the operator's namespace, or a path in its pod."""
    location_type: Literal["Secret", "Path"] = "Secret"
    """Which of the two."""


class _Source(Model):
    kube_config: _Kubeconfig
    """Where the worker's kubeconfig is."""
    cluster_profile_ref: ProfileReference | None = None
    """Not supported."""


def _as_source(fields: Json) -> Json:
    """This version needs a kubeconfig even beside a profile, so there it is left blank."""
    blank = "clusterProfileRef" in fields and not (fields.get("kubeConfig") or {}).get("location")
    source = {name: value for name, value in fields.items() if not (blank and name == "kubeConfig")}
    return {"clusterSource": source} if source else {}


def _as_fields(fields: Json) -> Json:
    source = fields.get("clusterSource")
    return {"kubeConfig": {"location": "", "locationType": "Secret"}} | source if source else {}


WORKER_CLUSTER = Dialect(
    recast=(Recast("spec", _Source, ("clusterSource",), (), _as_source, _as_fields, nothing),),
    keywords={"spec.kubeConfig": {"required": ["location", "locationType"]}, "status.conditions": {"maxItems": None}},
)

WORKER_CONFIG = Dialect(
    recast=(Recast("spec", stored=("quotaManagement",)),),
    keywords={"spec.clusters": {LIST_TYPE: "set", RULES: None}, "spec.clusters[]": {"maxLength": None}},
)

PRIORITY_CLASS = Dialect(keywords=without("maxLength", "description"))

UNCHANGED = Dialect()
