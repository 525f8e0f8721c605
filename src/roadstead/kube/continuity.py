"""What the webhook server keeps from one start to the next, so that the CRDs which name it need not change.

When one does, the API server ends every watch of its kind, in all versions, and converts every object again.
"""

import logging
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from roadstead.api.meta import Object, Resource
from roadstead.kube.certificates import Identity, key_pem, read_identity
from roadstead.kube.client import ApiError, Client

log = logging.getLogger(__name__)

SECRET_NAME = "roadstead-webhook-ca"
RENEW_BEFORE = timedelta(days=5 * 365)
"""Half of its life: it is renewed only at a start, and must outlast the process."""


class _Secret(Object):
    data: dict[str, bytes] = {}


_SECRETS = Resource("", "v1", "Secret", "secrets", _Secret)


class Kept(NamedTuple):
    authority: Identity
    port: int


async def recall(client: Client, namespace: str) -> Kept | None:
    """None if nothing usable was kept."""
    try:
        if secret := await client.get(_SECRETS, SECRET_NAME, namespace):
            kept = Kept(read_identity(secret.data["ca.crt"], secret.data["ca.key"]), int(secret.data["port"]))
            fresh = kept.authority.certificate.not_valid_after_utc > datetime.now(UTC) + RENEW_BEFORE
            return kept if fresh and 0 < kept.port < 2**16 else None
    except (ApiError, KeyError, ValueError):
        pass  # `keep` replaces it, or says why it cannot.
    return None


async def keep(client: Client, namespace: str, kept: Kept) -> None:
    data = {"ca.crt": kept.authority.certificate_pem, "ca.key": key_pem(kept.authority.key), "port": b"%d" % kept.port}
    try:
        await client.apply(_SECRETS, {"metadata": {"name": SECRET_NAME, "namespace": namespace}, "data": data})
    except ApiError as error:
        log.warning("Without the Secret %s/%s, each start changes the CRDs: %s", namespace, SECRET_NAME, error)
