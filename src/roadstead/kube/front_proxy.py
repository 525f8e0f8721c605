"""The API server as a proxy for an aggregated API: how it proves itself, and how it names the user that it acts for."""

import ssl
from typing import Any
from urllib.parse import unquote

import msgspec
from aiohttp import web

from roadstead.api.meta import Object, Resource
from roadstead.api.model import Model
from roadstead.errors import RoadsteadError
from roadstead.kube.access import Caller
from roadstead.kube.client import Client

CONFIG_MAP = "extension-apiserver-authentication"

_AUTHENTICATED, _UNAUTHENTICATED = "system:authenticated", "system:unauthenticated"


class _ConfigMap(Object):
    data: dict[str, str] = {}


_CONFIG_MAPS = Resource("", "v1", "ConfigMap", "configmaps", _ConfigMap)


class FrontProxy(Model):
    """The default headers are those that the API server sends, whatever its flags."""

    authority: str = ""
    """In PEM. Empty if the API server has no front-proxy flags."""
    allowed_names: tuple[str, ...] = ()
    """Empty allows whoever the authority has signed."""
    username_headers: tuple[str, ...] = ("X-Remote-User",)
    uid_headers: tuple[str, ...] = ("X-Remote-Uid",)
    group_headers: tuple[str, ...] = ("X-Remote-Group",)
    extra_headers_prefix: tuple[str, ...] = ("X-Remote-Extra-",)

    def ask_for_certificate(self, tls: ssl.SSLContext) -> None:
        """A client may still show none, but the handshake fails for one that the authority has not signed."""
        if self.authority:
            try:
                tls.load_verify_locations(cadata=self.authority)
            except (ssl.SSLError, ValueError, TypeError):
                raise _unreadable("client-ca-file") from None
            tls.verify_mode = ssl.CERT_OPTIONAL
            # As in Go, the authority need not be a root, nor have every extension.
            tls.verify_flags = ssl.VERIFY_X509_PARTIAL_CHAIN

    def sent(self, request: web.Request) -> bool:
        """Whether the request came with the proxy's certificate, on a server that has asked for it."""
        certificate: dict[str, Any] = request.get_extra_info("peercert") or {}
        names = [value for part in certificate.get("subject", ()) for key, value in part if key == "commonName"]
        named = not self.allowed_names or (bool(names) and names[-1] in self.allowed_names)
        return bool(self.authority and certificate and named)

    def caller(self, request: web.Request) -> Caller | None:
        """Whom the headers name. Believe it only of a request that the API server is known to have sent."""
        headers = request.headers

        def values(names: tuple[str, ...]) -> list[str]:
            return [value for name in names for value in headers.getall(name, ()) if value]

        if not (usernames := values(self.username_headers)):
            return None
        groups = values(self.group_headers)
        if usernames[0] != "system:anonymous" and {_AUTHENTICATED, _UNAUTHENTICATED}.isdisjoint(groups):
            groups.append(_AUTHENTICATED)
        extra = {
            unquote(name[len(prefix) :].lower()): tuple(headers.getall(name))
            for prefix in self.extra_headers_prefix
            for name in headers
            if name.lower().startswith(prefix.lower())
        }
        uid = next(iter(values(self.uid_headers)), "")
        return Caller(username=usernames[0], uid=uid, groups=tuple(groups), extra=extra)


async def read_front_proxy(client: Client) -> FrontProxy:
    found = await client.get(_CONFIG_MAPS, CONFIG_MAP, "kube-system")
    data = found.data if found else {}
    if not (authority := data.get("requestheader-client-ca-file")):
        return FrontProxy()
    lists = {}
    for key in ("allowed-names", "username-headers", "uid-headers", "group-headers", "extra-headers-prefix"):
        try:
            values = msgspec.json.decode(data.get(f"requestheader-{key}") or "null", type=list[str] | None)
        except msgspec.DecodeError:
            raise _unreadable(key) from None
        lists[key.replace("-", "_")] = tuple(values or ())
    return FrontProxy(authority=authority, **lists)


def _unreadable(key: str) -> RoadsteadError:
    return RoadsteadError(f"requestheader-{key} in the ConfigMap kube-system/{CONFIG_MAP} cannot be read.")
