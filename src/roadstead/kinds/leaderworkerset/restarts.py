"""When one pod's trouble ends its whole group."""

from roadstead.api.leaderworkerset import names
from roadstead.api.leaderworkerset.model import GroupTemplate, LeaderWorkerSet
from roadstead.kinds.leaderworkerset.groups import WORKERS_ANNOTATION, Group


class RestartRule:
    def __init__(self, lws: LeaderWorkerSet, template: GroupTemplate) -> None:
        """`template` is the group's own: a stricter policy must not end all the old groups at once."""
        policy = template.restart_policy
        self._applies = policy not in ("None", "Default")
        self._patient = policy == "RecreateGroupAfterStart" or names.RECREATE_AFTER_START in lws.metadata.annotations

    def cause(self, group: Group) -> str | None:
        """Why the group must be made anew."""
        noted = group.leader.metadata.annotations.get(WORKERS_ANNOTATION)
        if not self._applies or (self._patient and not (noted or _started(group))):
            return None
        for pod in group.pods:
            if pod.restarts:
                return f"a container of {pod.metadata.name} has restarted"
            if pod.deleting or pod.finished:
                return f"{pod.metadata.name} {'is being deleted' if pod.deleting else 'has ended'}"
        return "one of its workers was deleted" if noted and noted != group.roll_call else None

    def wants_roll_call(self, group: Group) -> bool:
        """Whether it is time to note who its workers are."""
        due = _started(group) if self._patient else group.whole
        noted = WORKERS_ANNOTATION in group.leader.metadata.annotations
        return self._applies and due and bool(group.workers) and not noted


def _started(group: Group) -> bool:
    return group.whole and all(each.status.phase != "Pending" for each in group.pods)
