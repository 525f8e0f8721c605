import asyncio
import secrets
from contextlib import suppress

import pytest

from roadstead.api.core import NAMESPACES
from roadstead.kube.client import ApiError, Client
from roadstead.kube.credentials import find_credentials
from tests.kube.things import Maps, WidgetKind
from tests.support.proxy import Proxy


@pytest.fixture
async def admin(api_server):
    """A client that no fault reaches."""
    async with Client(find_credentials(api_server.kubeconfig)) as client:
        yield client


@pytest.fixture
def proxy(api_server):
    with Proxy(api_server) as proxy:
        yield proxy


@pytest.fixture
async def client(proxy):
    """The client under test, which goes through `proxy`."""
    async with Client(find_credentials(proxy.kubeconfig)) as client:
        yield client


@pytest.fixture
async def namespace(admin):
    return (await admin.create(NAMESPACES, {"metadata": {"name": f"test-{secrets.token_hex(4)}"}})).key


@pytest.fixture
def maps(admin, namespace):
    return Maps(admin, namespace)


@pytest.fixture
async def widgets(admin):
    """A custom kind that is not yet installed."""
    yield (kind := WidgetKind(admin))
    with suppress(ApiError):
        await kind.uninstall()


@pytest.fixture
async def spawn(client):
    """Runs a coroutine beside the test, which fails if that does."""
    tasks = []

    def start(coroutine):
        tasks.append(asyncio.create_task(coroutine))
        return tasks[-1]

    yield start
    for task in tasks:
        task.cancel()
    for outcome in await asyncio.gather(*tasks, return_exceptions=True):
        if isinstance(outcome, Exception):
            raise outcome
