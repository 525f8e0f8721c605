"""What a wrapped Ray object runs that its own templates do not show."""

from typing import NamedTuple

import msgspec

from roadstead.api.model import Json, from_json
from roadstead.api.ray.cluster import RAY_CLUSTERS, RayClusterSpec
from roadstead.api.ray.job import RAY_JOBS, Mode, RayJobSpec
from roadstead.kinds.appwrapper.contents import Part
from roadstead.kinds.ray.demand import added_to_head
from roadstead.kinds.ray.job.render import sidecars, submitter_template


class Hidden(NamedTuple):
    sidecars: list[Json]
    """Of the head."""
    submitter: Json | None
    """The template of one more pod."""


def hidden_in(part: Part) -> Hidden:
    try:
        if part.type == (RAY_CLUSTERS.api_version, RAY_CLUSTERS.kind):
            return Hidden(added_to_head(from_json(part.manifest()["spec"], RayClusterSpec)), None)
        if part.type == (RAY_JOBS.api_version, RAY_JOBS.kind):
            job = from_json(part.manifest().get("spec", {}), RayJobSpec)
            if spec := job.ray_cluster_spec:
                submitter = submitter_template(job, spec) if job.submission_mode == Mode.JOB else None
                return Hidden(added_to_head(spec, *sidecars(job, spec)), submitter)
    except (msgspec.DecodeError, KeyError) as error:
        raise ValueError(f"{part.path}.template cannot be read: {error}") from None
    return Hidden([], None)
