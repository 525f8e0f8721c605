"""An AppWrapper in another cluster."""

from roadstead.api.appwrapper.model import CONTROLLER
from roadstead.api.model import Json
from roadstead.kinds.templates import only
from roadstead.queueing.jobs.passage import Passage

_DEFAULTS = {"terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File"}
_COMPARED = "name", "image", "command", "args", "resources", "securityContext", "imagePullPolicy", *_DEFAULTS
_CHARGED = ("restartPolicy",)
"""Kueue lacks it, and so will not run a wrapper with a sidecar. Without it, any worker would charge too little."""


def _as_kueue_sees(container: Json) -> Json:
    name, _, digest = container.get("image", "").rpartition("/")[2].partition("@")
    tag = name.partition(":")[2]
    floating = name and (tag == "latest" or not (tag or digest))
    kept = only(container, *_COMPARED, *_CHARGED)
    return _DEFAULTS | {"imagePullPolicy": "Always" if floating else "IfNotPresent"} | kept


PASSAGE = Passage(CONTROLLER, restate=_as_kueue_sees)
