"""One look at the provisioning checks of a Workload that has quota: what to make, what to keep, and what to say."""

from collections.abc import Iterator, Mapping
from datetime import timedelta

from roadstead.api.kueue.admission_check import AdmissionCheck
from roadstead.api.kueue.provisioning_config import ProvisioningRequestConfigSpec, RetryStrategy
from roadstead.api.kueue.workload import WORKLOADS, Admission, AdmissionCheckState
from roadstead.api.meta import Object, Resource, object_key
from roadstead.api.model import Json
from roadstead.api.provisioning import POD_TEMPLATES, PROVISIONING_REQUESTS, ProvisioningRequest
from roadstead.kube.effects import Effect, Event, Priority, Wake, create, event
from roadstead.queueing.catalog import Catalog
from roadstead.queueing.provisioning.order import (
    Order,
    Unorderable,
    child_metadata,
    is_current,
    order_for,
    request_name,
)
from roadstead.queueing.provisioning.sources import Fault, Sources, workloads_of
from roadstead.queueing.provisioning.verdict import progress, setback
from roadstead.queueing.revision import Revision

LOOK_AGAIN = timedelta(seconds=5)
"""While something is in the way whose end this Workload would not hear of."""
_MAX_MESSAGE = 32768
_PRIORITIES = {"Pending": Priority.MESSAGE, "Ready": Priority.ADMISSION}


class Visit:
    def __init__(
        self, catalog: Catalog, sources: Sources, revision: Revision, quota: Admission, refusals: Mapping[str, str]
    ) -> None:
        """`refusals` has, by key, the API server's reasons for not creating a request or a template."""
        self.kept: set[str] = set()
        """The UIDs of the requests and templates that are still of use."""
        self.standing_refusals: dict[str, str] = {}
        self._catalog = catalog
        self._sources = sources
        self._revision = revision
        self._workload = revision.stored
        self._quota = quota
        self._refusals = refusals
        self._effects: list[Effect] = []

    def effects(self) -> Iterator[Effect]:
        yield from self._effects
        yield from self._revision.effects()

    def attend(self, state: AdmissionCheckState, check: AdmissionCheck) -> None:
        new = self._judge(state, self._sources.config_of(check))
        new = new.replace(message=new.message[:_MAX_MESSAGE])
        if new.state != state.state:
            new = new.replace(last_transition_time=self._revision.now.replace(microsecond=0))
            told = f"AdmissionCheck {state.name} went from {state.state} to {new.state}: {new.message}"
            self._revision.note("AdmissionCheckUpdated", told.removesuffix(": "))
        states = tuple(new if each is state else each for each in self._revision.workload.status.admission_checks)
        self._revision.change(_PRIORITIES.get(new.state, Priority.EVICTION), admission_checks=states)

    def _judge(self, state: AdmissionCheckState, config: ProvisioningRequestConfigSpec | Fault) -> AdmissionCheckState:
        workload, name = self._workload, request_name(self._workload, state)
        admitted = workload.holds("Admitted") is not None
        request = self._sources.requests.get(self._key(name))
        request = request if request and self._usable(request) else None
        # Once there is a verdict, pods may be relying on the request, so no change of settings replaces it.
        if request and state.state != "Pending":
            self._keep(request)
        if state.state in ("Retry", "Rejected"):
            return state
        retries = RetryStrategy() if isinstance(config, Fault) else config.retry_strategy
        if request and (worse := setback(state, request, retries, admitted)):
            self._keep(request)
            return worse
        if state.state == "Ready":
            return state
        if admitted:
            return state.replace(state="Ready", message="No request is needed, since the workload is already running")
        if isinstance(config, Fault):
            return state.replace(message=f"The check is not active: {config.message}")
        try:
            order = order_for(workload, self._quota, name, config, self._catalog.flavors.get)
        except Unorderable as problem:
            self._effects.append(Wake(self._revision.now + LOOK_AGAIN))
            return state.replace(message=f"No request can be made: {problem}")
        if not order.lots:
            return state.replace(state="Ready", message="No request is needed, since no pod uses a managed resource")
        if request and order.met_by(request.spec):
            self._keep(request)
            return progress(state, request, order, config)
        return state.replace(message=self._place(order) or state.message)

    def _place(self, order: Order) -> str:
        """Returns what is wrong, if anything is. The templates come first, or the autoscaler would fail the request."""
        problems = []
        for lot in order.lots:
            template = self._sources.templates.get(self._key(lot.name))
            if template and self._usable(template):
                self.kept.add(template.metadata.uid)
            else:
                problems.append(self._make(POD_TEMPLATES, lot.name, {"template": lot.template}, template))
        if problems:
            return next(filter(None, problems), "")
        name = order.name
        told = event(WORKLOADS, self._workload, "ProvisioningRequestCreated", f"Created ProvisioningRequest {name}")
        present = self._sources.requests.get(self._key(name))
        return self._make(PROVISIONING_REQUESTS, name, {"spec": order.spec}, present, told)

    def _make(self, resource: Resource[Object], name: str, body: Json, present: Object | None, *events: Event) -> str:
        """Create it, unless something `present` still has its name. Returns what is wrong, if anything is."""
        key, problem = self._key(name), ""
        if present is None:
            manifest = {"metadata": child_metadata(self._workload, name), **body}
            self._effects.append(create(resource, manifest, Priority.ADMISSION, events=events))
            if refusal := self._refusals.get(key):
                self.standing_refusals[key] = refusal
                problem = f"Cannot create {resource.kind} {name}: {refusal}"
                self._effects.append(event(WORKLOADS, self._workload, "FailedCreate", problem, warning=True))
        elif workloads_of(present) != [self._workload.key]:
            self._effects.append(Wake(self._revision.now + LOOK_AGAIN))
            problem = f"Cannot create {resource.kind} {name}: another has that name"
        return problem

    def _keep(self, request: ProvisioningRequest) -> None:
        self.kept.add(request.metadata.uid)
        for pods in request.spec.pod_sets:
            if template := self._sources.templates.get(self._key(pods.pod_template_ref.name)):
                self.kept.add(template.metadata.uid)

    def _usable(self, child: Object) -> bool:
        owner = child.metadata.controller
        own = owner is not None and owner.uid == self._workload.metadata.uid
        return own and not child.deleting and is_current(child, self._workload)

    def _key(self, name: str) -> str:
        return object_key(self._workload.metadata.namespace, name)
