"""Puts the demo together: the cluster, the story and the screen."""

import asyncio

from roadstead.cli.demo.cast import POOL
from roadstead.cli.demo.observer import Observer
from roadstead.cli.demo.screen import Screen, open_screen
from roadstead.cli.demo.story import play
from roadstead.kube.cache import Cache
from roadstead.kube.client import Client
from roadstead.kube.credentials import find_credentials
from roadstead.local.cluster import temporary_cluster
from roadstead.local.programs import find_programs

_FRAME_SECONDS = 0.1


async def perform() -> None:
    await find_programs()  # A first download shows its own progress, before the screen is taken.
    with open_screen() as screen:
        async with (
            temporary_cluster((POOL,)) as plane,
            Client(find_credentials(plane.kubeconfig)) as client,
            asyncio.TaskGroup() as group,
        ):
            cache = Cache(client)
            observer = Observer(cache)
            helpers = group.create_task(cache.run()), group.create_task(_keep_showing(screen, observer))
            await cache.filled()
            await play(client, observer)
            screen.show(observer)
            for task in helpers:
                task.cancel()
    print("\nThe cluster is gone again. `roadstead up` starts one that stays, for your own jobs.")


async def _keep_showing(screen: Screen, observer: Observer) -> None:
    while True:
        screen.show(observer)
        await asyncio.sleep(_FRAME_SECONDS)
