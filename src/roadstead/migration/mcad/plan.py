"""What is to become of each wrapper in a cluster, and how that is put to the user."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from roadstead.api.model import Json
from roadstead.migration.fields import Unconvertible
from roadstead.migration.mcad.convert import Conversion, Terms, class_name, convert
from roadstead.migration.mcad.legacy import Standing, key_of, standing_of

MIGRATED_FROM = "roadstead.dev/migrated-from"
"""An annotation with the uid of the old wrapper."""

_NAMED = 5


@dataclass(frozen=True)
class Facts:
    """What the cluster has besides the old wrappers."""

    children: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By the old wrapper's uid."""
    present: Mapping[str, str] = field(default_factory=dict)
    """By the key of each v1beta2 wrapper, the uid that it was migrated from, or nothing."""
    classes: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Entry:
    old: Json
    children: Sequence[str]
    conversion: Conversion | None = None
    """None if there is to be no new wrapper."""
    problem: str = ""

    @property
    def key(self) -> str:
        return key_of(self.old)

    @property
    def uid(self) -> str:
        return str(self.old["metadata"]["uid"])

    @property
    def deleting(self) -> bool:
        return bool(self.old["metadata"].get("deletionTimestamp"))

    @property
    def running(self) -> bool:
        """A status can lag behind the children."""
        standing = standing_of(self.old)
        return not (self.deleting or standing.finished) and (standing is Standing.RUNNING or bool(self.children))

    @property
    def keeps_children(self) -> bool:
        if self.deleting:
            return "orphan" in self.old["metadata"].get("finalizers", ())
        return bool(self.problem) or standing_of(self.old).finished

    def lines(self) -> Iterator[str]:
        yield f"AppWrapper {self.key} {self._fate()}"
        if self.children:
            fate = "stay, without an owner" if self.keeps_children else "are deleted"
            yield f"  its children {fate}: {some(self.children)}"
        yield from (f"  {each}" for each in (self.conversion.notes if self.conversion else ()))

    def _fate(self) -> str:
        if self.deleting:
            return "is being deleted, and is not created again"
        if self.problem:
            return f"cannot be converted: {self.problem}"
        if standing_of(self.old).finished:
            return "has finished, and is kept as a record that neither runs nor takes quota"
        return "is running: it is stopped, and starts again from the beginning" if self.running else "is waiting"


def make_plan(wrappers: Sequence[Json], terms: Terms, facts: Facts) -> list[Entry]:
    """Oldest first, which is the order in which they are queued again."""
    taken, plan = dict(facts.present), []
    for old in sorted(wrappers, key=lambda each: (each["metadata"]["creationTimestamp"], key_of(each))):
        uid = old["metadata"]["uid"]
        entry = Entry(old, facts.children.get(uid, ()))
        try:
            if not entry.deleting:
                conversion = convert(old, terms)
                priority, name = conversion.priority, class_name(conversion.priority)
                if priority and facts.classes.get(name, priority) != priority:
                    raise Unconvertible("spec.priority", f"the class {name} exists with another value; delete that")
                if taken.setdefault(entry.key, uid) != uid:
                    raise Unconvertible("metadata.name", "another AppWrapper has this name; delete one of the two")
                entry = Entry(old, entry.children, conversion)
        except Unconvertible as error:
            entry = Entry(old, entry.children, problem=str(error))
        plan.append(entry)
    return plan


def obstacle(plan: Sequence[Entry], *, force: bool, leave_behind: bool) -> str | None:
    """The sentence that says why the plan cannot be carried out."""
    if not leave_behind and (refused := [each.key for each in plan if each.problem]):
        way_out = "mend or delete them, or pass --leave-behind to keep them in the backup only"
        return f"Some wrappers cannot be converted ({some(refused)}); {way_out}."
    if not force and (running := [each.key for each in plan if each.running]):
        way_out = "let them finish, or pass --force, which deletes their children and starts them from the beginning"
        return f"Some wrappers are running ({some(running)}); {way_out}."
    return None


def some(names: Sequence[str]) -> str:
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED} more" if len(names) > _NAMED else "")
