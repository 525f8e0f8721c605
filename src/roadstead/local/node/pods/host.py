"""What all pods share."""

import shutil
from pathlib import Path

from roadstead.api.meta import object_key
from roadstead.errors import RoadsteadError
from roadstead.kube.cache import Cache
from roadstead.kube.client import Client
from roadstead.kube.writer import Writer
from roadstead.local.claims import CLAIMS, VOLUMES
from roadstead.local.node.net.bridge import Bridge
from roadstead.local.node.net.directory import Directory
from roadstead.local.node.objects import CONFIG_MAPS, SECRETS
from roadstead.local.node.sandbox import linux
from roadstead.local.node.sandbox.image import Image


class Missing(RoadsteadError):
    """Something that a pod needs is not there, and may yet come."""


class Folders:
    def __init__(self, state: Path) -> None:
        self.state = state
        self.pods = state / "node/pods"
        """By UID: logs and emptyDirs, kept as long as the pod is."""
        self.scratch = state / "node/scratch"
        """What containers write outside their volumes."""
        self.memory = state / "node/memory"
        """Secrets and tokens among others. Only this process and its containers see what is in it."""
        shutil.rmtree(self.scratch, ignore_errors=True)
        for each in (self.pods.parent, self.pods, self.scratch, self.memory):
            each.mkdir(mode=0o700, exist_ok=True)
        linux.mount("tmpfs", str(self.memory), "mode=0700")


class Host:
    def __init__(
        self,
        client: Client,
        cache: Cache,
        writer: Writer,
        bridge: Bridge,
        directory: Directory,
        image: Image,
        folders: Folders,
    ) -> None:
        self.client = client
        self.cache = cache
        self.writer = writer
        self.bridge = bridge
        self.directory = directory
        self.image = image
        self.folders = folders
        self.config_maps = cache.informer(CONFIG_MAPS)
        self.secrets = cache.informer(SECRETS)
        self.claims = cache.informer(CLAIMS)
        self.volumes = cache.informer(VOLUMES)

    def data(self, kind: str, namespace: str, name: str, *, optional: bool) -> dict[str, bytes]:
        """Of a ConfigMap or a Secret."""
        key = object_key(namespace, name)
        if kind == "Secret" and (secret := self.secrets.get(key)):
            return secret.data
        if kind == "ConfigMap" and (found := self.config_maps.get(key)):
            return {each: text.encode() for each, text in found.data.items()} | found.binary_data
        if optional:
            return {}
        raise Missing(f"The {kind} {name} does not exist.")
