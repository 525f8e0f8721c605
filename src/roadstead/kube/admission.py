"""Admission hooks: what one is asked, what it may answer, and which requests it wants to see."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic

import msgspec

from roadstead.api.meta import FieldError, LabelSelector, Object, ObjectT, Resource
from roadstead.api.model import Json, Model, decode, encode
from roadstead.kube.access import Caller


class Request(Model):
    uid: str
    name: str = ""
    namespace: str = ""
    dry_run: bool = False
    user_info: Caller = msgspec.field(default_factory=Caller)
    object: msgspec.Raw = msgspec.Raw(b"null")
    old_object: msgspec.Raw = msgspec.Raw(b"null")


@dataclass(frozen=True)
class Review(Generic[ObjectT]):
    new: ObjectT
    old: ObjectT | None
    """None on creation."""
    request: Request


@dataclass(frozen=True)
class Verdict:
    errors: Sequence[FieldError] = ()
    """Any error refuses the request."""
    changes: Json = field(default_factory=dict)
    """A merge patch. Only a mutating hook can have one."""
    warnings: Sequence[str] = ()


@dataclass(frozen=True)
class Hook(Generic[ObjectT]):
    """It fails closed, so let it see as little as it can."""

    name: str
    resource: Resource[ObjectT]
    review: Callable[[Review[ObjectT]], Verdict | Awaitable[Verdict]]
    operations: tuple[str, ...] = ("CREATE", "UPDATE")
    mutating: bool = False
    subresource: str = ""
    objects: LabelSelector = field(default_factory=LabelSelector)
    namespaces: LabelSelector = field(default_factory=LabelSelector)
    condition: str = ""
    """CEL over `object`, `oldObject` and `request`, which the API server works out without calling us."""
    own_writes: bool = False
    """It sees the controllers' writes, which no other hook does, and nobody else's. If it fails, they go on."""
    any_version: bool = False
    """It sees requests in every version of its kind as they are. Otherwise they are converted, if its own exists."""

    async def answer(self, request: Request) -> Json:
        """The `response` of an AdmissionReview."""
        verdict = self._verdict(request)
        if not isinstance(verdict, Verdict):
            verdict = await verdict
        response: Json = {"uid": request.uid, "allowed": not verdict.errors, "warnings": verdict.warnings}
        if verdict.errors:
            response["status"] = _refusal(self.resource, request, verdict.errors)
        elif verdict.changes:
            steps = _json_patch(msgspec.json.decode(request.object), verdict.changes, "")
            response |= {"patchType": "JSONPatch", "patch": encode(steps)}
        return response

    def _verdict(self, request: Request) -> Verdict | Awaitable[Verdict]:
        try:
            new = decode(request.object, self.resource.model)
        except (msgspec.DecodeError, RecursionError) as error:
            problem, _, path = str(error).partition(" - at `$.")
            return Verdict([FieldError(path.removesuffix("`") or "spec", f"cannot be read: {problem}")])
        try:
            old = decode(request.old_object, self.resource.model)
        except (msgspec.DecodeError, RecursionError):
            old = None  # There is none, or this request repairs it.
        return self.review(Review(new, old, request))


def in_all_versions(hook: Hook[ObjectT], unlike: Sequence[str]) -> list[Hook[ObjectT]]:
    """Hooks that still work when the CRD drops the hook's version. Requests in one that is `unlike` are converted."""
    if not unlike:
        return [replace(hook, any_version=True)]
    foreign = f"request.requestKind.version in {encode(list(unlike)).decode()}"
    also = f" && ({hook.condition})" if hook.condition else ""
    return [
        replace(hook, any_version=True, condition=f"!({foreign}){also}"),
        replace(hook, name=f"converted-{hook.name}", condition=foreign + also),
    ]


def differs(*paths: str) -> str:
    """A `Hook.condition`: the object is new, or one of these fields, such as `spec` or `metadata.labels`, changes."""
    optional = [".?".join(["", *path.split(".")]) for path in paths]
    return " || ".join(["oldObject == null", *(f"object{path} != oldObject{path}" for path in optional)])


class _Tracking(Model):
    operation: str = ""


class _TrackedMeta(Model):
    managed_fields: tuple[_Tracking, ...] = ()


class _Tracked(Model):
    metadata: _TrackedMeta


def untracked(request: Request) -> Json:
    """The changes that stop the API server from noting who wrote each field of a new object, unless it was applied.

    That record is half of a small object, and over a third of the cost of each write to it. The API server starts it
    again by itself at the first server-side apply, which is all that needs it.
    """
    applied = any(each.operation == "Apply" for each in decode(request.object, _Tracked).metadata.managed_fields)
    return {} if applied else {"metadata": {"managedFields": None}}


def _refusal(resource: Resource[Object], request: Request, errors: Sequence[FieldError]) -> Json:
    causes = [{"reason": "FieldValueInvalid", "field": each.path, "message": each.problem} for each in errors]
    return {
        "code": 422,
        "reason": "Invalid",
        "message": "; ".join(map(str, errors)),
        "details": {"group": resource.group, "kind": resource.kind, "name": request.name, "causes": causes},
    }


def _json_patch(target: Json, changes: Json, path: str) -> list[Json]:
    """A merge patch as the JSON patch that admission demands."""
    steps: list[Json] = []
    for name, value in changes.items():
        at = f"{path}/{name.replace('~', '~0').replace('/', '~1')}"
        present: Any = target.get(name)
        if isinstance(value, dict):
            if not isinstance(present, dict):
                steps.append({"op": "add", "path": at, "value": (present := {})})
            steps += _json_patch(present, value, at)
        elif value is not None:
            steps.append({"op": "add", "path": at, "value": value})
        elif name in target:
            steps.append({"op": "remove", "path": at})
    return steps
