"""Where on this machine each of a pod's volumes lies."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path

from roadstead.api.meta import object_key
from roadstead.local.claims import folder_of
from roadstead.local.node.objects import Container, HostPath, Pod, Volume
from roadstead.local.node.pods.environment import expand
from roadstead.local.node.pods.host import Host, Missing
from roadstead.local.node.pods.projection import Projector, projected_by
from roadstead.local.node.sandbox.root import Mount

_HOST_PATH_TYPES = {
    "Directory": Path.is_dir,
    "File": Path.is_file,
    "Socket": Path.is_socket,
    "CharDevice": Path.is_char_device,
    "BlockDevice": Path.is_block_device,
}


class Volumes:
    def __init__(self, host: Host, disk: Path, memory: Path) -> None:
        self._host = host
        self._disk = disk
        self._memory = memory
        self._places: dict[str, tuple[Path, bool]] = {}  # and whether it is read-only
        self._projectors: dict[str, Projector] = {}

    async def refresh(self, pod: Pod, address: str, now: datetime) -> None:
        """Make those that a container mounts, or bring them up to date. Raises `Missing` after doing all the rest."""
        containers = pod.spec.containers + pod.spec.init_containers
        used, problems = {mount.name for each in containers for mount in each.volume_mounts}, []
        for volume in (each for each in pod.spec.volumes if each.name in used):
            try:
                if volume.name not in self._places:
                    self._places[volume.name] = self._place(volume, pod)
                if volume.name in self._projectors:
                    await self._projectors[volume.name].refresh(pod, address, now)
            except (Missing, OSError) as error:
                problems.append(f"Volume {volume.name}: {error}")
        if problems:
            raise Missing(" ".join(problems))

    def mounts(self, container: Container, variables: Mapping[str, str]) -> Iterator[Mount]:
        """Raises `Missing` or `OSError`."""
        for mount in container.volume_mounts:
            place, read_only = self._places[mount.name]
            part = expand(mount.sub_path_expr, variables) or mount.sub_path
            if not (source := (place / part).resolve()).is_relative_to(place):
                raise Missing(f"The subPath {part} leads out of the volume {mount.name}.")
            if not source.exists():
                source.mkdir(parents=True)
            target = str(Path("/", mount.mount_path))
            if mount.name in self._projectors:
                yield Mount(str(source), target, "sealed")
            else:
                yield Mount(str(source), target, "ro" if read_only or mount.read_only else "rw")

    def _place(self, volume: Volume, pod: Pod) -> tuple[Path, bool]:
        if projected := projected_by(volume):
            self._projectors[volume.name] = Projector(self._host, projected, self._memory / volume.name)
            return self._memory / volume.name, True
        if volume.empty_dir:
            folder = (self._memory if volume.empty_dir.medium else self._disk) / volume.name
            folder.mkdir(parents=True, exist_ok=True)
            return folder, False
        if volume.host_path:
            return _host_path(volume.host_path), False
        if use := volume.persistent_volume_claim:
            return self._claimed(pod, use.claim_name), use.read_only
        if volume.ephemeral:
            return self._claimed(pod, f"{pod.metadata.name}-{volume.name}"), False
        raise Missing("This node has no volumes of that type.")

    def _claimed(self, pod: Pod, name: str) -> Path:
        claim = self._host.claims.get(object_key(pod.metadata.namespace, name))
        if not (claim and (volume := self._host.volumes.get(claim.spec.volume_name))):
            raise Missing(f"The claim {name} is not bound.")
        if not (folder := folder_of(volume, self._host.folders.state)):
            raise Missing(f"The claim {name} is bound to a volume that is not a folder on this machine.")
        folder.mkdir(parents=True, exist_ok=True)
        return folder.resolve()


def _host_path(spec: HostPath) -> Path:
    path = Path(spec.path)
    if not path.exists():
        if spec.type == "FileOrCreate":
            path.touch()
        elif spec.type in ("", "DirectoryOrCreate"):
            path.mkdir(parents=True)
    wanted = spec.type.removesuffix("OrCreate")
    if wanted and not _HOST_PATH_TYPES[wanted](path):
        raise Missing(f"{path} is not a {wanted}.")
    return path.resolve()
