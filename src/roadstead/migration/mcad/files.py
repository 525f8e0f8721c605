"""Converts the wrappers in files of manifests."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from roadstead.api.model import Json
from roadstead.errors import RoadsteadError
from roadstead.migration.fields import Unconvertible
from roadstead.migration.manifests import name_of, read_manifests
from roadstead.migration.mcad.convert import Terms, convert, priority_class
from roadstead.migration.mcad.legacy import key_of, looks_legacy, standing_of


@dataclass
class Converted:
    manifests: list[Json] = field(default_factory=list)
    report: list[str] = field(default_factory=list)
    failed: bool = False


def convert_files(sources: Sequence[str], terms: Terms) -> Converted:
    """What cannot be read or converted is left out, and stops nothing else. Each class comes before its first user."""
    result, priorities = Converted(), {0}
    for source in sources:
        try:
            manifests = read_manifests(source)
        except RoadsteadError as error:
            result.report.append(str(error))
            result.failed = True
            continue
        if not any(map(looks_legacy, manifests)):
            result.report.append(f"{name_of(source)}: there is no AppWrapper of v1beta1 in it.")
        for each in manifests:
            if looks_legacy(each):
                _add(result, f"{name_of(source)}: AppWrapper {key_of(each)}", each, terms, priorities)
            else:
                result.manifests.append(each)
    return result


def _add(result: Converted, title: str, old: Json, terms: Terms, priorities: set[int]) -> None:
    try:
        conversion = convert(old, terms)
    except Unconvertible as error:
        result.report.append(f"{title} cannot be converted: {error}")
        result.failed = True
        return
    if conversion.priority not in priorities:
        priorities.add(conversion.priority)
        result.manifests.append(priority_class(conversion.priority))
    result.manifests.append(conversion.wrapper)
    result.report += [f"{title} is converted", *(f"  {each}" for each in conversion.notes)]
    if standing_of(old).finished:
        result.report.append("  status: says that it has finished, so it is suspended and gated, and will not run")
    elif old.get("status"):
        result.report.append("  status: is dropped, with its count of retries: a manifest cannot carry one")
