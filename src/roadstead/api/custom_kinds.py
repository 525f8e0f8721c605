"""Kinds of job that the configuration describes."""

import re

from roadstead.api import paths
from roadstead.api.checks import Errors, is_dns_label, is_dns_subdomain, shown
from roadstead.api.kueue.workload import MAX_POD_SETS
from roadstead.api.meta import FieldError
from roadstead.api.model import Model


class PodSetPaths(Model):
    template: str
    """With one `[*]`, each item of that list is a pod set."""
    name: str = "main"
    count: str = ""
    """There is one pod if this is left out, or leads to nothing."""


class Sign(Model):
    """Something that a job's status shows."""

    condition: str = ""
    """The type of an entry in status.conditions, which is True."""
    field: str = ""
    values: tuple[str, ...] = ()
    """What the field may be. Without any, all but false, 0 and empty will do."""


class KindDescription(Model):
    api_version: str
    kind: str
    resource: str
    """Its plural, as in a Role."""
    pod_sets: tuple[PodSetPaths, ...]
    suspend: str = "spec.suspend"
    succeeded: Sign | None = None
    failed: Sign | None = None
    ready: Sign | None = None
    active: Sign | None = None
    unlike_versions: tuple[str, ...] = ()
    """Versions in which these paths do not hold."""


def check_description(described: KindDescription, path: str) -> Errors:
    for error in check_naming(described.api_version, described.kind, described.resource, described.suspend):
        yield FieldError(f"{path}.{error.path}", error.problem)
    if not 1 <= (count := len(described.pod_sets)) <= MAX_POD_SETS:
        yield FieldError(f"{path}.podSets", f"must have 1 to {MAX_POD_SETS} entries, not {count}")
    for index, each in enumerate(described.pod_sets):
        yield from _check_pod_set(each, described.pod_sets[:index], f"{path}.podSets[{index}]")
    for name in ("succeeded", "failed", "ready", "active"):
        if sign := getattr(described, name):
            yield from _check_sign(sign, f"{path}.{name}")
    yield from check_unlike(described.unlike_versions, described.api_version, f"{path}.unlikeVersions")


def check_naming(api_version: str, kind: str, resource: str, suspend: str) -> Errors:
    group, _, version = api_version.rpartition("/")
    if not ("." in group and is_dns_subdomain(group) and is_dns_label(version)):
        yield FieldError(
            "apiVersion", f"must be a CRD's group and version, as in example.com/v1, not {shown(api_version)}"
        )
    if not re.fullmatch("[A-Z][A-Za-z0-9]*", kind):
        yield FieldError("kind", f"must be spelt as in a manifest, such as Simulation, not {shown(kind)}")
    if not is_dns_label(resource):
        yield FieldError("resource", f"must be a plural in lower case, such as simulations, not {shown(resource)}")
    yield from _check_path(suspend, "suspend", "spec.suspend")
    if "[" in suspend:
        yield FieldError("suspend", "cannot lead through a list")


def check_unlike(versions: tuple[str, ...], api_version: str, path: str) -> Errors:
    for index, each in enumerate(versions):
        if not is_dns_label(each) or api_version.endswith(f"/{each}"):
            yield FieldError(f"{path}[{index}]", f"must be another version, such as v1alpha1, not {shown(each)}")


def _check_pod_set(pods: PodSetPaths, earlier: tuple[PodSetPaths, ...], path: str) -> Errors:
    if not is_dns_label(pods.name) or len(pods.name) > 60:
        yield FieldError(f"{path}.name", f"must be up to 60 lower-case letters, digits and '-', not {shown(pods.name)}")
    elif any(each.name == pods.name for each in earlier):
        yield FieldError(f"{path}.name", f"an earlier pod set is named {shown(pods.name)} too; give each its own name")
    yield from _check_path(pods.template, f"{path}.template", "spec.template")
    if pods.template.count(paths.EACH) > 1:
        yield FieldError(f"{path}.template", f"may have only one {paths.EACH}")
    if pods.count:
        yield from _check_path(pods.count, f"{path}.count", "spec.replicas")
        items, each, rest = pods.count.partition(paths.EACH)
        if each and (paths.EACH in rest or not pods.template.startswith(items + each)):
            yield FieldError(f"{path}.count", f"may have a {paths.EACH} only where the template has it")


def _check_sign(sign: Sign, path: str) -> Errors:
    if bool(sign.condition) == bool(sign.field):
        yield FieldError(path, "needs either a condition or a field")
    elif sign.condition and sign.values:
        yield FieldError(f"{path}.values", "goes with a field; a condition counts while it is True")
    elif sign.field:
        yield from _check_path(sign.field, f"{path}.field", "status.phase")
        if paths.EACH in sign.field:
            yield FieldError(f"{path}.field", f"cannot have a {paths.EACH}")


def _check_path(text: str, path: str, example: str) -> Errors:
    root = example.partition(".")[0]
    if not (paths.is_path(text) and text.startswith(f"{root}.")):
        yield FieldError(path, f"must be a path that starts with '{root}.', such as {example}, not {shown(text)}")
