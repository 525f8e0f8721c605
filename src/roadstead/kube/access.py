"""Asks the API server who a caller is, and what they may do. Whatever it does not vouch for is refused.

No answer is kept, so a right that is taken away is gone at once.
"""

import asyncio
import logging
from http import HTTPStatus

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from roadstead.api.meta import Object, Resource
from roadstead.api.model import Json, Model, decode, encode
from roadstead.errors import RoadsteadError
from roadstead.kube.client import Client

log = logging.getLogger(__name__)

REVIEW_SECONDS = 10
CONCURRENT_TOKEN_REVIEWS = 4
"""Anybody can send a token, and must not be able to load the API server through us."""


class Caller(Model):
    username: str = ""
    uid: str = ""
    groups: tuple[str, ...] = ()
    extra: dict[str, tuple[str, ...]] = {}


class _Verdict(Model):
    authenticated: bool = False
    user: Caller = msgspec.field(default_factory=Caller)
    allowed: bool = False


class _Review(Model):
    status: _Verdict


class Refusal(Exception):
    """Raised in a handler under `statuses`, it becomes the answer."""

    def __init__(self, code: HTTPStatus, message: str, details: Json | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.details = details


@web.middleware
async def statuses(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Spells every error as the API server does."""
    try:
        return await handler(request)
    except web.HTTPClientError as error:
        refusal = Refusal(HTTPStatus(error.status), f"the server does not answer {request.method} on this path")
    except Refusal as error:
        refusal = error
    status = {
        "kind": "Status",
        "apiVersion": "v1",
        "metadata": {},
        "status": "Failure",
        "message": str(refusal),
        "reason": refusal.code.phrase.replace(" ", ""),
        "code": refusal.code,
    }
    return json_response(status | ({"details": refusal.details} if refusal.details else {}), refusal.code)


def json_response(body: Json, status: int = HTTPStatus.OK) -> web.Response:
    return web.Response(body=encode(body), status=status, content_type="application/json")


class Access:
    """Its methods raise `Refusal`."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._token_reviews = asyncio.Semaphore(CONCURRENT_TOKEN_REVIEWS)
        self._failing: set[str] = set()

    async def bearer(self, request: web.Request) -> Caller:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() == "bearer" and token.isascii() and (token := token.strip()):
            async with self._token_reviews:
                if request.transport:  # Else the caller has given up waiting.
                    verdict = await self._review("authentication.k8s.io", "TokenReview", {"token": token})
                    if verdict.authenticated:
                        return verdict.user
        raise Refusal(HTTPStatus.UNAUTHORIZED, "Unauthorized")

    async def allow_path(self, caller: Caller, path: str) -> None:
        await self._allow(caller, {"nonResourceAttributes": {"verb": "get", "path": path}}, f'path "{path}"')

    async def allow_resource(self, caller: Caller, **attributes: str) -> None:
        """The attributes are a SubjectAccessReview's: group, version, namespace, resource, name and subresource."""
        what = 'resource "{resource}/{subresource}" in API group "{group}"'.format_map(attributes)
        scope = f'in the namespace "{where}"' if (where := attributes.get("namespace")) else "at the cluster scope"
        await self._allow(caller, {"resourceAttributes": {"verb": "get", **attributes}}, f"{what} {scope}")

    async def may(self, verb: str, caller: Caller, resource: Resource[Object], namespace: str) -> bool:
        what = {"group": resource.group, "version": resource.version, "resource": resource.plural}
        return await self._may(caller, {"resourceAttributes": {"verb": verb, "namespace": namespace, **what}})

    async def _allow(self, caller: Caller, action: Json, what: str) -> None:
        if not await self._may(caller, action):
            raise Refusal(HTTPStatus.FORBIDDEN, f'forbidden: User "{caller.username}" cannot get {what}')

    async def _may(self, caller: Caller, action: Json) -> bool:
        who = {"user": caller.username, "uid": caller.uid, "groups": caller.groups, "extra": caller.extra}
        return (await self._review("authorization.k8s.io", "SubjectAccessReview", who | action)).allowed

    async def _review(self, group: str, kind: str, spec: Json) -> _Verdict:
        try:
            question = encode({"apiVersion": f"{group}/v1", "kind": kind, "spec": spec})
        except UnicodeEncodeError:
            raise Refusal(HTTPStatus.BAD_REQUEST, "the request has text that is not UTF-8") from None
        try:
            path = f"/apis/{group}/v1/{kind.lower()}s"
            verdict = decode(await self._client.request("POST", path, question, timeout=REVIEW_SECONDS), _Review).status
        except (RoadsteadError, msgspec.DecodeError) as error:
            if kind not in self._failing:
                log.warning("Callers are refused for as long as a %s cannot be made: %s", kind, error)
            self._failing.add(kind)
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, f"the {kind} failed; the operator's log says why") from None
        self._failing.discard(kind)
        return verdict
