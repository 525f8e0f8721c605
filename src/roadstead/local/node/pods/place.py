"""What the containers of one pod share."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from roadstead.kube.effects import event
from roadstead.local.node.net.bridge import Link
from roadstead.local.node.net.etc import etc_files, hostname
from roadstead.local.node.objects import BOUND_PODS, Container, Pod
from roadstead.local.node.pods.host import Host, Missing
from roadstead.local.node.pods.volumes import Volumes
from roadstead.local.node.sandbox.root import Mount
from roadstead.local.node.sandbox.sandbox import Setting

T = TypeVar("T")

RECHECK_SECONDS = 10


def now() -> datetime:
    """As exact as the API keeps it."""
    return datetime.now(UTC).replace(microsecond=0)


class Place:
    def __init__(self, host: Host, pod: Pod, changed: Callable[[], None]) -> None:
        self.host = host
        self.pod = pod
        """Its latest version."""
        self.changed = changed
        """Call it when the pod's status should be another."""
        self.disk = host.folders.pods / pod.metadata.uid
        self.memory = host.folders.memory / pod.metadata.uid
        self.volumes = Volumes(host, self.disk / "volumes", self.memory / "volumes")
        self.link: Link | None = None
        self.stopping = asyncio.Event()
        self._stirred = asyncio.Event()

    def note(self, reason: str, message: str, *, warning: bool = False) -> None:
        self.host.writer.record(event(BOUND_PODS, self.pod, reason, message, warning=warning))

    def stir(self) -> None:
        """The pod has changed, or something that it may need."""
        self._stirred.set()
        self._stirred = asyncio.Event()

    async def keep_trying(
        self, attempt: Callable[[], Awaitable[T | None]], complain: Callable[[str], None] = lambda _: None
    ) -> T:
        """Repeat it at each change until it gives something."""
        said = ""
        while True:
            stirred = self._stirred
            try:
                if (result := await attempt()) is not None:
                    return result
            except (Missing, OSError) as error:
                if said != (said := str(error)):
                    complain(said)
            with suppress(TimeoutError):
                async with asyncio.timeout(RECHECK_SECONDS):
                    await stirred.wait()

    def furnish(self, link: Link) -> None:
        self.link = link
        for name in ("etc", "shm"):
            (self.memory / name).mkdir(parents=True, exist_ok=True)
        for name, text in etc_files(self.pod, link.address).items():
            (self.memory / "etc" / name).write_text(text)

    def last_words_file(self, container: Container) -> Path:
        return self.memory / f"{container.name}.message"

    def setting(self, container: Container, variables: Mapping[str, str]) -> Setting:
        """Raises `Missing` or `OSError`."""
        image, own, shared = self.host.image, container.security_context, self.pod.spec.security_context
        self.last_words_file(container).write_bytes(b"")
        mounts = [
            *(Mount(str(each), f"/etc/{each.name}", "rw") for each in (self.memory / "etc").iterdir()),
            Mount(str(self.memory / "shm"), "/dev/shm", "rw"),
            Mount(str(self.last_words_file(container)), str(Path("/", container.termination_message_path)), "rw"),
            *self.volumes.mounts(container, variables),
        ]
        uid = shared.run_as_user if own.run_as_user is None else own.run_as_user
        gid = shared.run_as_group if own.run_as_group is None else own.run_as_group
        env = {**image.env, "HOSTNAME": hostname(self.pod), **variables}
        return Setting(image.under(mounts), env, str(Path("/", container.working_dir or image.cwd)), uid or 0, gid or 0)
