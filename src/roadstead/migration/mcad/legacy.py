"""How to tell a v1beta1 wrapper, and how far its status says that it has got."""

from enum import Enum, auto
from typing import Any

from roadstead.api.appwrapper.model import APP_WRAPPERS, GROUP
from roadstead.api.checks import shown
from roadstead.api.meta import object_key
from roadstead.api.model import Json

GROUPS = (GROUP, "mcad.ibm.com")
VERSION = "v1beta1"

NAME_LABEL = "appwrapper.mcad.ibm.com"
NAMESPACE_LABEL = f"{NAME_LABEL}/namespace"
RESOURCE_LABEL = "resourceName"


class Standing(Enum):
    WAITING = auto()
    RUNNING = auto()
    SUCCEEDED = auto()
    FAILED = auto()

    @property
    def finished(self) -> bool:
        return self in (Standing.SUCCEEDED, Standing.FAILED)


def is_legacy(manifest: Json) -> bool:
    versions = [f"{group}/{VERSION}" for group in GROUPS]
    return manifest.get("kind") == APP_WRAPPERS.kind and manifest.get("apiVersion") in versions


def looks_legacy(manifest: Json) -> bool:
    """Even if its kind or its version is misspelt."""
    return is_legacy(manifest) or dig(manifest, "spec", "resources", "GenericItems") is not None


def dig(value: Any, *names: str) -> Any:
    """None if the way there leads through anything but maps."""
    for name in names:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def key_of(manifest: Json) -> str:
    name = dig(manifest, "metadata", "name") or dig(manifest, "metadata", "generateName") or "(no name)"
    key = object_key(str(dig(manifest, "metadata", "namespace") or ""), str(name))
    return key if key.isprintable() else shown(key)


def standing_of(wrapper: Json) -> Standing:
    state = dig(wrapper, "status", "state")
    if state == "Completed":
        return Standing.SUCCEEDED
    if state in ("Failed", "Deleted"):
        return Standing.FAILED
    # Each dialect has its own mark for one that is dispatched, but not yet or no longer called Running.
    dispatched = dig(wrapper, "status", "canrun") or dig(wrapper, "status", "step")
    return Standing.RUNNING if dispatched or state in ("Running", "RunningHoldCompletion") else Standing.WAITING


def retries_of(wrapper: Json) -> int:
    counts = (
        dig(wrapper, "status", "restarts"),
        dig(wrapper, "status", "numberOfRequeueings"),
        dig(wrapper, "spec", "schedulingSpec", "requeuing", "numRequeuings"),
    )
    return min(max([0, *(each for each in counts if type(each) is int)]), 2**31 - 1)
