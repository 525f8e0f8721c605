"""The adapter of a kind that the configuration describes."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from roadstead.api import paths
from roadstead.api.custom_kinds import KindDescription, Sign
from roadstead.api.model import Json, encode
from roadstead.kinds.declared.interface import Adapter, Pods
from roadstead.queueing.jobs.kind import Outcome


class Described(Adapter):
    def __init__(self, description: KindDescription) -> None:
        self.api_version, self.kind, self.resource = description.api_version, description.kind, description.resource
        self.suspend, self.unlike_versions = description.suspend, description.unlike_versions
        self._description = description

    def pods(self, job: Json) -> Iterator[Pods]:
        """A job may leave out a template, and then has no such pods."""
        if not (found := list(self._pods(job))):
            raise ValueError(f"it has no pod template at {' or '.join(e.template for e in self._description.pod_sets)}")
        return iter(found)

    def _pods(self, job: Json) -> Iterator[Pods]:
        for each in self._description.pod_sets:
            listed = {f"{each.name}-{index}": f"[{index}]" for index in paths.indexes(job, each.template)}
            for name, index in (listed if paths.EACH in each.template else {each.name: ""}).items():
                template = each.template.replace(paths.EACH, index)
                count = paths.read(job, each.count.replace(paths.EACH, index)) if each.count else None
                if paths.read(job, template) is not None:
                    yield Pods(name, template, 1 if count is None else count)

    def outcome(self, job: Json) -> Outcome | None:
        for succeeded, sign in ((False, self._description.failed), (True, self._description.succeeded)):
            if sign and (shown := _shown(job, sign)):
                return Outcome(succeeded, shown.get("message", ""), _time(shown))
        return None

    def ready(self, job: Json) -> bool:
        return self._description.ready is None or bool(_shown(job, self._description.ready))

    def active(self, job: Json) -> bool:
        return self._description.active is not None and bool(_shown(job, self._description.active))


def _shown(job: Json, sign: Sign) -> Json | None:
    """The condition that shows it. For a field, one is made up."""
    if sign.condition:
        listed = paths.read(job, "status.conditions")
        conditions = (each for each in listed if isinstance(each, dict)) if isinstance(listed, list) else ()
        return next((c for c in conditions if (c.get("type"), c.get("status")) == (sign.condition, "True")), None)
    value = paths.read(job, sign.field)
    text = value if isinstance(value, str) else encode(value).decode()
    return {"message": f"{sign.field} is {text[:200]}"} if (text in sign.values if sign.values else value) else None


def _time(condition: Json) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(str(condition.get("lastTransitionTime")))
    return None
