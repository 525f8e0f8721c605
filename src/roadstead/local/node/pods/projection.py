"""Volumes whose files come from the API server, and follow it."""

import shutil
import tempfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from roadstead.api.model import Model, decode
from roadstead.errors import RoadsteadError
from roadstead.kube.client import path_of
from roadstead.local.node.objects import SERVICE_ACCOUNTS, Files, Item, Pod, Projected, Token, Volume
from roadstead.local.node.pods.downward import downward_value
from roadstead.local.node.pods.host import Host, Missing

Content = dict[str, tuple[bytes, int]]
"""By path, with the mode."""

RENEW_AT = 0.8
"""Of a token's life."""


class _Issued(Model):
    token: str
    expiration_timestamp: datetime


class _TokenRequest(Model):
    status: _Issued


def projected_by(volume: Volume) -> Projected | None:
    if files := volume.config_map or volume.secret or volume.downward_api:
        return Projected(sources=(volume,), default_mode=files.default_mode)
    return volume.projected


class Projector:
    def __init__(self, host: Host, spec: Projected, folder: Path) -> None:
        self._host = host
        self._spec = spec
        self._folder = folder
        self._tokens: dict[Token, tuple[bytes, datetime]] = {}
        self._written: Content | None = None

    async def refresh(self, pod: Pod, address: str, now: datetime) -> None:
        """Raises `Missing`, and then leaves the files as they were."""
        content: Content = {}
        for source in self._spec.sources:
            found = [
                *self._entries("ConfigMap", source.config_map, pod),
                *self._entries("Secret", source.secret, pod),
                *(
                    (each, downward_value(each, pod, address).encode())
                    for each in (source.downward_api or Files()).items
                ),
            ]
            if token := source.service_account_token:
                found.append((Item(path=token.path), await self._token(token, pod, now)))
            content |= {
                each.path: (data, self._spec.default_mode if each.mode is None else each.mode) for each, data in found
            }
        if content != self._written:
            swap_in(self._folder, content)
            self._written = content

    def _entries(self, kind: str, files: Files | None, pod: Pod) -> Iterator[tuple[Item, bytes]]:
        if files:
            name = files.name or files.secret_name
            data = self._host.data(kind, pod.metadata.namespace, name, optional=files.optional)
            for item in files.items or [Item(key=key, path=key) for key in data]:
                if item.key in data:
                    yield item, data[item.key]
                elif not files.optional:
                    raise Missing(f"The {kind} {name} has no key {item.key}.")

    async def _token(self, wanted: Token, pod: Pod, now: datetime) -> bytes:
        if wanted not in self._tokens or now >= self._tokens[wanted][1]:
            meta, account = pod.metadata, pod.spec.service_account_name
            spec = {
                "audiences": [wanted.audience] if wanted.audience else [],
                "expirationSeconds": wanted.expiration_seconds,
                "boundObjectRef": {"apiVersion": "v1", "kind": "Pod", "name": meta.name, "uid": meta.uid},
            }
            path = path_of(SERVICE_ACCOUNTS, meta.namespace, account, "token")
            try:
                issued = decode(await self._host.client.request("POST", path, {"spec": spec}), _TokenRequest).status
            except RoadsteadError as error:
                raise Missing(f"There is no token for the service account {account}: {error}") from None
            self._tokens[wanted] = issued.token.encode(), now + (issued.expiration_timestamp - now) * RENEW_AT
        return self._tokens[wanted][0]


def swap_in(folder: Path, content: Content) -> None:
    """All files change at once, through the link `..data`, which programs that watch such a volume know."""
    folder.mkdir(parents=True, exist_ok=True)
    version = Path(tempfile.mkdtemp(prefix="..", dir=folder))
    version.chmod(0o755)
    for name, (data, mode) in content.items():
        (version / name).parent.mkdir(parents=True, exist_ok=True)
        (version / name).write_bytes(data)
        (version / name).chmod(mode)
    (link := folder / "..next").symlink_to(version.name)
    link.replace(folder / "..data")
    names = {each.name for each in version.iterdir()}
    for entry in folder.iterdir():
        if entry.name in names:
            names.remove(entry.name)
        elif entry.name not in ("..data", version.name):
            if entry.is_symlink():
                entry.unlink()
            elif entry.name.startswith(".."):  # Anything else is where another volume is mounted.
                shutil.rmtree(entry)
    for name in names:
        (folder / name).symlink_to(f"..data/{name}")
