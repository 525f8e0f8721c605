"""Keeps the dashboard to its own user's browser. It has no login, and shows all that their credentials can read."""

import os
import re

from aiohttp import web
from aiohttp.typedefs import Handler

from roadstead.kube.peers import far_user

_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)
"""With any port, since an SSH tunnel may have another."""

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


@web.middleware
async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
    headers, host = request.headers, request.headers.get("Host", "")
    if not _LOOPBACK.fullmatch(host):  # as when another site's name has been pointed at this machine
        raise web.HTTPForbidden(text="The dashboard answers only as localhost or 127.0.0.1.\n")
    foreign = (
        headers.get("Sec-Fetch-Site") in ("cross-site", "same-site") and headers.get("Sec-Fetch-Mode") != "navigate"
    )
    if foreign or headers.get("Origin", f"http://{host}").lower() != f"http://{host.lower()}":
        raise web.HTTPForbidden(text="The dashboard does not answer other sites.\n")
    # Root could read the kubeconfig anyway.
    if not request.transport or await far_user(request.transport) not in (os.geteuid(), 0, None):
        raise web.HTTPForbidden(text="This is another user's dashboard; start your own with `roadstead dashboard`.\n")
    return await handler(request)


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
