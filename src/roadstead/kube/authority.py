"""The authority that signs the webhooks' certificates. A Secret keeps it, for other replicas and for the next start.

So the CRDs that name it seldom change. When one does, the API server ends every watch of its kind, in all versions, and
converts every object again.
"""

import logging
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from roadstead.api.meta import Object, Resource
from roadstead.kube.certificates import LIFETIME, Identity, issue, key_pem, read_identity
from roadstead.kube.client import ApiError, Client

log = logging.getLogger(__name__)

SECRET_NAME = "roadstead-webhook-ca"
OVERLAP = timedelta(minutes=10)
"""How long an authority is still trusted after it has been replaced. Every replica changes over in that time."""


class _Secret(Object):
    data: dict[str, bytes] = {}


SECRETS = Resource("", "v1", "Secret", "secrets", _Secret)


class Trust(NamedTuple):
    authority: Identity
    previous: bytes = b""
    """The certificate of the authority before it."""
    port: int = 0
    """Where the webhooks were served, for a start at which any port would do."""

    @property
    def bundle(self) -> bytes:
        return self.authority.certificate_pem + self.previous


def new_trust(previous: bytes = b"", port: int = 0) -> Trust:
    return Trust(issue(SECRET_NAME), previous, port)


def renewed(stored: Trust | None, in_use: Trust | None, now: datetime) -> Trust:
    """What the Secret should hold. An authority is replaced when it is lost, and when half of its life is over."""
    if stored is None:
        return new_trust(in_use.authority.certificate_pem, in_use.port) if in_use else new_trust()
    age = LIFETIME - (stored.authority.certificate.not_valid_after_utc - now)
    if age > LIFETIME / 2:
        return new_trust(stored.authority.certificate_pem, stored.port)
    return stored._replace(previous=b"") if age > OVERLAP else stored


async def amend(client: Client, namespace: str, change: Callable[[Trust | None], Trust]) -> Trust:
    """Store what `change` makes of the Secret's contents. Of replicas that do so at once, all get the same."""
    while True:
        secret = await client.get(SECRETS, SECRET_NAME, namespace)
        stored = _read(secret)
        if (wanted := change(stored)) is stored or (stored and _data(wanted) == _data(stored)):
            return wanted
        try:
            if secret:
                version = {"resourceVersion": secret.metadata.resource_version}
                await client.patch(SECRETS, secret, {"metadata": version, "data": _data(wanted)})
            else:
                metadata = {"name": SECRET_NAME, "namespace": namespace}
                await client.create(SECRETS, {"metadata": metadata, "data": _data(wanted)})
        except ApiError as error:
            if error.status != 409:
                raise
        else:
            return wanted


async def establish(client: Client, namespace: str) -> Trust | None:
    """For a start. None if the Secret is forbidden."""
    try:
        return await amend(client, namespace, lambda stored: renewed(stored, None, datetime.now(UTC)))
    except ApiError as error:
        if error.status not in (403, 404):
            raise
        log.warning(
            "Without the Secret %s/%s, each start changes the CRDs, and a standby serves no webhooks: %s",
            namespace,
            SECRET_NAME,
            error,
        )
        return None


def _read(secret: _Secret | None) -> Trust | None:
    data = secret.data if secret else {}
    try:
        port = int(data["port"]) if data.get("port", b"").isdigit() else 0
        authority = read_identity(data["ca.crt"], data["ca.key"])
    except (KeyError, ValueError):
        return None
    return Trust(authority, data.get("previous.crt", b""), port if port < 2**16 else 0)


def _data(trust: Trust) -> dict[str, bytes]:
    return {
        "ca.crt": trust.authority.certificate_pem,
        "ca.key": key_pem(trust.authority.key),
        "previous.crt": trust.previous,
        "port": b"%d" % trust.port,
    }
