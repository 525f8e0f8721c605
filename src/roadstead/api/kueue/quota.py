"""Quota and its use, as ClusterQueues and Cohorts state them."""

from typing import Annotated, Literal

from roadstead.api.constraints import Int64, KeyedBy, ObjectName, Rule, Size
from roadstead.api.model import Model
from roadstead.api.quantity import Quantity

StopPolicy = Literal["None", "Hold", "HoldAndDrain"]


class ResourceQuota(Model):
    """The quota for one resource of one flavor."""

    name: str
    """The resource, such as cpu or nvidia.com/gpu."""
    nominal_quota: Quantity
    """The amount that is its own."""
    borrowing_limit: Quantity | None = None
    """The most that it may use beyond its own amount. Absent means no limit. Needs a cohort to borrow from."""
    lending_limit: Quantity | None = None
    """The most of its own amount that others may use. Absent means all of it. Needs a cohort to lend to."""


class FlavorQuotas(Model):
    """The quota on one flavor."""

    name: ObjectName
    """The ResourceFlavor."""
    resources: Annotated[tuple[ResourceQuota, ...], Size(1, 64), KeyedBy("name")]
    """One entry for each of the group's coveredResources, in the same order."""


class ResourceGroup(Model):
    """Resources that a pod takes from one and the same flavor."""

    covered_resources: Annotated[tuple[str, ...], Size(1, 64)]
    """The resources of this group. A resource belongs to one group only."""
    flavors: Annotated[tuple[FlavorQuotas, ...], Size(1, 64), KeyedBy("name")]
    """The flavors that offer them, in the order in which they are tried. A flavor belongs to one group only."""

    CONSTRAINTS = (
        Rule(
            "self.flavors.all(flavor, size(flavor.resources) == size(self.coveredResources))",
            "each of the flavors must list exactly the resources in coveredResources",
            field="flavors",
        ),
    )


ResourceGroups = Annotated[tuple[ResourceGroup, ...], Size(max=16)]


class FairSharing(Model):
    weight: Quantity = 1
    """Its claim beside its siblings: twice the weight, twice the share. With 0 it always comes last."""


class FairSharingStatus(Model):
    weighted_share: Int64
    """The largest part that it borrows of any resource, in thousandths, divided by its weight."""


class ResourceUsage(Model):
    """How much of one resource is taken."""

    # Both default to None so that a "0" is written: scripts read these without checking that they are there.
    name: str
    """The resource."""
    total: Quantity | None = None
    """The amount taken, including what is borrowed."""
    borrowed: Quantity | None = None
    """The part of the total that is beyond the nominal quota."""


class FlavorUsage(Model):
    """How much of one flavor is taken."""

    name: ObjectName
    """The ResourceFlavor."""
    resources: Annotated[tuple[ResourceUsage, ...], Size(max=64), KeyedBy("name")]
    """The amounts, by resource."""
