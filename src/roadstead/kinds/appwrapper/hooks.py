"""The admission hooks of wrappers. Components are made with the operator's rights, so the user's are checked here."""

import asyncio
import re
from collections.abc import Sequence
from typing import Any

from roadstead.api.appwrapper.inference import ROOT, Uncountable, value_at
from roadstead.api.appwrapper.model import APP_WRAPPERS, USER_ID_LABEL, USER_LABEL, AppWrapper
from roadstead.api.checks import capped
from roadstead.api.kueue.names import QUEUE_LABEL
from roadstead.api.meta import FieldError
from roadstead.api.model import Json
from roadstead.api.openapi import TemplateSchema
from roadstead.kinds.appwrapper.allowed import TypeKey, allowed_kinds
from roadstead.kinds.appwrapper.contents import TRAIN_JOB, Part, parts_of
from roadstead.kinds.appwrapper.tolerance import Tolerance
from roadstead.kinds.appwrapper.training import Training, pods_by
from roadstead.kinds.appwrapper.validation import check_change, check_outline, check_pods
from roadstead.kinds.dry_run import objection
from roadstead.kinds.served import Yard
from roadstead.kube.access import Access, Caller
from roadstead.kube.admission import Hook, Review, Verdict, differs


class WrapperHooks:
    def __init__(self, yard: Yard, training: Training, schemas: TemplateSchema) -> None:
        self._settings = yard.settings.app_wrapper
        self._allowed = allowed_kinds(self._settings)
        self._access = Access(yard.client)
        self._client = yard.client
        self._training = training
        self._schemas = schemas

    def all(self) -> list[Hook[Any]]:
        relevant = differs("spec", "metadata.labels", "metadata.annotations")
        return [
            Hook("appwrapper-defaults", APP_WRAPPERS, self._complete, mutating=True, condition=relevant),
            Hook("appwrapper", APP_WRAPPERS, self._check, condition=relevant),
        ]

    def _complete(self, review: Review[AppWrapper]) -> Verdict:
        wrapper, old, user = review.new, review.old, review.request.user_info
        if old:
            return Verdict(changes=_carried_over(wrapper, old))
        labels = {USER_LABEL: _label_value(user.username), USER_ID_LABEL: _label_value(user.uid)}
        if self._settings.default_queue_name and QUEUE_LABEL not in wrapper.metadata.labels:
            labels[QUEUE_LABEL] = self._settings.default_queue_name
        return Verdict(changes={"metadata": {"labels": labels}})

    async def _check(self, review: Review[AppWrapper]) -> Verdict:
        wrapper, old = review.new, review.old
        errors = capped(check_change(wrapper, old)) if old else await self._check_new(review)
        said = set(Tolerance(old, self._settings.fault_tolerance).remarks()) if old else set()
        remarks = Tolerance(wrapper, self._settings.fault_tolerance).remarks()
        doubts = [] if old or errors else await asyncio.gather(*map(self._rehearse, parts_of(wrapper)))
        return Verdict(errors, warnings=[each for each in (*remarks, *doubts) if each and each not in said])

    async def _rehearse(self, part: Part) -> str:
        """What the API server would hold against it now. That may pass, as when a CRD is updated, so it only warns."""
        manifest, namespace = part.manifest(), part.wrapper.metadata.namespace
        if value_at(manifest, f"{ROOT}.spec.suspend") is True:
            return f"{part.path}.{ROOT}.spec.suspend is true, and nothing will resume it."
        manifest["metadata"].get("labels", {}).pop(QUEUE_LABEL, None)
        error = await objection(self._client, self._allowed[part.type], namespace, manifest, strict=True)
        return f"{part.path}.{ROOT}: {error.message[:200]}" if error and error.status in (400, 422) else ""

    async def _check_new(self, review: Review[AppWrapper]) -> list[FieldError]:
        """Rights come before runtimes, of which a refusal would tell the names."""
        parts = parts_of(review.new)
        errors = capped(check_outline(review.new, parts, self._allowed))
        if errors := errors or await self._check_rights(review.request.user_info, parts):
            return errors
        try:
            runtimes = {part.index: await self._training.fetch(part) for part in parts if part.type == TRAIN_JOB}
        except Uncountable as fault:
            return [fault.error]
        found = check_pods(parts, lambda part: pods_by(part, runtimes[part.index]), self._schemas, self._settings)
        return capped(found)

    async def _check_rights(self, user: Caller, parts: Sequence[Part]) -> list[FieldError]:
        async def check(part: Part) -> FieldError | None:
            resource, namespace = self._allowed[part.type], part.wrapper.metadata.namespace
            if await self._access.may("create", user, resource, namespace):
                return None
            problem = f"{user.username} may not create {resource.qualified_name} in {namespace}, and so cannot wrap one"
            return FieldError(f"{part.path}.{ROOT}", problem)

        firsts: dict[TypeKey, Part] = {part.type: part for part in reversed(parts)}
        return list(filter(None, await asyncio.gather(*map(check, firsts.values()))))


def _label_value(text: str) -> str:
    return re.sub("[^-A-Za-z0-9_.]", "_", text[:63]).strip("-_.")


def _carried_over(wrapper: AppWrapper, old: AppWrapper) -> Json:
    """What the manifest that it was made from lacks, so that the wrapper can be replaced by that."""
    had = old.metadata.labels
    labels = {key: had[key] for key in (USER_LABEL, USER_ID_LABEL) if key in had and key not in wrapper.metadata.labels}
    return {"metadata": {"labels": labels}} if labels else {}
