"""The two webhook configurations, which tell the API server what to ask us.

An installation brings them with nothing in them but *gates*: hooks that nobody answers, so that they refuse what must
not pass unseen. The leader adds the real hooks, and opens the gates once the API server is seen to call those.
"""

import asyncio
import hashlib
import json
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from roadstead.api.meta import LabelSelector, Object, Resource
from roadstead.api.model import Json, Model, decode, encode
from roadstead.errors import RoadsteadError
from roadstead.kube.access import Caller
from roadstead.kube.admission import Hook
from roadstead.kube.client import CONTROLLER_MANAGER, Client
from roadstead.kube.probe import PROBE_LABEL, PROBES, probe
from roadstead.kube.webhooks import WebhookServer

CONFIGURATION_NAME = "roadstead"
GATE_SUFFIX = ".until-ready.roadstead.dev"
CONFIRMED_ANNOTATION = "roadstead.dev/confirmed"
"""The token of the latest registration whose hooks the API server was seen to call."""
PROBE_SECONDS = 30


class _Service(Model):
    namespace: str
    name: str


class _ClientConfig(Model):
    ca_bundle: bytes = b""
    service: _Service | None = None


class _Rule(Model):
    api_groups: tuple[str, ...] = ()
    resources: tuple[str, ...] = ()


class Entry(Model):
    name: str
    client_config: _ClientConfig
    rules: tuple[_Rule, ...] = ()
    failure_policy: str = "Fail"
    object_selector: LabelSelector = LabelSelector()
    match_conditions: tuple[Json, ...] = ()


class Registered(Object):
    webhooks: tuple[Entry, ...] = ()

    @property
    def hooks(self) -> list[Entry]:
        return [each for each in self.webhooks if not each.name.endswith(GATE_SUFFIX)]

    @property
    def shut_gates(self) -> list[str]:
        return [each.name for each in self.webhooks if each.name.endswith(GATE_SUFFIX) and not each.match_conditions]

    @property
    def token(self) -> str:
        """Empty if no operator has registered."""
        return next(filter(None, (each.object_selector.match_labels.get(PROBE_LABEL) for each in self.hooks)), "")

    @property
    def confirmed(self) -> bool:
        return self.metadata.annotations.get(CONFIRMED_ANNOTATION) == self.token and not self.shut_gates

    def trusts(self, certificate: bytes) -> bool:
        return bool(self.hooks) and all(certificate in each.client_config.ca_bundle for each in self.hooks)


MUTATING, VALIDATING = (
    Resource("admissionregistration.k8s.io", "v1", kind, f"{kind.lower()}s", Registered, namespaced=False)
    for kind in ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")
)


class _Identified(Model):
    user_info: Caller


class _SelfReview(Model):
    status: _Identified


class HookRegistry:
    def __init__(self, client: Client, server: WebhookServer) -> None:
        self._client = client
        self._server = server
        self._username = ""
        self._registering = asyncio.Lock()

    async def register(self, hooks: Sequence[Hook[Any]], *, reached_before: bool = False) -> None:
        """Make these the only hooks, and return once the API server is seen to call them.

        With `reached_before`, it is enough that another replica has seen that of the very same hooks.
        """
        async with self._registering:
            registered = await self.announce(hooks)
            if reached_before and registered.confirmed:
                return
            await self.await_calls(lambda: probe(self._client, registered.token))
            if not registered.confirmed:
                await self._confirm(registered)

    async def announce(self, hooks: Sequence[Hook[Any]]) -> Registered:
        """The first half of `register`, which needs no call to arrive."""
        self._server.serve(hooks)
        for resource, entries in (await self._entries(hooks)).items():
            manifest = {"metadata": {"name": CONFIGURATION_NAME}, "webhooks": entries}
            registered = await self._client.apply(resource, manifest)
        return registered

    async def intact(self) -> bool:
        """Whether all that is served is registered. Others' edits to a hook are left, so as not to fight over them."""
        for resource, entries in (await self._entries(self._server.hooks)).items():
            found = await self._client.get(resource, CONFIGURATION_NAME)
            present = {each.name: each.client_config.ca_bundle for each in found.hooks} if found else {}
            if any(present.get(each["name"]) != self._server.trust.bundle for each in entries):
                return False
        return bool(found and found.confirmed)

    async def await_calls(self, attempt: Callable[[], Awaitable[str]]) -> None:
        """Repeat `attempt`, which should make the API server call us, until it has no problem to report."""
        give_up_at = time.monotonic() + PROBE_SECONDS
        while problem := await attempt():  # One that is slow is waited for: the API server may only be busy.
            if time.monotonic() > give_up_at:
                behind = self._server.endpoint.service
                way_out = "check the Service" if behind else "--local needs an API server on this machine"
                raise RoadsteadError(f"The API server cannot reach the webhooks ({problem}); {way_out}.")
            await asyncio.sleep(0.02)

    async def _confirm(self, registered: Registered) -> None:
        """A gate is opened by a field that no manifest has, so to apply the manifests again does not shut it."""
        opened = [{"name": "opened", "expression": "false"}]
        changes: Json = {"metadata": {"annotations": {CONFIRMED_ANNOTATION: registered.token}}}
        if gates := [{"name": name, "matchConditions": opened} for name in registered.shut_gates]:
            changes["webhooks"] = gates
        await self._client.patch(VALIDATING, registered, changes, type="strategic-merge-patch+json")

    async def _entries(self, hooks: Sequence[Hook[Any]]) -> dict[Resource[Registered], list[Json]]:
        """The API server takes in a configuration whole, so a probe that only this one has stands for all of it."""
        # We check our own writes before making them, and to be asked again would double their cost.
        not_ours = (
            f"request.userInfo.username != {json.dumps(await self._own_name())}"
            f" || request.?options.?fieldManager.orValue('') != '{CONTROLLER_MANAGER}'"
        )
        entries = [(hook, self._entry(hook, not_ours)) for hook in hooks]
        token = hashlib.sha256(encode([[entry for _, entry in entries], self._server.conversion_config])).hexdigest()
        only_ours = {"objectSelector": LabelSelector(match_labels={PROBE_LABEL: token[:16]})}
        entries += [(hook, self._entry(hook, not_ours) | only_ours) for hook in PROBES]
        return {
            resource: [entry for hook, entry in entries if hook.mutating == (resource is MUTATING)]
            for resource in (MUTATING, VALIDATING)
        }

    def _entry(self, hook: Hook[Any], not_ours: str) -> Json:
        resource = hook.resource
        # One expression, since of several the API server works out all, even after one has said no.
        sender = f"!({not_ours})" if hook.own_writes else not_ours
        wanted = f"({sender}) && ({hook.condition})" if hook.condition else sender
        return {
            "name": f"{hook.name}.roadstead.dev",
            "clientConfig": self._server.client_config(f"/admit/{hook.name}"),
            "rules": [
                {
                    "apiGroups": [resource.group],
                    "apiVersions": ["*" if hook.any_version else resource.version],
                    "resources": [f"{resource.plural}/{hook.subresource}".rstrip("/")],
                    "operations": hook.operations,
                }
            ],
            "matchPolicy": "Equivalent",  # A request in another version is converted for the hook.
            "objectSelector": hook.objects,
            "namespaceSelector": hook.namespaces,
            "matchConditions": [{"name": "wanted", "expression": wanted}],
            "failurePolicy": "Ignore" if hook.own_writes else "Fail",
            "timeoutSeconds": 1 if hook.own_writes else 10,
            "sideEffects": "None",
            "admissionReviewVersions": ["v1"],
        } | ({"reinvocationPolicy": "IfNeeded"} if hook.mutating else {})

    async def _own_name(self) -> str:
        if not self._username:
            question = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
            answer = await self._client.request("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", question)
            self._username = decode(answer, _SelfReview).status.user_info.username
        return self._username
