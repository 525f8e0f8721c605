"""The kinds that hardly differ."""

from roadstead.api.constraints import Int64
from roadstead.api.dialect import Dialect, Recast, without
from roadstead.api.model import Model
from roadstead.api.schema import LIST_KEYS, LIST_TYPE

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

PRIORITY_CLASS = Dialect(keywords=without("maxLength", "description"))

UNCHANGED = Dialect()
