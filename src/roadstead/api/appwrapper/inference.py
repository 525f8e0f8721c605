"""Which pods a wrapped object would run, read from its manifest. All paths start at `template`, the object itself."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from roadstead.api.appwrapper.model import ANNOTATION_PREFIX, WrappedPods
from roadstead.api.batch import COMPLETION_INDEX
from roadstead.api.checks import shown
from roadstead.api.conformance import MAX_DEPTH
from roadstead.api.jobset import names as jobset
from roadstead.api.meta import FieldError
from roadstead.api.model import Json
from roadstead.api.pytorch import INDEX_LABEL, MASTER, WORKER

ROOT = "template"
MAX_PODS = 2**31 - 1

POD_INDEX = f"{ANNOTATION_PREFIX}tas-pod-index-label"
SUB_GROUP_INDEX = f"{ANNOTATION_PREFIX}tas-sub-group-index-label"
SUB_GROUP_COUNT = f"{ANNOTATION_PREFIX}tas-sub-group-count"

_STEP = re.compile(r"\.([^.\[\]]+)|\[([0-9]{1,9})\]")
_PATH = re.compile(f"{ROOT}(?:{_STEP.pattern})*")


class Uncountable(ValueError):
    def __init__(self, path: str, problem: str) -> None:
        self.error = FieldError(path, problem)
        super().__init__(str(self.error))


class Inferred(NamedTuple):
    pods: WrappedPods
    staged: bool = False
    """Whether they start only after others have got somewhere."""


def value_at(manifest: Json, path: str) -> Any:
    """None if there is nothing there, or `path` is none."""
    value: Any = manifest if _PATH.fullmatch(path) else None
    for name, index in _STEP.findall(path):
        if name:
            value = value.get(name) if isinstance(value, dict) else None
        else:
            value = value[int(index)] if isinstance(value, list) and int(index) < len(value) else None
    return value


def infer(manifest: Json) -> list[Inferred] | None:
    """None for a kind that is not known here. Raises `Uncountable`."""
    rule = _RULES.get((manifest.get("apiVersion", ""), manifest.get("kind", "")))
    found = list(rule(manifest)) if rule else None
    for each in found or ():
        if each.pods.count > MAX_PODS:
            raise Uncountable(each.pods.path, f"would run {each.pods.count} pods; the limit is {MAX_PODS}")
    return found


def apparent(value: Any, path: str = ROOT, replicas: Any = 1, depth: int = 0) -> Iterator[WrappedPods]:
    """What looks like a pod template in an object of an unknown kind, with the `replicas` that stands beside it."""
    if depth > MAX_DEPTH:
        raise Uncountable(ROOT, f"is nested more than {MAX_DEPTH} levels deep")
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from apparent(item, f"{path}[{index}]", 1, depth + 1)
    elif isinstance(value, dict):
        if isinstance(spec := value.get("spec"), dict) and isinstance(spec.get("containers"), list):
            yield WrappedPods(path=path, replicas=replicas if type(replicas) is int else 1)
            return
        for name, item in value.items():
            yield from apparent(item, f"{path}.{name}", value.get("replicas", 1), depth + 1)


def _number(manifest: Json, path: str, default: int = 1) -> int:
    if (value := value_at(manifest, path)) is None:
        return default
    if type(value) is not int or not 0 <= value <= MAX_PODS:
        raise Uncountable(path, f"must be a whole number from 0 to {MAX_PODS}, not {shown(str(value))}")
    return value


def _items(manifest: Json, path: str) -> list[str]:
    """The path of each."""
    if not isinstance(items := value_at(manifest, path) or [], list):
        raise Uncountable(path, "must be a list")
    return [f"{path}[{index}]" for index in range(len(items))]


def _pods(path: str, count: int, ranks: dict[str, str] | None = None, *, staged: bool = False) -> Inferred:
    return Inferred(WrappedPods(path=path, replicas=count, annotations=ranks or {}), staged)


def _fixed(path: str, most: int, count: int) -> None:
    if most > count:
        raise Uncountable(path, f"lets it grow to {most}, but a wrapper has quota only for the {count} it starts with")


def _replicated(manifest: Json) -> Iterator[Inferred]:
    yield _pods(f"{ROOT}.spec.template", _number(manifest, f"{ROOT}.spec.replicas"))


def _at_once(manifest: Json, spec: str) -> int:
    return min(_number(manifest, f"{spec}.parallelism"), _number(manifest, f"{spec}.completions", MAX_PODS))


def _job(manifest: Json) -> Iterator[Inferred]:
    yield _pods(f"{ROOT}.spec.template", _at_once(manifest, f"{ROOT}.spec"), {POD_INDEX: COMPLETION_INDEX})


def _jobset(manifest: Json) -> Iterator[Inferred]:
    in_order = value_at(manifest, f"{ROOT}.spec.startupPolicy.startupPolicyOrder") == "InOrder"
    for index, path in enumerate(_items(manifest, f"{ROOT}.spec.replicatedJobs")):
        jobs, spec = _number(manifest, f"{path}.replicas"), f"{path}.template.spec"
        ranks = {POD_INDEX: COMPLETION_INDEX, SUB_GROUP_INDEX: jobset.INDEX, SUB_GROUP_COUNT: str(jobs)}
        staged = bool(value_at(manifest, f"{path}.dependsOn") or (in_order and index))
        yield _pods(f"{spec}.template", jobs * _at_once(manifest, spec), ranks, staged=staged)


def _pytorch_job(manifest: Json) -> Iterator[Inferred]:
    for role in (MASTER, WORKER):
        if value_at(manifest, path := f"{ROOT}.spec.pytorchReplicaSpecs.{role}") is not None:
            count, elastic = _number(manifest, f"{path}.replicas"), f"{ROOT}.spec.elasticPolicy"
            if role == WORKER and value_at(manifest, f"{elastic}.metrics"):
                for bound in (f"{elastic}.maxReplicas", f"{elastic}.minReplicas"):
                    _fixed(bound, _number(manifest, bound, count), count)
            yield _pods(f"{path}.template", count, {POD_INDEX: INDEX_LABEL})


def _ray(manifest: Json, spec: str) -> Iterator[Inferred]:
    if value_at(manifest, spec) is None:
        return
    yield _pods(f"{spec}.headGroupSpec.template", 1)
    for path in _items(manifest, f"{spec}.workerGroupSpecs"):
        count = max(_number(manifest, f"{path}.replicas"), _number(manifest, f"{path}.minReplicas", 0))
        if value_at(manifest, f"{spec}.enableInTreeAutoscaling"):
            _fixed(f"{path}.maxReplicas", _number(manifest, f"{path}.maxReplicas", MAX_PODS), count)
        yield _pods(f"{path}.template", count * max(_number(manifest, f"{path}.numOfHosts"), 1))


def _leader_worker_set(manifest: Json) -> Iterator[Inferred]:
    group, groups = f"{ROOT}.spec.leaderWorkerTemplate", _number(manifest, f"{ROOT}.spec.replicas")
    leaders = 0 if value_at(manifest, f"{group}.leaderTemplate") is None else groups
    if value_at(manifest, f"{group}.leaderTemplate") is not None:
        yield _pods(f"{group}.leaderTemplate", leaders)
    yield _pods(f"{group}.workerTemplate", groups * max(_number(manifest, f"{group}.size"), 1) - leaders)


_RULES: dict[tuple[str, str], Callable[[Json], Iterator[Inferred]]] = {
    ("v1", "Pod"): lambda _: iter([_pods(ROOT, 1)]),
    ("v1", "Service"): lambda _: iter([]),
    ("apps/v1", "Deployment"): _replicated,
    ("apps/v1", "StatefulSet"): _replicated,
    ("batch/v1", "Job"): _job,
    ("jobset.x-k8s.io/v1alpha2", "JobSet"): _jobset,
    ("kubeflow.org/v1", "PyTorchJob"): _pytorch_job,
    ("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet"): _leader_worker_set,
    ("ray.io/v1", "RayCluster"): lambda manifest: _ray(manifest, f"{ROOT}.spec"),
    ("ray.io/v1", "RayJob"): lambda manifest: _ray(manifest, f"{ROOT}.spec.rayClusterSpec"),
}
