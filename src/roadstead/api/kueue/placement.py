"""Where in a topology a pod set asks to run, and where it was placed."""

from typing import Annotated

from roadstead.api.constraints import Positive, Rule, Size
from roadstead.api.model import Model

Level = Annotated[str, Size(max=63)]
LabelKey = Annotated[str, Size(max=317)]
LabelValue = Annotated[str, Size(max=63)]

_ONE_FORM = Rule("has(self.universal) != has(self.individual)", "set exactly one of universal and individual")


class SliceConstraint(Model):
    """Slices of one size, each of which stays inside one domain."""

    topology: Annotated[Level, Size(min=1)]
    """The level of those domains."""
    size: Positive
    """The pods in each slice."""


class TopologyRequest(Model):
    required: Level = ""
    """The level, named by its node label, at which all pods must share one domain."""
    preferred: Level = ""
    """The level at which all pods should share one domain. Failing that, higher levels are tried."""
    unconstrained: bool | None = None
    """The pods may go wherever there is room."""
    pod_index_label: LabelKey = ""
    """The pod label that holds each pod's rank, so that neighbours in rank are placed together."""
    sub_group_index_label: LabelKey = ""
    """The pod label that holds the index of each pod's subgroup, such as its Job in a JobSet."""
    sub_group_count: int | None = None
    """How many subgroups there are."""
    pod_set_group_name: Annotated[str, Size(max=256)] = ""
    """Pod sets that agree in this name get the same flavor and the same domain."""
    pod_set_slice_required_topology: Level = ""
    """The level at which the pods of each slice must share one domain."""
    pod_set_slice_size: int | None = None
    """The pods in each slice."""
    podset_slice_required_topology_constraints: Annotated[tuple[SliceConstraint, ...], Size(max=3)] = ()
    """Slices within slices, from the largest to the smallest."""


class IndividualValues(Model):
    roots: Annotated[tuple[LabelValue, ...], Size(1, 100_000)]
    """Each domain's value, less the prefix and the suffix."""
    prefix: LabelValue = ""
    """What every value starts with."""
    suffix: LabelValue = ""
    """What every value ends with."""


class LevelValues(Model):
    """The label values that a slice's domains have at one level."""

    universal: LabelValue | None = None
    """The value that all of them have."""
    individual: IndividualValues | None = None
    """A value for each."""

    CONSTRAINTS = (_ONE_FORM,)


class PodCounts(Model):
    universal: Positive | None = None
    """The count that all domains have."""
    individual: Annotated[tuple[Positive, ...], Size(1, 100_000)] = ()
    """A count for each domain."""

    CONSTRAINTS = (_ONE_FORM,)


class AssignmentSlice(Model):
    """Some of the domains, written so that what they have in common is said once."""

    domain_count: Positive
    """How many domains this slice describes."""
    values_per_level: Annotated[tuple[LevelValues, ...], Size(1, 16)]
    """Which domains they are: one entry for each of the levels."""
    pod_counts: PodCounts
    """How many pods go to each."""

    CONSTRAINTS = (
        Rule(
            "!has(self.podCounts.individual) || self.domainCount == size(self.podCounts.individual)",
            "podCounts.individual must have domainCount entries",
            field="podCounts.individual",
        ),
        Rule(
            "!self.valuesPerLevel.exists(v, has(v.individual) && self.domainCount != size(v.individual.roots))",
            "each individual.roots in valuesPerLevel must have domainCount entries",
            field="valuesPerLevel",
        ),
    )


class TopologyAssignment(Model):
    levels: Annotated[tuple[LabelKey, ...], Size(1, 16)]
    """The node labels that identify a domain, from the highest level to the lowest."""
    slices: Annotated[tuple[AssignmentSlice, ...], Size(max=1000)]
    """The domains, and the number of pods in each."""

    CONSTRAINTS = (
        Rule(
            "!self.slices.exists(s, size(self.levels) != size(s.valuesPerLevel))",
            "each of the slices must have one entry in valuesPerLevel for each of the levels",
            field="slices",
        ),
    )
