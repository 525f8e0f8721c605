"""The objects that these tests work on: ConfigMaps, and a custom kind without a schema."""

import secrets
from typing import Any

import msgspec

from roadstead.api.meta import Object, Resource
from roadstead.api.model import Model
from roadstead.kube.client import path_of
from roadstead.kube.crds import DEFINITIONS, install_crds


class ConfigMap(Object):
    data: dict[str, str] = {}


CONFIG_MAPS = Resource("", "v1", "ConfigMap", "configmaps", ConfigMap)


class Maps:
    """The ConfigMaps of one namespace, as somebody else changes them. `resource` selects just these."""

    def __init__(self, client, namespace):
        self.namespace = namespace
        self.resource = CONFIG_MAPS.where(fields=f"metadata.namespace={namespace}")
        self._client = client

    def key(self, name):
        return f"{self.namespace}/{name}"

    def manifest(self, name, labels=None, **data):
        return {"metadata": {"name": name, "namespace": self.namespace, "labels": labels or {}}, "data": data}

    async def put(self, name, labels=None, **data):
        return await self._client.apply(CONFIG_MAPS, self.manifest(name, labels, **data))

    async def get(self, name):
        return await self._client.get(CONFIG_MAPS, name, self.namespace)

    async def delete(self, name):
        await self._client.request("DELETE", path_of(CONFIG_MAPS, self.namespace, name))


class WidgetSpec(Model):
    size: int = 0
    extra: Any = None


class Widget(Object):
    spec: WidgetSpec = msgspec.field(default_factory=WidgetSpec)


class WidgetKind:
    """A custom kind in a group of its own. The API server stores anything in it, even what `Widget` cannot read."""

    def __init__(self, client):
        self.resource = Resource(f"g{secrets.token_hex(4)}.example.com", "v1", "Widget", "widgets", Widget, False)
        self.served = True
        self._client = client

    def manifest(self, webhook=None):
        schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
        return {
            "metadata": {"name": self.resource.qualified_name},
            "spec": {
                "group": self.resource.group,
                "scope": "Cluster",
                "names": {"kind": "Widget", "plural": self.resource.plural},
                "versions": [{"name": "v1", "served": self.served, "storage": True, "schema": schema}],
            },
        }

    async def install(self):
        await install_crds(self._client, [self])

    async def uninstall(self):
        await self._client.request("DELETE", path_of(DEFINITIONS, name=self.resource.qualified_name))

    async def put(self, name, spec):
        """`spec` is JSON text. The API server holds a POST to a new kind for two seconds, but not an apply."""
        body = f'{{"apiVersion": "{self.resource.api_version}", "kind": "Widget", "metadata": {{"name": "{name}"}}'
        await self._client.request(
            "PATCH",
            path_of(self.resource, name=name),
            f'{body}, "spec": {spec}}}'.encode(),
            query={"force": "true"},
            content_type="apply-patch+yaml",
        )

    async def delete(self, name):
        await self._client.request("DELETE", path_of(self.resource, name=name))
