"""What a job's templates are put back to when it stops.

That is nearly always the Workload's copy of them. But a prebuilt Workload has templates of its own, and no Workload's
can follow an edit once it has quota. Where they differ, the job's are noted in an annotation before it starts.
"""

from collections.abc import Iterable

import msgspec

from roadstead.api.kueue.workload import PodSet, Workload
from roadstead.api.model import Json, decode, encode
from roadstead.queueing.jobs.templates import editable_part, started

ORIGINALS_ANNOTATION = "roadstead.dev/original-templates"


def originals(workload: Workload) -> dict[str, PodSet]:
    """By name. Of their templates, only what starting a job can change is to be relied on."""
    noted = _noted(workload)
    return {
        each.name: each.replace(template=noted[each.name]) if each.name in noted else each
        for each in workload.spec.pod_sets
    }


def originals_update(workload: Workload, pod_sets: Iterable[PodSet]) -> Json:
    """The merge patch of the Workload's annotations that must land before the job starts."""
    copies = {each.name: each.template for each in workload.spec.pod_sets}
    differing = {}
    for each in pod_sets:
        if started(each.template):
            return {}
        if (own := editable_part(each.template)) != editable_part(copies[each.name]):
            differing[each.name] = own
    if differing == {name: editable_part(template) for name, template in _noted(workload).items()}:
        return {}
    return {ORIGINALS_ANNOTATION: encode(differing).decode() if differing else None}


def _noted(workload: Workload) -> dict[str, msgspec.Raw]:
    try:
        noted = decode(workload.metadata.annotations.get(ORIGINALS_ANNOTATION, "{}").encode(), dict[str, msgspec.Raw])
        for template in noted.values():
            editable_part(template)
    except (ValueError, TypeError, RecursionError):  # Mangled by hand, which must not keep the job from stopping.
        return {}
    return noted
