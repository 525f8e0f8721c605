"""The paths of the visibility API: discovery, and the pending Workloads of a queue."""

import re
import sys
from http import HTTPStatus

from aiohttp import web

from roadstead.api.checks import shown
from roadstead.api.kueue.visibility import DEFAULT_LIMIT, GROUP, KIND, MAX_LIMIT, SUBRESOURCE, VERSIONS
from roadstead.api.meta import object_key
from roadstead.api.model import Json
from roadstead.kube.access import Access, Caller, Refusal, json_response
from roadstead.kube.aggregation import Routes
from roadstead.queueing.visibility.positions import Positions

_INTEGER = re.compile("[-+]?[0-9]{1,19}")


def visibility_routes(positions: Positions, access: Access) -> Routes:
    documents = _discovery()

    async def discover(request: web.Request, caller: Caller) -> web.Response:
        await access.allow_path(caller, request.path)
        return json_response(documents[request.path.rstrip("/")])

    async def pending(request: web.Request, caller: Caller) -> web.Response:
        target = request.match_info
        singular = "localqueue" if "namespace" in target else "clusterqueue"
        await access.allow_resource(caller, group=GROUP, resource=f"{singular}s", subresource=SUBRESOURCE, **target)
        find = positions.in_local_queue if "namespace" in target else positions.in_cluster_queue
        name = target["name"]
        items = find(object_key(target.get("namespace", ""), name), *_window(request))
        if items is None:
            details = {"group": GROUP, "kind": singular, "name": name}
            raise Refusal(HTTPStatus.NOT_FOUND, f'{singular}.{GROUP} "{name}" not found', details)
        version = f"{GROUP}/{target['version']}"
        return json_response({"kind": KIND, "apiVersion": version, "metadata": {}, "items": items})

    root = f"/apis/{GROUP}/{{version:{'|'.join(VERSIONS)}}}"
    return {
        **{path + end: discover for path in documents for end in ("", "/")},
        f"{root}/clusterqueues/{{name}}/{SUBRESOURCE}": pending,
        f"{root}/namespaces/{{namespace}}/localqueues/{{name}}/{SUBRESOURCE}": pending,
    }


def _window(request: web.Request) -> tuple[int, int]:
    """The offset and the limit. As in Kueue, a limit of 0 is the default, and a value out of range is the nearest."""

    def number(name: str, most: int) -> int | None:
        text = request.query.get(name) or "0"
        if not _INTEGER.fullmatch(text):
            raise Refusal(HTTPStatus.BAD_REQUEST, f"{name} must be a whole number, not {shown(text)}")
        return min(max(int(text), 0), most) if int(text) else None

    limit = number("limit", MAX_LIMIT)
    return number("offset", sys.maxsize) or 0, DEFAULT_LIMIT if limit is None else limit


def _discovery() -> dict[str, Json]:
    """Nothing can be listed or deleted, so the garbage collector and the namespace controller pass the group over."""
    versions = [{"groupVersion": f"{GROUP}/{version}", "version": version} for version in VERSIONS]
    group = {"name": GROUP, "versions": versions, "preferredVersion": versions[0]}
    resources = [
        {"name": name, "singularName": singular, "namespaced": queue == "localqueue", "kind": KIND, "verbs": verbs}
        for queue in ("clusterqueue", "localqueue")
        for name, singular, verbs in ((f"{queue}s", queue, []), (f"{queue}s/{SUBRESOURCE}", "", ["get"]))
    ]
    listing = {"kind": "APIResourceList", "apiVersion": "v1", "resources": resources}
    return {
        # Without these two, the API server keeps asking for them, and logs an error each time.
        "/openapi/v2": {"swagger": "2.0", "info": {"title": GROUP, "version": VERSIONS[0]}, "paths": {}},
        "/openapi/v3": {"paths": {}},
        "/apis": {"kind": "APIGroupList", "apiVersion": "v1", "groups": [group]},
        f"/apis/{GROUP}": {"kind": "APIGroup", "apiVersion": "v1", **group},
        **{f"/apis/{GROUP}/{version}": listing | {"groupVersion": f"{GROUP}/{version}"} for version in VERSIONS},
    }
