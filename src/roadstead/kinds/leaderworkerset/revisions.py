"""What each group was made from. ControllerRevisions keep it, in upstream's form, so that either can take over."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import msgspec

from roadstead.api.embedded import ABSENT, plain
from roadstead.api.equivalence import meaning
from roadstead.api.leaderworkerset import names
from roadstead.api.leaderworkerset.model import GroupTemplate, LeaderWorkerSet, NetworkConfig
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Json, Model, decode

SHARED = NetworkConfig(subdomain_policy="Shared")


class Design(Model):
    """The part of a spec whose change is rolled out."""

    leader_worker_template: GroupTemplate
    network_config: NetworkConfig = SHARED

    @property
    def digest(self) -> str:
        text = json.dumps(meaning(plain(self.leader_worker_template)), sort_keys=True, default=str)
        return hashlib.sha256(f"{text}{self.network_config.subdomain_policy}".encode()).hexdigest()[:10]

    @property
    def own_subdomains(self) -> bool:
        return self.network_config != SHARED


class _Data(Model):
    spec: Design


class StoredRevision(Object, dict=True, gc=True):
    data: msgspec.Raw = ABSENT
    revision: int = 0

    def __post_init__(self) -> None:
        msgspec.structs.force_setattr(self, "data", self.data.copy())  # Let go of the page that it came in.

    @cached_property
    def design(self) -> Design | None:
        with suppress(msgspec.DecodeError):
            return decode(self.data, _Data).spec
        return None

    @cached_property
    def digest(self) -> str:
        return self.design.digest if self.design else ""


REVISIONS = Resource("apps", "v1", "ControllerRevision", "controllerrevisions", StoredRevision).where(labels=names.NAME)


def revision_of(made: Object) -> str:
    return made.metadata.labels.get(names.REVISION, "")


@dataclass
class History:
    """The revisions of one set."""

    lws: LeaderWorkerSet
    stored: Iterable[StoredRevision]

    @cached_property
    def wanted(self) -> Design:
        spec = self.lws.spec
        return Design(leader_worker_template=spec.leader_worker_template, network_config=spec.network_config or SHARED)

    @cached_property
    def record(self) -> StoredRevision | None:
        """That of the spec. It is found by its content, since upstream's hashes are not ours."""
        digest = self.wanted.digest
        return max((each for each in self.stored if each.digest == digest), key=lambda e: e.revision, default=None)

    @cached_property
    def latest(self) -> str:
        return revision_of(self.record) if self.record else self.wanted.digest

    def design_of(self, made: Object) -> Design | None:
        """None if its revision has been deleted."""
        revision = revision_of(made)
        kept = next((each.design for each in self.stored if revision_of(each) == revision), None)
        return kept or (self.wanted if revision == self.latest else None)

    def new_record(self) -> Json:
        """The manifest of the spec's revision."""
        number, name = max((each.revision for each in self.stored), default=0) + 1, self.lws.metadata.name
        group = plain(self.wanted.leader_worker_template)
        group = {"size": 1, "restartPolicy": self.wanted.leader_worker_template.restart_policy} | group
        parts = {"leaderWorkerTemplate": group, "networkConfig": plain(self.wanted.network_config)}
        return {
            "metadata": {
                "name": f"{name}-{self.latest}-{number}",
                "labels": {names.NAME: name, names.REVISION: self.latest},
            },
            "data": _as_go_writes({"spec": {field: part | {"$patch": "replace"} for field, part in parts.items()}}),
            "revision": number,
        }


def _as_go_writes(value: Json) -> msgspec.Raw:
    """Its bytes must never change, and yet a strategic patch, such as the garbage collector's, writes them anew."""
    text = msgspec.json.encode(value, order="sorted").decode()
    return msgspec.Raw(text.translate({ord(each): f"\\u{ord(each):04x}" for each in "<>&\u2028\u2029"}).encode())
