"""Families that are not built in: from the configuration, and from installed distributions."""

from importlib.metadata import EntryPoint, entry_points

from roadstead.api.custom_kinds import check_naming, check_unlike
from roadstead.kinds.declared.adapter import QueuedDocument, resource_of
from roadstead.kinds.declared.interface import Adapter
from roadstead.kinds.family import Family
from roadstead.kube.cache import is_custom

ENTRY_POINTS = "roadstead.kinds"


def declared(name: str, adapter: Adapter) -> Family:
    """Raises `ValueError`."""
    resource = resource_of(adapter)
    if not is_custom(resource):
        raise ValueError(f"the group {resource.group} is reserved for Kubernetes' own kinds")
    return Family(
        name,
        (resource,),
        lambda _: [QueuedDocument(adapter)],
        unlike_versions=tuple(adapter.unlike_versions),
        built_in=False,
        dispatchable=False,
    )


def plugins() -> list[EntryPoint]:
    return sorted(entry_points(group=ENTRY_POINTS), key=lambda each: (each.name, each.value))


def plugged_in(entry: EntryPoint) -> Family:
    """Raises `ValueError`, whatever is wrong with it."""
    try:
        found = entry.load()
        adapter = found() if isinstance(found, type) and issubclass(found, Adapter) else None
    except (Exception, SystemExit) as error:
        raise ValueError(f"loading it raised {type(error).__name__}: {' '.join(str(error).split())}") from error
    if adapter is None:
        raise ValueError("it is not a subclass of roadstead.plugin.Adapter")
    for name in ("api_version", "kind", "resource", "suspend"):
        if not isinstance(getattr(adapter, name, None), str):
            raise ValueError(f"its {name} must be set to a string")
    unlike = adapter.unlike_versions
    if not (isinstance(unlike, tuple | list) and all(isinstance(each, str) for each in unlike)):
        raise ValueError("its unlike_versions must be a tuple of strings")
    for fault in (
        *check_naming(adapter.api_version, adapter.kind, adapter.resource, adapter.suspend),
        *check_unlike(unlike, adapter.api_version, "unlike_versions"),
    ):
        raise ValueError(f"its {fault.path} {fault.problem}")
    return declared(entry.name, adapter)
