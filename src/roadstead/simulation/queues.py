"""The queues that a trace is replayed in, and the policies that can be laid over them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, TypeVar

import msgspec

from roadstead.api.checks import did_you_mean, shown
from roadstead.api.conversion import Converter
from roadstead.api.documents import DocumentError, read_documents
from roadstead.api.kueue.admission_check import AdmissionCheck
from roadstead.api.kueue.cluster_queue import CLUSTER_QUEUES, ClusterQueue
from roadstead.api.kueue.cohort import COHORTS, Cohort
from roadstead.api.kueue.crds import KUEUE_KINDS
from roadstead.api.kueue.flavor import RESOURCE_FLAVORS, ResourceFlavor
from roadstead.api.kueue.local_queue import LOCAL_QUEUES
from roadstead.api.kueue.topology import TOPOLOGIES, Topology
from roadstead.api.kueue.validation import validate_cluster_queue, validate_cohort
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Json, from_json
from roadstead.api.nodes import NODES, Node
from roadstead.api.own import names
from roadstead.api.own.policy import check_budget, check_policy
from roadstead.scheduling.rules import Rules
from roadstead.scheduling.scheduler import Scheduler
from roadstead.simulation.traces.model import SimulationError

T = TypeVar("T", bound=Object)

GPU = "nvidia.com/gpu"
MAX_BYTES = 16 * 2**20
RESOURCES: tuple[Resource[Object], ...] = (RESOURCE_FLAVORS, COHORTS, CLUSTER_QUEUES, LOCAL_QUEUES, TOPOLOGIES, NODES)

_STRATEGIES = "StrictFIFO", "BestEffortFIFO"
_FAIR = Rules(fair_strategies=("LessThanOrEqualToFinalShare", "LessThanInitialShare"))
_WORDS = (
    *("as-is", *_STRATEGIES, "fair-sharing", "preemption", "no-preemption"),
    *(each.partition("/")[2] for each in names.QUEUE_ANNOTATIONS),
)


@dataclass(frozen=True)
class Queues:
    """Make it with `read_queues` or `one_queue`."""

    objects: Sequence[Object]
    name: str = "as-is"
    rules: Rules = Rules()

    def with_policy(self, policy: str) -> Self:
        """With changes to every ClusterQueue, as in `backfill,min-runtime=10m`."""
        queues = replace(self, name=policy)
        for change in _changes(policy):
            word, equals, value = (each.strip() for each in change.partition("="))
            word = next((each for each in _WORDS if each.lower() == word.lower()), word)
            if word not in _WORDS:
                hint = did_you_mean(word, _WORDS) or f"; use {', '.join(_WORDS)}."
                raise SimulationError(f"{shown(word)} is not a policy{hint}")
            if equals and f"{names.GROUP}/{word}" not in names.QUEUE_ANNOTATIONS:
                raise SimulationError(f"The policy {word} takes no value.")
            value = value if equals or word != "backfill" else "true"
            changed = [
                _changed(each, word, value) if isinstance(each, ClusterQueue) else each for each in queues.objects
            ]
            queues = replace(queues, objects=changed, rules=_FAIR if word == "fair-sharing" else queues.rules)
        all_queues = queues.of(ClusterQueue)
        covered = {name for q in all_queues for group in q.spec.resource_groups for name in group.covered_resources}
        if error := next((e for each in all_queues for e in (*check_policy(each), *check_budget(each, covered))), None):
            raise SimulationError(f"The policy {shown(policy)} cannot be used: {error}.")
        return queues

    def of(self, model: type[T]) -> list[T]:
        return [each for each in self.objects if isinstance(each, model)]

    def scheduler(self) -> Scheduler:
        """Every admission check in it is active."""
        scheduler = Scheduler(self.rules)
        setters: dict[type[Object], Callable[[str, Any], object]] = {
            ResourceFlavor: scheduler.set_flavor,
            Cohort: scheduler.set_cohort,
            ClusterQueue: scheduler.set_queue,
            Topology: scheduler.set_topology,
            Node: scheduler.set_node,
        }
        for model, setter in setters.items():
            for each in self.of(model):
                setter(each.key, each)
        for rule in (rule for queue in self.of(ClusterQueue) for rule in queue.spec.check_rules):
            scheduler.set_check(rule.name, _PASSING)
        return scheduler


_PASSING = from_json(
    {
        "metadata": {},
        "spec": {"controllerName": f"{names.GROUP}/simulation"},
        "status": {
            "conditions": [
                {"type": "Active", "status": "True", "reason": "Active", "message": ""}
                | {"lastTransitionTime": "1970-01-01T00:00:00Z"}
            ]
        },
    },
    AdmissionCheck,
)


def _changes(policy: str) -> list[str]:
    """A budget has commas of its own, so all that follows it is its value."""
    head, budget, hours = policy.partition("budget=")
    return [*filter(str.strip, head.split(",")), *[budget + hours] * bool(budget)]


def _changed(queue: ClusterQueue, word: str, value: str) -> ClusterQueue:
    spec, annotations = queue.spec, dict(queue.metadata.annotations)
    if word in _STRATEGIES:
        spec = spec.replace(queueing_strategy=word)
        annotations.pop(names.BACKFILL, None)
    elif word == "preemption":
        rules = spec.preemption.replace(within_cluster_queue="LowerPriority", reclaim_within_cohort="Any")
        spec = spec.replace(preemption=rules)
    elif word == "no-preemption":
        spec = spec.replace(preemption=type(spec.preemption)())
    elif word not in ("as-is", "fair-sharing"):
        annotations[f"{names.GROUP}/{word}"] = value
    return queue.replace(spec=spec, metadata=queue.metadata.replace(annotations=annotations))


def one_queue(gpus: int) -> Queues:
    """A ClusterQueue with that many GPUs, and Kueue's defaults."""
    if gpus < 1:
        raise SimulationError(f"A queue needs at least 1 GPU, not {gpus}.")
    quota = {"name": "gpu", "resources": [{"name": GPU, "nominalQuota": gpus}]}
    spec = {"resourceGroups": [{"coveredResources": [GPU], "flavors": [quota]}]}
    flavor = from_json({"metadata": {"name": "gpu"}}, ResourceFlavor)
    return Queues([flavor, from_json({"metadata": {"name": "cluster"}, "spec": spec}, ClusterQueue)])


def read_queues(*paths: str | Path) -> Queues:
    """From YAML or JSON manifests in any served version. Kinds that do not bear on queueing are passed over."""
    found: dict[tuple[type[Object], str], Object] = {}
    for path in map(Path, paths):
        try:
            with path.open("rb") as file:
                if len(data := file.read(MAX_BYTES + 1)) > MAX_BYTES:
                    raise DocumentError(f"it is over {MAX_BYTES >> 20} MiB")
            found |= {(type(each), each.key): each for each in _objects(read_documents(data))}
        except OSError as error:
            raise SimulationError(f"Cannot read {path}: {error.strerror}.") from None
        except DocumentError as error:
            raise SimulationError(f"Cannot use {path}: {error}.") from None
    return Queues(list(found.values()))


def _objects(documents: Iterable[Any]) -> Iterator[Object]:
    for document in documents:
        if not isinstance(document, dict) or "kind" not in document:
            raise DocumentError("it has a document that is no Kubernetes object")
        if isinstance(items := document.get("items"), list):
            yield from _objects(items)
        elif resource := next((each for each in RESOURCES if each.kind == document["kind"]), None):
            yield _read(resource, document)


def _read(resource: Resource[Object], document: Json) -> Object:
    try:
        if kind := next((each for each in KUEUE_KINDS if each.resource == resource), None):
            if (version := document.get("apiVersion")) not in [each.resource.api_version for each in kind.versions]:
                raise DocumentError(f"a {resource.kind} has the apiVersion {shown(str(version))}, which is not served")
            Converter(kind).convert(document, resource.api_version)
        read = from_json(document, resource.model)
    except (msgspec.DecodeError, TypeError, AttributeError) as error:
        raise DocumentError(f"one of its {resource.kind}s cannot be read: {error}") from None
    errors = validate_cluster_queue(read, None) if isinstance(read, ClusterQueue) else []
    if errors := errors or (validate_cohort(read, None) if isinstance(read, Cohort) else []):
        raise DocumentError(f"in the {resource.kind} {shown(read.key)}, {errors[0]}")
    return read
