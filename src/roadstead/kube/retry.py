"""For the few requests that no controller makes, and so nothing would make again."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from roadstead.kube.client import ApiError, RequestError

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 30.0

T = TypeVar("T")


async def persistently(attempt: Callable[[], Awaitable[T]]) -> T:
    """Repeat it, for a while, after failures that are known to pass. It must be harmless to repeat."""
    pause, deadline = 0.05, time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return await attempt()
        except RequestError as error:
            lasting = isinstance(error, ApiError) and error.status < 500 and error.status not in (401, 408, 409, 429)
            if lasting or time.monotonic() > deadline:
                raise
            log.debug("It will be tried again: %s", error)
            await asyncio.sleep(max(pause, error.retry_after))
            pause = min(2 * pause, 2)
