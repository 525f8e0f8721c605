"""ClusterQueue, LocalQueue and Cohort."""

from datetime import datetime
from typing import Annotated

from roadstead.api.constraints import Atomic, Distinct, KeyedBy, ObjectName, Size
from roadstead.api.core import Taint
from roadstead.api.dialect import Dialect, Recast, everything, nothing, without
from roadstead.api.kueue.local_queue import AdmissionFairSharingStatus
from roadstead.api.model import Json, Model
from roadstead.api.schema import LIST_KEYS, LIST_TYPE


class _CheckNames(Model):
    admission_checks: tuple[Annotated[str, Size(max=316)], ...] = ()
    """Checks that apply on every flavor. If there are any, they replace admissionChecksStrategy."""


def _as_strategy(fields: Json) -> Json:
    named = [{"name": name} for name in dict.fromkeys(fields.get("admissionChecks") or ())]
    rules = named or (fields.get("admissionChecksStrategy") or {}).get("admissionChecks")
    return {"admissionChecksStrategy": {"admissionChecks": rules}} if rules else {}


def _checks_in_force(fields: Json) -> Json:
    return {"admissionChecks": names} if (names := fields.get("admissionChecks")) else fields


def _stop_search(name: str, synonym: str) -> Recast:
    def upgrade(fields: Json) -> Json:
        return {name: "MayStopSearch"} if fields.get(name) == synonym else fields

    return Recast("spec.flavorFungibility", shared=(name,), upgrade=upgrade, downgrade=everything)


# Reports that only an old Kueue wrote. To keep one would be to show it for ever, out of date.


class _WorkloadName(Model):
    name: str
    """The Workload."""
    namespace: str
    """Its namespace."""


class _Heads(Model):
    last_change_time: datetime
    """When the list last changed."""
    cluster_queue_pending_workload: tuple[_WorkloadName, ...] = ()
    """The Workloads, in order."""


class _HeadsReport(Model):
    pending_workloads_status: _Heads | None = None
    """Never set. The visibility API lists the Workloads that wait."""


class _UsageReport(Model):
    admission_fair_sharing_status: AdmissionFairSharingStatus | None = None
    """Never set. LocalQueues report their past usage."""


_USAGE_REPORT = Recast("status.fairSharing", _UsageReport, worth_keeping=nothing)


class _TopologyInfo(Model):
    name: ObjectName
    """The Topology."""
    levels: Annotated[tuple[str, ...], Size(1, 16)]
    """Its levels."""


class _OfferedFlavor(Model):
    name: ObjectName
    """The ResourceFlavor."""
    resources: Annotated[tuple[str, ...], Size(max=64), Distinct()] = ()
    """The resources that have quota on it."""
    node_labels: Annotated[dict[str, str], Size(max=8), Atomic()] = {}
    """Never set. See the ResourceFlavor."""
    node_taints: Annotated[tuple[Taint, ...], Size(max=8)] = ()
    """Never set. See the ResourceFlavor."""
    topology: _TopologyInfo | None = None
    """Never set. See the ResourceFlavor."""


class _OfferedFlavors(Model):
    flavors: Annotated[tuple[_OfferedFlavor, ...], Size(max=64), KeyedBy("name")] = ()
    """The flavors that this queue's Workloads can get."""


def _with_flavors(fields: Json) -> Json:
    """The CodeFlare SDK picks a queue by these."""
    flavors = [
        {"name": flavor.get("name", ""), "resources": [each.get("name", "") for each in flavor.get("resources") or ()]}
        for flavor in fields.get("flavorsReservation") or ()
    ]
    return fields | {"flavors": flavors} if flavors else fields


def _without_flavors(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if name != "flavors"}


_RULES = "spec.admissionChecksStrategy.admissionChecks"
_COVERED = without(LIST_TYPE, "spec.resourceGroups[].coveredResources")
_ANY_CONDITIONS = without("maxItems", "status.conditions")

CLUSTER_QUEUE = Dialect(
    renamed={"spec.cohortName": "cohort"},
    recast=(
        Recast(
            "spec",
            _CheckNames,
            shared=("admissionChecksStrategy",),
            upgrade=_as_strategy,
            downgrade=everything,
            worth_keeping=_checks_in_force,
        ),
        _stop_search("whenCanBorrow", "Borrow"),
        _stop_search("whenCanPreempt", "Preempt"),
        Recast("spec", stored=("concurrentAdmissionPolicy",)),
        Recast("status", _HeadsReport, worth_keeping=nothing),
        _USAGE_REPORT,
    ),
    keywords={
        "spec.flavorFungibility.whenCanBorrow": {"enum": ["MayStopSearch", "TryNextFlavor", "Borrow"]},
        "spec.flavorFungibility.whenCanPreempt": {"enum": ["MayStopSearch", "TryNextFlavor", "Preempt"]},
        "spec.admissionChecks": {LIST_TYPE: None},
        "spec.admissionChecksStrategy": {"required": None},
        _RULES: dict.fromkeys(("minItems", "maxItems", LIST_TYPE, LIST_KEYS)),
        f"{_RULES}[].name": {"minLength": None},
        f"{_RULES}[].onFlavors": dict.fromkeys(("maxItems", LIST_TYPE)),
        "spec.admissionScope.admissionMode": {"enum": None},
        **_COVERED,
        **_ANY_CONDITIONS,
    },
)

LOCAL_QUEUE = Dialect(
    renamed={"status.flavorsUsage": "flavorUsage"},
    recast=(
        Recast(
            "status",
            _OfferedFlavors,
            shared=("flavorsReservation",),
            upgrade=_without_flavors,
            downgrade=_with_flavors,
            worth_keeping=nothing,
        ),
    ),
    keywords=_ANY_CONDITIONS,
)

COHORT = Dialect(recast=(_USAGE_REPORT,), keywords=_COVERED)
