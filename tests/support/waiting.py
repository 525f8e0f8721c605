"""Waiting on a condition. A check is tried again while it returns something falsy or fails an assertion.

A check made only of assertions must end with `return True`.
"""

import asyncio
import inspect
import time


def eventually(check, timeout=60, interval=0.05):
    """The first truthy result of `check()`. This blocks, so an async test wants `eventually_async`."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    while True:
        try:
            result = check()
            if inspect.isawaitable(result):
                raise TypeError("an async check needs `await eventually_async(...)`")
            return _truthy(result)
        except AssertionError as failure:
            _give_up_after(deadline, timeout, failure)
        time.sleep(interval)


async def eventually_async(check, timeout=60, interval=0.02):
    """The first truthy result of `check()`, which may be sync or async."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    while True:
        try:
            result = check()
            return _truthy(await result if inspect.isawaitable(result) else result)
        except AssertionError as failure:
            _give_up_after(deadline, timeout, failure)
        await asyncio.sleep(interval)


def _truthy(result):
    assert result, f"the check returned {result!r}"
    return result


def _give_up_after(deadline, timeout, failure):
    __tracebackhide__ = True
    if time.monotonic() > deadline:
        raise AssertionError(f"still failing after {timeout} s: {failure}") from failure
