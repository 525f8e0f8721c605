"""What is in a cluster already: our own installation, and the upstream operators and their webhooks."""

from collections.abc import Iterable
from dataclasses import dataclass

from msgspec import field

from roadstead.api.documents import DocumentError, read_documents
from roadstead.api.kueue import visibility
from roadstead.api.kueue.configuration import KIND
from roadstead.api.kueue.names import GROUP
from roadstead.api.meta import LabelSelector, Object, Resource
from roadstead.api.model import Json, Model
from roadstead.api.pods import REPORTED_PODS, ReportedPod
from roadstead.errors import RoadsteadError
from roadstead.installation.names import LABELS, NAME
from roadstead.installation.plan import Source
from roadstead.kube.api_services import API_SERVICES, ApiService
from roadstead.kube.client import Client
from roadstead.kube.hook_registry import CONFIGURATION_NAME, MUTATING, VALIDATING, Registered
from roadstead.operator.families import Family


class _Container(Model):
    image: str = ""
    resources: Json = {}


class _Named(Model):
    name: str = ""


class _Volume(Model):
    config_map: _Named | None = None


class _PodSpec(Model):
    containers: tuple[_Container, ...] = ()
    volumes: tuple[_Volume, ...] = ()
    service_account_name: str = "default"
    image_pull_secrets: tuple[_Named, ...] = ()


class _Template(Model):
    spec: _PodSpec


class _Spec(Model):
    template: _Template
    selector: LabelSelector
    replicas: int = 1


class _Status(Model):
    observed_generation: int = 0
    replicas: int = 0
    updated_replicas: int = 0
    available_replicas: int = 0


class Deployed(Object):
    """An operator's Deployment."""

    spec: _Spec
    status: _Status = field(default_factory=_Status)

    @property
    def images(self) -> list[str]:
        return [each.image for each in self.spec.template.spec.containers]

    def runs(self, repositories: Iterable[str]) -> bool:
        """Whether the name of one of its images' repositories ends in one of these."""
        names = [f"/{image.partition('@')[0]}" for image in self.images]
        names = [name.rpartition(":")[0] if ":" in name.rpartition("/")[2] else name for name in names]
        return any(name.endswith(f"/{each}") for each in repositories for name in names)

    @property
    def rolled_out(self) -> bool:
        status = self.status
        counts = {status.replicas, status.updated_replicas, status.available_replicas}
        return status.observed_generation >= self.metadata.generation and counts == {self.spec.replicas}

    @property
    def stop_command(self) -> str:
        return f"kubectl -n {self.metadata.namespace} scale deployment {self.metadata.name} --replicas=0"


class _ConfigMap(Object):
    data: dict[str, str] = {}


DEPLOYED = Resource("apps", "v1", "Deployment", "deployments", Deployed)
_CONFIG_MAPS = Resource("", "v1", "ConfigMap", "configmaps", _ConfigMap)


@dataclass(frozen=True)
class Survey:
    deployments: list[Deployed]
    webhooks: list[tuple[Resource[Registered], Registered]]
    visibility: list[ApiService]

    @property
    def installations(self) -> list[Deployed]:
        """There should be one. That which the webhooks lead to comes first."""
        called = {hook.client_config.service for hook in self.registered.webhooks} if self.registered else set()
        homes = {each.namespace for each in called if each}
        named = (each for each in self.deployments if each.metadata.name == NAME)
        found = (each for each in named if LABELS.items() <= each.metadata.labels.items())
        return sorted(found, key=lambda each: each.metadata.namespace not in homes)

    @property
    def ours(self) -> Deployed | None:
        return next(iter(self.installations), None)

    @property
    def registered(self) -> Registered | None:
        """Our validating webhooks."""
        found = (each for resource, each in self.webhooks if resource is VALIDATING)
        return next((each for each in found if each.metadata.name == CONFIGURATION_NAME), None)

    @property
    def kueues(self) -> list[Deployed]:
        """Running or not."""
        named = "kueue-controller-manager"
        return [each for each in self.deployments if each.metadata.name == named or each.runs(("kueue", "kueue-rhel9"))]

    @property
    def kueue_webhooks(self) -> list[tuple[Resource[Registered], Registered]]:
        """Others, such as policy engines, also have hooks for Kueue's kinds, but do not name them as it does."""
        return [
            (resource, found)
            for resource, found in self.webhooks
            if any(e.name.endswith(".kb.io") and GROUP in rule.api_groups for e in found.hooks for rule in e.rules)
        ]

    def running(self, families: Iterable[Family]) -> list[tuple[Family, Deployed]]:
        """The upstream operators of these."""
        started = [each for each in self.deployments if each.spec.replicas]
        return [(family, each) for family in families for each in started if each.runs(family.operators)]


async def survey(client: Client) -> Survey:
    return Survey(
        await client.objects(DEPLOYED),
        [(resource, each) for resource in (MUTATING, VALIDATING) for each in await client.objects(resource)],
        [each for each in await client.objects(API_SERVICES) if each.spec.get("group") == visibility.GROUP],
    )


async def pods_of(client: Client, deployed: Deployed) -> list[ReportedPod]:
    """Those that may still run."""
    pods = await client.objects(REPORTED_PODS, deployed.metadata.namespace)
    return [each for each in pods if deployed.spec.selector.matches(each.metadata.labels) and not each.finished]


async def configuration_of(client: Client, deployed: Deployed) -> Source | None:
    """The Configuration in one of the ConfigMaps that it mounts."""
    for name in (each.config_map.name for each in deployed.spec.template.spec.volumes if each.config_map):
        found = await client.get(_CONFIG_MAPS, name, deployed.metadata.namespace)
        for file, text in ((key, each) for key, each in found.data.items() if KIND in each) if found else ():
            origin = f"{file} of the ConfigMap {deployed.metadata.namespace}/{name}"
            try:
                documents = read_documents(text.encode())
            except DocumentError as error:
                raise RoadsteadError(f"Cannot use the configuration {origin}: {error}; or give --config.") from None
            if document := next((d for d in documents if isinstance(d, dict) and d.get("kind") == KIND), None):
                return Source(document, origin)
    return None
