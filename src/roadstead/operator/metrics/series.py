"""Counters and histograms, filed under the queue or cohort that they are about, so that they can go with it."""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from prometheus_client import Counter, Histogram, Metric

from roadstead.operator.metrics.families import LOCAL, PREFIX, buckets, meaning


class Subject(NamedTuple):
    kind: Literal["cluster_queue", "local_queue", "cohort", "operator"]
    key: str = ""

    def labels(self, name: str) -> dict[str, str]:
        if self.kind == "local_queue":
            namespace, _, queue = self.key.partition("/")
            return {"name": queue, "namespace": namespace}
        label = "preempting_cluster_queue" if name == "preempted_workloads_total" else self.kind
        return {label: self.key} if self.key else {}


OPERATOR = Subject("operator")


class _Child(NamedTuple):
    enter: Callable[[float], None]
    family: Counter | Histogram
    values: tuple[str, ...]


class Series:
    """A name that ends in `_total` is a counter, and any other a histogram. Each appears with its first value."""

    def __init__(self) -> None:
        self._families: dict[str, Counter | Histogram] = {}
        self._children: dict[Subject, dict[tuple[str, ...], _Child]] = {}

    def add(self, subject: Subject, name: str, value: float = 1, /, **labels: str) -> None:
        children, key = self._children.setdefault(subject, {}), (name, *labels.values())
        if key not in children:
            full_name = LOCAL + name if subject.kind == "local_queue" else name
            children[key] = self._open(full_name, subject.labels(name) | labels)
        children[key].enter(value)

    def drop(self, subject: Subject) -> None:
        for child in self._children.pop(subject, {}).values():
            child.family.remove(*child.values)

    def collect(self) -> Iterator[Metric]:
        for family in list(self._families.values()):
            yield from family.collect()

    def _open(self, name: str, labels: dict[str, str]) -> _Child:
        if name not in self._families:
            self._families[name] = (
                Counter(name if name.startswith("multikueue_") else PREFIX + name, meaning(name), labels, registry=None)
                if name.endswith("_total")
                else Histogram(PREFIX + name, meaning(name), labels, registry=None, buckets=buckets(name))
            )
        family = self._families[name]
        child = family.labels(**labels)
        return _Child(child.inc if isinstance(child, Counter) else child.observe, family, tuple(labels.values()))
