"""What a CRD demands of a field, written beside the field.

    class Crew(Model):
        members: Annotated[tuple[Member, ...], Size(1, 8), KeyedBy("name")]
        '''The docstring under a field is its description.'''

        CONSTRAINTS = (Rule("self.members.exists(m, m.captain)", "members must include a captain"),)

The API server enforces these. Decoding never looks at them, so whatever is stored can be read.
"""

from dataclasses import dataclass
from typing import Annotated, Any, TypeAlias


@dataclass(frozen=True)
class Size:
    """Bounds on the length of a string, a list or a map."""

    min: int | None = None
    max: int | None = None


@dataclass(frozen=True)
class Range:
    """Bounds on a number, both included."""

    min: int | None = None
    max: int | None = None


@dataclass(frozen=True)
class Pattern:
    regex: str


@dataclass(frozen=True)
class Format:
    name: str | None


class KeyedBy:
    """No two items of this list agree in these fields, and server-side apply merges them one by one."""

    def __init__(self, *keys: str) -> None:
        self.keys = keys


@dataclass(frozen=True)
class Distinct:
    """This list of scalars is a set."""


@dataclass(frozen=True)
class Atomic:
    """Server-side apply replaces this map or object whole."""


@dataclass(frozen=True, eq=False)
class Default:
    """What the API server fills in, for where the field's own default cannot say it."""

    value: Any


@dataclass(frozen=True)
class Rule:
    """A CEL expression that must hold. `field` is the path, below the value that has the rule, to blame otherwise."""

    holds: str
    message: str
    field: str = ""


@dataclass(frozen=True)
class Required:
    """The CRD demands this field although it can be read as absent, because a hook or a default fills it in."""


@dataclass(frozen=True)
class Native:
    """This opaque object is of one of Kubernetes' own types, and is checked on admission against the cluster's."""

    definition: str


@dataclass(frozen=True)
class Nullable:
    """A null is stored as it is, and not dropped."""


@dataclass(frozen=True)
class WholeObject:
    """This opaque object has an apiVersion, a kind and metadata, which the API server checks."""


Constraint: TypeAlias = (
    Size
    | Range
    | Pattern
    | Format
    | KeyedBy
    | Distinct
    | Atomic
    | Default
    | Rule
    | Required
    | Native
    | Nullable
    | WholeObject
)


def frozen(*fields: str) -> tuple[Rule, ...]:
    """These fields cannot be changed, added or removed. A rule on a field itself would see only the first."""
    same = "has(self.{0}) ? has(oldSelf.{0}) && self.{0} == oldSelf.{0} : !has(oldSelf.{0})"
    return tuple(Rule(same.format(field), "cannot be changed", field) for field in fields)


DNS_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
DNS_SUBDOMAIN = rf"{DNS_LABEL}(\.{DNS_LABEL})*"

Int64 = Annotated[int, Format("int64")]  # A plain `int` has 32 bits, as most do in Kubernetes.
Count = Annotated[int, Range(min=0)]
Positive = Annotated[int, Range(min=1)]
DnsLabel = Annotated[str, Size(max=63), Pattern(f"^{DNS_LABEL}$")]
ObjectName = Annotated[str, Size(max=253), Pattern(f"^{DNS_SUBDOMAIN}$")]
LabelName = Annotated[str, Pattern(f"^({DNS_SUBDOMAIN}/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$")]
