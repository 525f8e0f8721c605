"""Cohort: an inner node of the quota tree."""

from msgspec import field

from roadstead.api.constraints import ObjectName
from roadstead.api.kueue.names import GROUP, VERSION
from roadstead.api.kueue.quota import FairSharing, FairSharingStatus, ResourceGroups
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Model


class CohortSpec(Model):
    parent_name: ObjectName = ""
    """The cohort above this one. Absent makes this one a root. Nothing is admitted in a tree that has a cycle."""
    resource_groups: ResourceGroups = ()
    """Quota that its members share on top of their own, and the limits on what they borrow and lend together."""
    fair_sharing: FairSharing | None = None
    """This cohort's claim on its parent's idle quota under fair sharing."""


class CohortStatus(Model):
    fair_sharing: FairSharingStatus | None = None
    """Where the cohort stands under fair sharing."""


class Cohort(Object):
    """ClusterQueues, and other cohorts, that lend each other idle quota."""

    spec: CohortSpec = field(default_factory=CohortSpec)
    """Its place in the tree, and its own quota."""
    status: CohortStatus = field(default_factory=CohortStatus)
    """What it borrows."""


COHORTS = Resource(GROUP, VERSION, "Cohort", "cohorts", Cohort, namespaced=False)
