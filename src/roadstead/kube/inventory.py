"""A cache that can tell which of its informers watch a kind, for those who only look on."""

from typing import Any

from roadstead.kube.cache import Cache
from roadstead.kube.informer import Informer


class Inventory(Cache):
    def of_kind(self, group: str, kind: str) -> list[Informer[Any]]:
        return [each for of, each in self._informers.items() if of.kind == kind and of.group == group]
