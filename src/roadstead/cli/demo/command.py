"""The command, and what it does when it is interrupted."""

import signal
from collections.abc import Awaitable, Callable

import typer


def demo() -> None:
    """Watch two teams share GPUs on a temporary cluster."""
    import asyncio

    from roadstead.cli.demo.performance import perform

    if stopped_by := asyncio.run(_until_signalled(perform)):
        raise typer.Exit(128 + stopped_by)


async def _until_signalled(work: Callable[[], Awaitable[None]]) -> int | None:
    """The signal that cancelled `work`, if any did. Further ones are ignored, so that it can clean up in peace."""
    import asyncio

    task = asyncio.ensure_future(work())
    received: list[int] = []

    def stop(number: int) -> None:
        if not received:
            received.append(number)
            task.cancel()

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            asyncio.get_running_loop().add_signal_handler(number, stop, number)
    try:
        await task
    except asyncio.CancelledError:
        if not received:
            raise
    return received[0] if received else None
