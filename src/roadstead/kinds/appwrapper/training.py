"""A wrapped TrainJob has no pod templates of its own. They come from its runtime, and are changed by a patch."""

from collections.abc import Callable, Iterable

import msgspec

from roadstead.api.appwrapper.inference import ROOT, Inferred, Uncountable, infer, value_at
from roadstead.api.appwrapper.model import APP_WRAPPERS, WRAPPER_LABEL
from roadstead.api.embedded import plain, within
from roadstead.api.jobset.model import JOBSETS
from roadstead.api.meta import Object, object_key
from roadstead.api.model import Json, from_json
from roadstead.api.trainer.runtime import Runtime
from roadstead.api.trainer.trainjob import TRAIN_JOBS, TrainJob
from roadstead.kinds.appwrapper.contents import TRAIN_JOB, Part, parts_of
from roadstead.kinds.templates import marks_of, only
from roadstead.kinds.trainer.draft import Unrenderable
from roadstead.kinds.trainer.hooks import fetch_runtime
from roadstead.kinds.trainer.overrides import runtime_patch
from roadstead.kinds.trainer.render import render
from roadstead.kinds.trainer.snapshots import CONFIG_MAPS, Runtimes
from roadstead.kube.cache import Cache
from roadstead.kube.client import Client, typed
from roadstead.kube.owner import Children, controls

_JOBS = f"{ROOT}.spec.runtimeRef."
"""With the name of one of the runtime's jobs, the path of its pod set."""
_PATCHED = ("nodeSelector", "tolerations", "schedulingGates", "affinity")


class Training:
    def __init__(self, cache: Cache, client: Client) -> None:
        self._client = client
        self._runtimes = Runtimes(cache, Children(cache.informer(CONFIG_MAPS)))
        self._jobs = cache.informer(TRAIN_JOBS)
        self._wrappers = cache.informer(APP_WRAPPERS).index(
            lambda each: ["", each.metadata.namespace] if any(p.type == TRAIN_JOB for p in parts_of(each)) else []
        )

    def follow(self, wake: Callable[[str], None]) -> None:
        """`wake` is given the key of each wrapper for which `pods` may have a new answer."""

        def changed(_: str, old: Object | None, new: Object | None) -> None:
            for wrapper in self._wrappers[each.metadata.namespace] if (each := new or old) else ():
                wake(wrapper.key)

        self._runtimes.config_maps.stored.on_change(changed)
        for stored in self._runtimes.stored.values():
            stored.on_change(changed)

    def pods(self, part: Part) -> list[tuple[Inferred, Json]]:
        """By the runtime that the TrainJob has copied, if it exists, and else by the one that it would copy now."""
        job, made = _job(part), self._jobs.get(object_key(part.wrapper.metadata.namespace, part.name))
        try:
            return pods_by(part, self._runtimes.of(made if made and controls(part.wrapper, made) else job))
        except Unrenderable as fault:
            raise _within_component(fault) from None

    async def fetch(self, part: Part) -> Runtime:
        """For a wrapper that is being created. Raises `Uncountable`."""
        try:
            return await fetch_runtime(self._client, self._runtimes, _job(part))
        except Unrenderable as fault:
            raise Uncountable(f"{part.path}.{ROOT}.{fault.error.path}", fault.error.problem) from None


def pods_by(part: Part, runtime: Runtime) -> list[tuple[Inferred, Json]]:
    try:
        jobset = render(_job(part), runtime).jobset
    except Unrenderable as fault:
        raise _within_component(fault) from None
    manifest = typed(JOBSETS, plain(jobset))
    return [
        (Inferred(pods.replace(path=_JOBS + job.name), staged), value_at(manifest, pods.path) or {})
        for job, (pods, staged) in zip(jobset.spec.replicated_jobs, infer(manifest) or (), strict=True)
    ]


def add_patch(manifest: Json, templates: Iterable[tuple[str, Json]]) -> None:
    """Have the TrainJob place its pods as these templates say, each of which comes with its path."""
    pods = {
        path.removeprefix(_JOBS): {"metadata": marks_of(template), "spec": only(template["spec"], *_PATCHED)}
        for path, template in templates
    }
    within(manifest, "spec").setdefault("runtimePatches", []).append(runtime_patch(WRAPPER_LABEL, pods))


def _job(part: Part) -> TrainJob:
    metadata = {"name": part.name, "namespace": part.wrapper.metadata.namespace}
    try:
        return from_json({"metadata": metadata, "spec": part.manifest().get("spec", {})}, TrainJob)
    except msgspec.DecodeError as error:
        raise Unrenderable("spec", f"cannot be read: {error}") from None


def _within_component(fault: Unrenderable) -> Uncountable:
    return Uncountable(f"{ROOT}.{fault.error.path}", fault.error.problem)
