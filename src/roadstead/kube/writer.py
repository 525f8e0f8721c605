"""The one place from which controllers' writes are sent: by priority, one at a time per object, and never stale.

The writer retries nothing. A write that cannot be sent, or fails, is dropped, and its author is asked to think again.

A creation has no version to hold it to: one that is sent twice can land after the first object has come and gone.
So if an earlier try may have made the object, the writer looks for that instead.
"""

import asyncio
import logging
import time
from collections import OrderedDict
from collections.abc import Callable, Coroutine, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle
from typing import Any, Protocol, TypeAlias
from urllib.parse import quote

from roadstead.api.meta import Object
from roadstead.errors import RoadsteadError
from roadstead.kube.cache import Cache
from roadstead.kube.client import CONTROLLER_MANAGER, REQUEST_SECONDS, ApiError, Client, RequestError
from roadstead.kube.effects import Event, Priority, Write
from roadstead.kube.events import EventLog
from roadstead.kube.lately import Lately
from roadstead.kube.nesting import decode_stored
from roadstead.kube.pacing import Pace

log = logging.getLogger(__name__)

CONCURRENCY = 32
CONTESTED_CONCURRENCY = 2
FINISH_SECONDS = 1.5
TURN = 16
"""Every so many sends, the write that has waited longest goes, whatever its priority."""

# Tallies, messages and Events are the background, which is sent at the `Pace` that the rest allows.
BACKGROUND_TURN = 4
SETTLING = 0.5
"""Seconds for which they are held, since the message of a Workload that is admitted meanwhile need not be written."""
RECHECK = 0.05

_ADMISSIONS = Priority.ADMISSION, Priority.CONTESTED
"""One that landed after the next leader had read the cluster would hold quota that the next leader takes for free."""

_AS_CONTROLLER = {"fieldManager": CONTROLLER_MANAGER, "fieldValidation": "Ignore"}  # Nobody would read a warning.
_AS_USER = _AS_CONTROLLER | {"fieldManager": f"{CONTROLLER_MANAGER}-for-owner"}


class Author(Protocol):
    """Whoever decides writes, each for a `subject` such as the key of a job."""

    def landed(self, subject: str) -> None: ...

    def outdated(self, subject: str) -> None:
        """A write was not sent, because its object has changed since."""

    def absent(self, subject: str) -> None:
        """A creation was not sent again, because its object may have come and gone. If asked once more, it will be."""

    def failed(self, subject: str, write: Write, refusal: ApiError | None) -> None:
        """With a `refusal`, neither this write nor an earlier try at it has landed or ever will."""


Target: TypeAlias = tuple[str, str, str]  # group, plural, key


@dataclass(slots=True, eq=False)
class _Ticket:
    author: Author
    subject: str
    write: Write
    since: float
    born_stale: bool = False
    """The cache had another version even when the write was decided, so deciding again at once would not help."""


class Writer:
    def __init__(
        self, client: Client, cache: Cache, may_write: Callable[[], bool] = lambda: True, margin: float | None = None
    ) -> None:
        """`margin` is the least time, in seconds, from a write that `may_write` allows until another process leads."""
        self.events = EventLog(client)
        self.idle = False
        """It is to send nothing more, so its controllers need not note what there is to do."""
        self._for_admissions = _AS_CONTROLLER | ({"timeout": f"{margin:f}s"} if margin else {})
        self._client = client
        self._cache = cache
        self._may_write = may_write
        self._lanes: list[OrderedDict[_Ticket, None]] = [OrderedDict() for _ in Priority]
        self._unsent: dict[tuple[Author, str], list[_Ticket]] = {}
        self._busy: dict[Target, list[_Ticket]] = {}  # the write in flight, then those that found it in their way
        self._in_doubt: Lately[Target, str] = Lately(2 * REQUEST_SECONDS)  # the version that it was sent for
        self._may_exist: Lately[Target, bool] = Lately(2 * REQUEST_SECONDS)  # although the cache lacks it
        self._pace = Pace()
        self._contested = 0  # in flight
        self._turns, self._background_turns = _every(TURN), _every(BACKGROUND_TURN)
        self._paused_until = 0.0
        self._stirred = asyncio.Event()

    def submit(self, author: Author, subject: str, writes: Iterable[Write]) -> None:
        """These replace the author's unsent writes for the subject. One that replaces its like keeps its place."""
        earlier = self._unsent.pop((author, subject), [])
        tickets = []
        for write in writes:
            if ticket := next((each for each in earlier if _alike(each.write, write)), None):
                earlier.remove(ticket)
                ticket.write = write
            else:
                ticket = _Ticket(author, subject, write, time.monotonic())
                self._lanes[write.priority][ticket] = None
                self._stirred.set()
            ticket.born_stale = self._stale(write)
            tickets.append(ticket)
        for ticket in earlier:
            del self._lanes[ticket.write.priority][ticket]
        if tickets:
            self._unsent[author, subject] = tickets

    def record(self, event: Event) -> None:
        self.events.record(event)
        self._stirred.set()

    def waiting(self) -> dict[Priority, int]:
        return {priority: len(self._lanes[priority]) for priority in Priority}

    def behind(self) -> bool:
        """Whether urgent writes are waiting for the API server."""
        return any(self._lanes[: Priority.TALLY])

    def may_land(self, target: Target, version: str) -> bool:
        """Whether a write that was sent for this version of the object could still turn out to be stored."""
        return target in self._busy or self._in_doubt.get(target) == version

    def sending(self, author: Author, subject: str) -> list[Write]:
        """The author's writes for the subject that have been sent, and not yet answered."""
        heads = (tickets[0] for tickets in self._busy.values())
        return [each.write for each in heads if each.author is author and each.subject == subject]

    async def finish(self) -> bool:
        """Send nothing more, and wait a little for answers. False if an admission is still on its way."""
        self.idle = True
        with suppress(TimeoutError):
            async with asyncio.timeout(FINISH_SECONDS):
                while self._busy:
                    await asyncio.sleep(0.005)
        return not any(tickets[0].write.priority in _ADMISSIONS for tickets in self._busy.values())

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        async with asyncio.TaskGroup() as group:
            while True:
                self._stirred.clear()
                pause = self._dispatch(group)
                alarm = loop.call_later(pause, self._stirred.set) if pause is not None else None
                await self._stirred.wait()
                if alarm:
                    alarm.cancel()

    def _dispatch(self, group: asyncio.TaskGroup) -> float | None:
        """Start all that can start. Returns how soon to look again even if nothing happens."""
        now = time.monotonic()
        if self.idle:
            return None
        if now < self._paused_until:
            return self._paused_until - now

        def start(sending: Coroutine[Any, Any, None] | None, *, urgent: bool) -> None:
            if sending:
                self._pace.began(now, urgent=urgent)
                group.create_task(self._track(sending, now, urgent))

        while self._pace.urgent < CONCURRENCY and (heads := self._urgent()):
            start(self._take(min(heads, key=lambda each: each.since) if next(self._turns) else heads[0]), urgent=True)

        while waits := self._background(now):
            lag = max(waits.values())
            if lag < SETTLING or not self._pace.allows(now, lag, behind=self.behind()):
                return max(SETTLING - lag, RECHECK)
            least = lag if next(self._background_turns) else SETTLING
            ticket = next(each for each, wait in waits.items() if wait >= least)
            start(self._take(ticket) if ticket else self._send_event(), urgent=False)
        return None

    def _urgent(self) -> list[_Ticket]:
        heads = _heads(self._lanes[: Priority.TALLY])
        full = self._contested >= CONTESTED_CONCURRENCY
        return [each for each in heads if each.write.priority != Priority.CONTESTED] if full else heads

    def _background(self, now: float) -> dict[_Ticket | None, float]:
        """How long the first of each lane has waited, by priority. None stands for the Events."""
        waits: dict[_Ticket | None, float] = {each: now - each.since for each in _heads(self._lanes[Priority.TALLY :])}
        if (wait := self.events.longest_wait()) is not None:
            waits[None] = wait
        return waits

    def _take(self, ticket: _Ticket) -> Coroutine[Any, Any, None] | None:
        self._withdraw(ticket)
        write = ticket.write
        if (target := target_of(write)) in self._busy:
            self._busy[target].append(ticket)
        elif not self._stale(write):
            self._busy[target] = [ticket]
            self._contested += write.priority == Priority.CONTESTED
            return self._send(ticket, target)
        elif ticket.born_stale:
            ticket.author.failed(ticket.subject, write, None)
        else:
            ticket.author.outdated(ticket.subject)
        return None

    def _withdraw(self, ticket: _Ticket) -> None:
        del self._lanes[ticket.write.priority][ticket]
        siblings = self._unsent[ticket.author, ticket.subject]
        siblings.remove(ticket)
        if not siblings:
            del self._unsent[ticket.author, ticket.subject]

    def _stale(self, write: Write) -> bool:
        if not ((informer := self._cache.find(write.resource)) and informer.live):
            return False
        known = informer.get(write.key)
        return (known.metadata.resource_version if known else "") != write.version

    async def _track(self, sending: Coroutine[Any, Any, None], began: float, urgent: bool) -> None:
        try:
            await sending
        finally:
            self._pace.ended(began, time.monotonic(), urgent=urgent)
            self._stirred.set()

    async def _send(self, ticket: _Ticket, target: Target) -> None:
        write = ticket.write
        try:
            body = await self._carry_out(write, target)
        except RoadsteadError as error:
            # The author may undo what it assumed, so no repeat that is already waiting may go out after all.
            unsent = self._unsent.get((ticket.author, ticket.subject), ())
            repeats = [each for each in unsent if _alike(each.write, write)]
            for repeat in repeats:
                self._withdraw(repeat)
            held_up = self._busy.pop(target)[1:] + repeats
            self._fail(ticket, target, error)
        else:
            held_up = self._busy.pop(target)[1:]
            if body is None:
                ticket.author.absent(ticket.subject)
            else:
                self._land(ticket, target, body)
        finally:
            self._contested -= write.priority == Priority.CONTESTED
        for other in held_up:
            # To send the same again at once would undo the backoff after a failure, or repeat a deletion.
            if (other.author, other.subject, other.write) != (ticket.author, ticket.subject, write):
                other.author.outdated(other.subject)

    async def _carry_out(self, write: Write, target: Target) -> bytes | None:
        """The answer, or None for a creation that is to be decided anew."""
        if write.method == "POST" and self._may_exist.get(target) and await self._found_absent(write):
            self._may_exist.forget(target)
            return None
        self._check_lease()
        query = self._for_admissions if write.priority in _ADMISSIONS else _AS_CONTROLLER
        query = _AS_USER if write.as_user else query
        return await self._client.request(
            write.method, write.path, write.body, query=query, content_type=write.content_type
        )

    async def _found_absent(self, creation: Write) -> bool:
        """False if we may not look. If the object is there, this raises what the creation would have."""
        name = creation.key.rpartition("/")[2]
        try:
            await self._client.request("GET", f"{creation.path}/{quote(name, safe='')}")
        except ApiError as error:
            if error.status not in (403, 404):
                raise
            return error.status == 404
        raise ApiError(409, f'{creation.resource.qualified_name} "{name}" already exists')

    def _land(self, ticket: _Ticket, target: Target, body: bytes) -> None:
        write, doubted = ticket.write, self._in_doubt.get(target) is not None
        # A write that changed nothing leaves the way open for an earlier one.
        if doubted and decode_stored(body, Object).metadata.resource_version != write.version:
            self._in_doubt.forget(target)
        if write.method != "DELETE" and (informer := self._cache.find(write.resource)):
            informer.observe(body)
        for event in write.events:
            self.events.record(event)
        ticket.author.landed(ticket.subject)

    def _fail(self, ticket: _Ticket, target: Target, error: RoadsteadError) -> None:
        write, status = ticket.write, error.status if isinstance(error, ApiError) else 0
        overtaken, doubtful = status in (404, 409), isinstance(error, RequestError) and not error.definite
        self._back_off(error)
        if doubtful:
            self._in_doubt.note(target, write.version)
        if write.method == "POST" and (doubtful or status == 409 or self._may_exist.get(target)):
            self._may_exist.note(target, True)
        if (status == 409 or (status == 404 and write.version)) and (informer := self._cache.find(write.resource)):
            informer.doubt(write.key, write.version)

        routine = overtaken or (status == 403 and "because it is being terminated" in str(error))
        log.log(
            logging.DEBUG if routine else logging.WARNING, "Writing %s %s: %s", write.resource.kind, write.key, error
        )
        refusal = None
        if (
            isinstance(error, ApiError)
            and error.definite
            and (write.as_user or not overtaken)
            and status not in (401, 429)
        ):
            refusal = None if self.may_land(target, write.version) else error
        ticket.author.failed(ticket.subject, write, refusal)

    async def _send_event(self) -> None:
        try:
            self._check_lease()
            await self.events.send_one()
        except RoadsteadError as error:
            self._back_off(error)
            await asyncio.sleep(1)

    def _check_lease(self) -> None:
        if not self._may_write():
            raise RoadsteadError("The Lease may have lapsed.")

    def _back_off(self, error: RoadsteadError) -> None:
        if isinstance(error, RequestError):
            self._paused_until = max(self._paused_until, time.monotonic() + error.retry_after)


def target_of(write: Write) -> Target:
    return write.resource.group, write.resource.plural, write.key


def _heads(lanes: Iterable[OrderedDict[_Ticket, None]]) -> list[_Ticket]:
    return [next(iter(lane)) for lane in lanes if lane]


def _every(nth: int) -> Iterator[bool]:
    return cycle([*[False] * (nth - 1), True])


def _alike(one: Write, other: Write) -> bool:
    return (one.priority, one.path, one.key) == (other.priority, other.path, other.key)
