"""A stand-in for the cluster autoscaler: its CRD, and its answers to ProvisioningRequests."""

import yaml

from tests.support.api import collection
from tests.support.shared import SHARED
from tests.support.team import holds, set_condition
from tests.support.waiting import eventually

REQUEST = {"apiVersion": "autoscaling.x-k8s.io/v1", "kind": "ProvisioningRequest"}


def definition():
    """Upstream's where it is at hand, and else one that has the limits which matter here."""
    upstream = SHARED / "upstream/crds/autoscaling.x-k8s.io_provisioningrequests.yaml"
    if upstream.exists():
        return yaml.safe_load(upstream.read_text())
    opaque = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    fields = {
        "provisioningClassName": {"type": "string"},
        "podSets": {"type": "array", "minItems": 1, "items": opaque},
        "parameters": {"type": "object", "additionalProperties": {"type": "string", "maxLength": 255}},
    }
    spec = {"type": "object", "required": ["provisioningClassName", "podSets"], "properties": fields}
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec, "status": opaque}}}
    return {
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "provisioningrequests.autoscaling.x-k8s.io"},
        "spec": {
            "group": "autoscaling.x-k8s.io",
            "scope": "Namespaced",
            "names": {"kind": "ProvisioningRequest", "plural": "provisioningrequests"},
            "versions": [
                {"name": "v1", "served": True, "storage": True, "schema": schema, "subresources": {"status": {}}}
            ],
        },
    }


class Autoscaler:
    def __init__(self, team):
        self._team = team
        self._api = team.api

    def install(self):
        crd = self._api.get(definition()) or self._api.create(definition())
        return self._team.until(crd, lambda latest: holds(latest, "Established"))

    def requests(self):
        return self._api.call("GET", collection(REQUEST, self._team.namespace))["items"]

    def templates(self):
        return {each["metadata"]["name"]: each for each in self._api.list("PodTemplate", self._team.namespace)}

    def request(self, name, check=bool):
        """Once it exists. Like the real one, this takes a request whose templates are missing for a fault."""
        found = self._team.until(REQUEST | {"metadata": {"name": name, "namespace": self._team.namespace}}, check)
        assert {each["podTemplateRef"]["name"] for each in found["spec"]["podSets"]} <= self.templates().keys()
        return found

    def answer(self, request, type, message="", *, value=True, details=None):
        def edit(status):
            set_condition(status, "Accepted", True, "Accepted")
            set_condition(status, type, value, type, message)
            status.update({"provisioningClassDetails": details} if details else {})

        return self._api.edit_status(request, edit)

    def cleared(self):
        eventually(lambda: not (self.requests() or self.templates()))
