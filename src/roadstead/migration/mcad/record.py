"""The note in the cluster that says that a migration is under way, how far it is, and where its backup lies."""

from enum import StrEnum

import msgspec

from roadstead.api.meta import Object, Resource
from roadstead.api.model import Model, decode, encode
from roadstead.errors import RoadsteadError
from roadstead.kube.client import ApiError, Client
from roadstead.migration.requests import amend, remove

NAMESPACE, NAME = "kube-system", "roadstead-migration"
_KEY = "appwrappers"


class Stage(StrEnum):
    FREEZING = "freezing"
    """Nothing has been deleted: the cluster has all that counts."""
    REPLACING = "replacing"
    """The backup has all that counts. No new wrapper can run yet, so one that is missing has never run."""
    RELEASING = "releasing"
    """Every new wrapper has been made, so one that is missing was deleted on purpose."""


class Progress(Model):
    id: str
    backup: str
    host: str
    stage: Stage
    revision: int = 0
    """A copy of the backup that is older than this lacks something."""
    queue: str = ""
    force: bool = False


class _ConfigMap(Object):
    data: dict[str, str] = {}


CONFIG_MAPS = Resource("", "v1", "ConfigMap", "configmaps", _ConfigMap)


class Record:
    """Each write holds only if no other run has written since this one last looked."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._stored: Object | None = None

    async def read(self) -> Progress | None:
        self._stored = stored = await self._client.get(CONFIG_MAPS, NAME, NAMESPACE)
        try:
            return decode(stored.data.get(_KEY, "").encode(), Progress) if stored else None
        except msgspec.DecodeError:
            raise RoadsteadError(
                f"The ConfigMap {NAMESPACE}/{NAME} is not as `roadstead migrate` wrote it; undo the change to it."
            ) from None

    async def write(self, progress: Progress) -> None:
        changes = {"metadata": {"name": NAME, "namespace": NAMESPACE}, "data": {_KEY: encode(progress).decode()}}
        try:
            if self._stored:
                self._stored = await amend(self._client, CONFIG_MAPS, self._stored, changes)
            else:
                self._stored = await self._client.create(CONFIG_MAPS, changes)
        except ApiError as error:
            if error.status in (404, 409):
                raise RoadsteadError("Another `roadstead migrate` has got ahead of this one; let it finish.") from None
            raise

    async def erase(self) -> None:
        if self._stored:
            await remove(self._client, CONFIG_MAPS, self._stored)
