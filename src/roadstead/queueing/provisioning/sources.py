"""All that provisioning watches. None of it is watched in a cluster that has no provisioning check."""

from collections.abc import Callable
from typing import Any, NamedTuple

from roadstead.api.kueue.admission_check import AdmissionCheck
from roadstead.api.kueue.names import PROVISIONING_CONTROLLER
from roadstead.api.kueue.provisioning_config import PROVISIONING_CONFIGS, ProvisioningRequestConfigSpec
from roadstead.api.kueue.workload import WORKLOADS
from roadstead.api.meta import Object, object_key
from roadstead.api.provisioning import POD_TEMPLATES, PROVISIONING_REQUESTS
from roadstead.kube.crds import DEFINITIONS
from roadstead.kube.informer import Informer
from roadstead.queueing.catalog import Catalog

_ANY = "*"


class Fault(NamedTuple):
    """Why a check cannot work, as its Active condition says it."""

    reason: str
    message: str


class Sources:
    def __init__(self, catalog: Catalog) -> None:
        cache = catalog.cache
        self._checks_of = catalog.checks.index(lambda each: [each.controller_name])
        self._configs = cache.informer(PROVISIONING_CONFIGS)
        self.requests = cache.informer(PROVISIONING_REQUESTS)
        self.templates = cache.informer(POD_TEMPLATES)
        self._definition, config_definition = (
            cache.informer(DEFINITIONS.where(fields=f"metadata.name={each.qualified_name}"))
            for each in (PROVISIONING_REQUESTS, PROVISIONING_CONFIGS)
        )
        self.requests_of = self.requests.index(_workloads_and_any)
        self.templates_of = self.templates.index(_workloads_and_any)
        self._informers: tuple[Informer[Any], ...] = self._configs, self.requests, self.templates, self._definition
        for informer in (*self._informers, config_definition):
            cache.run_while(informer, self._needed, catalog.checks, self.requests, self.templates)

    def on_settings(self, notify: Callable[[], None]) -> None:
        """Call `notify` whenever `listed` or `config_of` may have another answer for the same check."""
        for informer in self._informers:
            informer.on_live.append(notify)
        self._configs.on_change(lambda *_: notify())
        self._definition.on_change(lambda *_: notify())

    def _needed(self) -> bool:
        # What was made for the last check must still be cleared away after that check has gone.
        return PROVISIONING_CONTROLLER in self._checks_of or _ANY in self.requests_of or _ANY in self.templates_of

    @property
    def checks(self) -> list[AdmissionCheck]:
        return self._checks_of[PROVISIONING_CONTROLLER]

    @property
    def listed(self) -> bool:
        """Whether what is missing from the stores does not exist."""
        return (
            self._configs.live
            and self.templates.live
            and self._definition.live
            and (self.requests.live or not self._served)
        )

    @property
    def _served(self) -> bool:
        return any(each.serves(PROVISIONING_REQUESTS.version) for each in self._definition)

    def config_of(self, check: AdmissionCheck) -> ProvisioningRequestConfigSpec | Fault:
        named, kind = check.spec.parameters if check.spec else None, PROVISIONING_CONFIGS.kind
        if named is None or (named.api_group, named.kind) != (PROVISIONING_CONFIGS.group, kind):
            return Fault("BadParametersRef", f"spec.parameters must name a {kind} of {PROVISIONING_CONFIGS.group}")
        config = self._configs.get(named.name)
        if config is None or config.spec is None:
            return Fault("BadParametersRef", f"{kind} {named.name} {'has no spec' if config else 'does not exist'}")
        if not self._served:
            wanted = f"{PROVISIONING_REQUESTS.qualified_name} at {PROVISIONING_REQUESTS.version}"
            return Fault("NotServed", f"The cluster does not serve {wanted}; install the cluster autoscaler's CRD")
        return config.spec


def workloads_of(child: Object | None) -> list[str]:
    """The key of the Workload that controls it, if one does."""
    owner = child.metadata.controller if child else None
    if child and owner and (owner.api_version.partition("/")[0], owner.kind) == (WORKLOADS.group, WORKLOADS.kind):
        return [object_key(child.metadata.namespace, owner.name)]
    return []


def _workloads_and_any(child: Object) -> list[str]:
    keys = workloads_of(child)
    return [*keys, _ANY] if keys else []
