"""Rights, as roles grant them."""

from collections.abc import Iterable
from typing import NamedTuple

from roadstead.api.meta import Object, Resource
from roadstead.api.model import Json

READ = ("get", "list", "watch")
WRITE = ("create", "update", "patch", "delete", "deletecollection")


class Right(NamedTuple):
    group: str
    resource: str
    """Such as `pods` or `pods/log`."""
    verb: str
    name: str = ""
    """Of the one object that it is for, if it is not for all."""


def may(resource: Resource[Object], *verbs: str, subresource: str = "", name: str = "") -> set[Right]:
    return {Right(resource.group, f"{resource.plural}/{subresource}".rstrip("/"), verb, name) for verb in verbs}


def rules(rights: Iterable[Right]) -> list[Json]:
    """A role's `rules`, in a stable order, with one for all of a group's resources that have the same verbs."""
    wanted = set(rights)
    verbs: dict[tuple[str, str, str], list[str]] = {}
    for each in sorted(wanted):
        if not (each.name and each._replace(name="") in wanted):
            verbs.setdefault((each.group, each.resource, each.name), []).append(each.verb)
    names: dict[tuple[str, str, tuple[str, ...]], list[str]] = {}
    for (group, resource, name), allowed in verbs.items():
        names.setdefault((group, resource, tuple(allowed)), []).append(name)
    resources: dict[tuple[str, tuple[str, ...], tuple[str, ...]], list[str]] = {}
    for (group, resource, shared), named in names.items():
        resources.setdefault((group, shared, () if "" in named else tuple(named)), []).append(resource)
    return [
        {"apiGroups": [group], "resources": plurals, "verbs": list(shared)}
        | ({"resourceNames": list(only)} if only else {})
        for (group, shared, only), plurals in resources.items()
    ]
