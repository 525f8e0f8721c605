"""Migrates a cluster. Every step can be taken again, and `Stage` says what a later run may rely on.

plan -> record -> back up -> freeze -> plan and back up again -> remove -> create, held -> release
"""

import secrets
import socket
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from roadstead.api.appwrapper.model import APP_WRAPPERS, USER_LABEL
from roadstead.api.meta import Object
from roadstead.api.model import Json, from_json
from roadstead.api.openapi import DOCUMENTS, TemplateSchema
from roadstead.errors import RoadsteadError
from roadstead.kube.client import Client
from roadstead.kube.crds import DEFINITIONS
from roadstead.migration.backup import Backup
from roadstead.migration.mcad import preflight, successors
from roadstead.migration.mcad.children import Children
from roadstead.migration.mcad.convert import Terms, class_name
from roadstead.migration.mcad.definitions import OldDefinition, old_definitions, old_wrappers, set_frozen, wrappers_in
from roadstead.migration.mcad.legacy import is_legacy
from roadstead.migration.mcad.plan import MIGRATED_FROM, Entry, Facts, make_plan, obstacle, some
from roadstead.migration.mcad.record import Progress, Record, Stage
from roadstead.migration.requests import amend, remove, until


@dataclass(frozen=True)
class Wishes:
    terms: Terms
    folder: Path
    """Where the backup goes, unless one is named."""
    backup: Path | None = None
    force: bool = False
    leave_behind: bool = False


async def find_migration(client: Client, wishes: Wishes, say: Callable[[str], None]) -> "Migration | None":
    """A new one, or the one that was interrupted. None if there is nothing to migrate. It changes nothing."""
    record = Record(client)
    earlier = await record.read()
    if not (earlier or await old_definitions(client)):
        return None
    id = secrets.token_hex(4)
    usual = wishes.folder / f"appwrappers-{datetime.now(UTC):%Y%m%d-%H%M%S}-{id}.json"
    progress = earlier or Progress(id=id, backup=str(usual), host=socket.gethostname(), stage=Stage.FREEZING)
    schemas = TemplateSchema(await client.request("GET", DOCUMENTS[0]))
    terms = replace(wishes.terms, queue=wishes.terms.queue or progress.queue, schemas=schemas)
    return Migration(client, replace(wishes, terms=terms), record, progress, say, resumed=earlier is not None)


class Migration:
    def __init__(
        self,
        client: Client,
        wishes: Wishes,
        record: Record,
        progress: Progress,
        say: Callable[[str], None],
        *,
        resumed: bool,
    ) -> None:
        self._client = client
        self._wishes = wishes
        self._record = record
        self._progress = progress.replace(queue=wishes.terms.queue, force=wishes.force or progress.force)
        self._say = say
        self._resumed = resumed
        self._backup = Backup((wishes.backup or Path(progress.backup)).resolve(), progress.id)
        self._children = Children(client)
        self._saved: dict[str, Json] = {}
        """What counts of the backup, by uid."""
        self._shown: dict[str, list[str]] = {}

    async def show_plan(self) -> str | None:
        """Returns what stands in its way. It changes nothing."""
        if self._resumed:
            self._say("A migration was interrupted, and goes on where it stopped.")
        guarded = await preflight.is_guarded(self._client)
        if self._progress.stage is Stage.RELEASING:
            self._say("Every wrapper has been created. Those that are still held are released.")
            return None
        self._load()
        definitions = await old_definitions(self._client)
        plan = await self._plan(await old_wrappers(self._client))
        for line in self._outline(definitions, plan, guarded):
            self._say(line)
        if missing := await preflight.missing_queues(self._client, plan):
            self._say(f"Wrappers will wait until these LocalQueues are created: {some(missing)}.")
        needed = preflight.rights_needed(definitions, plan, self._wishes.terms.settings, guarded=guarded)
        await preflight.check_rights(self._client, needed)
        return self._obstacle(plan)

    @property
    def can_back_out(self) -> bool:
        """Whether an earlier run may have left the CRD frozen, which `carry_out` undoes if it meets an obstacle."""
        return self._resumed and self._progress.stage is Stage.FREEZING

    async def carry_out(self) -> None:
        if self._progress.stage is not Stage.RELEASING:
            with self._backup.locked():
                await self._note(backup=str(self._backup.path), host=socket.gethostname())
                self._load()
                if self._progress.stage is Stage.FREEZING:
                    await self._freeze()
                await until(self._remove_old, "the old wrappers keep changing")
                await self._create_new()
                await self._note(stage=Stage.RELEASING)
        await successors.release(self._client)
        await self._record.erase()
        self._say(f"The migration is complete. Its backup is {self._progress.backup}.")

    # Planning

    async def _plan(self, live: Sequence[Json]) -> list[Entry]:
        """For these and the saved wrappers. It shows the entries that the user has not seen."""
        wrappers = list(filter(is_legacy, (self._saved | _by_uid(live)).values()))
        facts = Facts(
            {uid: list(map(str, found)) for uid, found in (await self._children.of(wrappers)).items()},
            {
                each.key: each.metadata.annotations.get(MIGRATED_FROM, "")
                for each in await successors.new_wrappers(self._client)
            },
            await successors.class_values(self._client),
        )
        plan = make_plan(wrappers, self._wishes.terms, facts)
        for each in plan:
            if self._shown.get(each.uid) != (gist := list(replace(each, children=()).lines())):
                self._shown[each.uid] = gist
                self._say("\n".join(each.lines()))
        return plan

    def _obstacle(self, plan: Sequence[Entry]) -> str | None:
        force = self._progress.force or self._progress.stage is not Stage.FREEZING
        return obstacle(plan, force=force, leave_behind=self._wishes.leave_behind)

    def _outline(self, definitions: Sequence[OldDefinition], plan: Sequence[Entry], guarded: bool) -> Iterator[str]:
        conversions = [each.conversion for each in plan if each.conversion]
        yield f"\nThe plan for {self._client.credentials.server}:"
        yield f"- Back up the old CRD and its wrappers ({len(plan)}) to {self._backup.path}."
        for each in definitions:
            yield f"- Delete the CRD {each.head.metadata.name} of v1beta1 and its wrappers, whatever their finalizers."
        if classes := [class_name(each) for each in sorted({each.priority for each in conversions} - {0})]:
            yield f"- Create the WorkloadPriorityClasses {some(classes)}."
        yield f"- Create the wrappers ({len(conversions)}) as {APP_WRAPPERS.api_version}, with its CRD if need be."
        yield "MCAD stops working with this, and can be uninstalled."
        if conversions and guarded:
            yield f"The operator checks your rights, not their authors', and {USER_LABEL} will name you."
        elif conversions:
            yield (
                "No webhook of Roadstead's is registered, so nobody checks their creator's rights:"
                " the operator will make whatever they wrap with its own. Go on only if you trust them."
            )

    # The backup

    def _load(self) -> None:
        contents, progress = self._backup.read(), self._progress
        if progress.stage is Stage.FREEZING:
            return
        if contents is None or contents.metadata.revision < progress.revision:
            raise RoadsteadError(
                f"The interrupted migration needs its latest backup, which it wrote to {progress.backup}"
                f" on {progress.host}; run it there, or name a copy with --backup."
            )
        self._saved = _by_uid(contents.items)

    async def _note(self, **changes: object) -> None:
        self._progress = self._progress.replace(**changes)
        await self._record.write(self._progress)

    async def _originals(self) -> list[Json]:
        return [each.original() for each in await old_definitions(self._client)]

    # Its steps

    async def _freeze(self) -> None:
        """Until it is frozen, a wrapper can come, change or start, so only the plan that is made then counts."""
        originals = await self._originals()
        self._backup.write([*originals, *await old_wrappers(self._client)])
        await set_frozen(self._client, True)
        live = await old_wrappers(self._client)
        if problem := self._obstacle(await self._plan(live)):
            await set_frozen(self._client, False)
            await self._record.erase()
            raise RoadsteadError(problem)
        self._saved = _by_uid([*originals, *live])
        await self._note(stage=Stage.REPLACING, revision=self._backup.write(list(self._saved.values())))

    async def _remove_old(self) -> bool:
        """Each is deleted only as it is in the backup, and a CRD only while it is frozen and empty."""
        await set_frozen(self._client, True)
        if not (definitions := await old_definitions(self._client)):
            return True
        held = [(each, await wrappers_in(self._client, each)) for each in definitions]
        live = [wrapper for _, wrappers in held for wrapper in wrappers]
        found = _by_uid([*(each.original() for each in definitions), *live])
        if news := {uid: each for uid, each in found.items() if _differs(each, self._saved.get(uid))}:
            self._saved |= news
            await self._note(revision=self._backup.write(list(self._saved.values())))
        plan = [entry for entry in await self._plan(live) if entry.uid in found]
        await self._children.disown([each.old for each in plan if each.keeps_children])
        await self._children.delete([each.old for each in plan if not each.keeps_children])
        for definition, wrappers in held:
            for wrapper in (from_json(each, Object) for each in wrappers):
                if wrapper.metadata.finalizers:
                    wrapper = await amend(
                        self._client, definition.resource, wrapper, {"metadata": {"finalizers": None}}
                    )
                await remove(self._client, definition.resource, wrapper)
            if definition.frozen and not wrappers:
                await remove(self._client, DEFINITIONS, definition.head)
        return False

    async def _create_new(self) -> None:
        plan = await self._plan(())
        await self._children.delete([each.old for each in plan if each.children and not each.keeps_children])
        await successors.prepare(self._client, plan)
        left = [each.key for each in plan if each.problem]
        for each in plan:
            if each.conversion and (refusal := await successors.create(self._client, each, each.conversion.wrapper)):
                self._say(f"AppWrapper {each.key} was refused: {refusal}")
                left.append(each.key)
        if left and not self._wishes.leave_behind:
            raise RoadsteadError(
                f"Some wrappers could not be created ({some(left)}), and the others are held meanwhile;"
                " remove the cause and run it again, or pass --leave-behind to keep them in the backup only."
            )
        if left:
            self._say(f"These are left behind, in the backup only: {', '.join(left)}.")


def _by_uid(objects: Sequence[Json]) -> dict[str, Json]:
    return {each["metadata"]["uid"]: each for each in objects}


def _differs(live: Json, saved: Json | None) -> bool:
    """In more than what the migration itself changes."""

    def gist(each: Json) -> Json:
        passing = dict.fromkeys(("finalizers", "resourceVersion", "managedFields", "generation"))
        return each | {"metadata": each["metadata"] | passing}

    return saved is None or (is_legacy(live) and gist(live) != gist(saved))
