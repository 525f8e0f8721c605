"""etcd is compacted under a watch that the API server serves without a cache of its own."""

import pytest

from roadstead.kube.informer import Informer
from roadstead.kube.store import version_of
from tests.soak.store import Store
from tests.support.waiting import eventually_async


@pytest.fixture(scope="module")
def api_server(control_plane):
    with control_plane(flags=["--watch-cache-sizes=configmaps#0"]) as plane:
        yield plane


async def test_a_compaction_right_at_the_next_change_leads_to_a_list(api_server, client, proxy, spawn, maps, caplog):
    informer = Informer(client, maps.resource)
    spawn(informer.run())
    while True:  # Until nobody else has written between the two.
        seen = await maps.put("a", n="seen")
        await eventually_async(lambda seen=seen: list(informer) == [seen])
        paused = proxy.pause_watches()
        missed = await maps.put("a", n="missed")
        if version_of(missed) == version_of(seen) + 1:
            break
        paused.release()
    store = Store(api_server)
    store.position = version_of(missed)
    store.compact()
    store.close()
    proxy.cut_watches()
    paused.release()
    await eventually_async(lambda: list(informer) == [missed])
    assert "The API server answered 500" in caplog.text
