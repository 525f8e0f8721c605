"""Takes away all that a wrapper has made: first politely, and after its period for that by force."""

from collections.abc import Generator

from roadstead.api.appwrapper.model import DELETING, AppWrapper
from roadstead.api.meta import Object
from roadstead.kinds.appwrapper.allowed import WRAPPED_PODS
from roadstead.kinds.appwrapper.contents import Part
from roadstead.kinds.appwrapper.inventory import Inventory
from roadstead.kinds.appwrapper.progress import Progress
from roadstead.kinds.appwrapper.tolerance import Tolerance
from roadstead.kube.effects import Effect, Priority, Wake, delete
from roadstead.kube.owner import PATIENCE, Visit


def remove(
    visit: Visit[AppWrapper], inventory: Inventory, parts: list[Part], tolerance: Tolerance, progress: Progress
) -> Generator[Effect, None, bool]:
    """Whether nothing is left that could run. What only another's finalizer keeps after force does not count."""
    components, pods = list(inventory.components(visit.owner)), inventory.pods.labelled(visit.owner)
    left = bool(components or pods or inventory.unseen(parts))
    if left:
        progress.say(DELETING, True, "DeletionInitiated", "Its components and their pods are being deleted")
        deadline = progress.since(DELETING) + tolerance.forceful
        if visit.now < deadline:
            yield Wake(deadline if components or pods else visit.now + PATIENCE)
        else:
            stubborn = [each for each in pods if not _forced(each)]
            left = bool(stubborn) or not all(each.deleting for _, each in components)
            told = visit.event(
                "DeletedByForce", "Its pods did not stop in time, and were deleted by force", warning=True
            )
            for pod in stubborn:
                yield delete(WRAPPED_PODS, pod, Priority.EVICTION, grace=0, events=[told] if pod is stubborn[0] else ())
            components = [(kind, each) for kind, each in components if kind.resource != WRAPPED_PODS]
        for kind, each in components:
            yield from visit.remove(kind, [each])
    if left or visit.starting:
        return False
    if progress.condition(DELETING):
        progress.say(DELETING, False, "DeletionComplete", "Its components and their pods are gone")
    for part in parts:
        progress.say_of(part, False, "CompononetDeleted")  # Upstream's spelling, which its users may match on.
    return True


def _forced(pod: Object) -> bool:
    return pod.deleting and not pod.metadata.deletion_grace_period_seconds
