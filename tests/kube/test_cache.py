from dataclasses import replace

import pytest

from roadstead.api.kueue.crds import KUEUE_KINDS
from roadstead.errors import RoadsteadError
from roadstead.kube import crds
from roadstead.kube.cache import Cache
from roadstead.kube.client import ApiError, Client
from roadstead.kube.crds import DEFINITIONS, install_crds
from roadstead.kube.credentials import find_credentials
from tests.kube.things import WidgetKind
from tests.support.kubectl import Kubectl
from tests.support.waiting import eventually_async


@pytest.fixture
def cache(client):
    return Cache(client)


async def test_everyone_shares_one_list_and_one_watch(cache, proxy, spawn, maps):
    stored = await maps.put("a")
    first, second = cache.informer(maps.resource), cache.informer(maps.resource)
    spawn(cache.run())
    await cache.filled()
    assert list(first) == list(second) == [stored]
    assert len(proxy.requests("GET")) == 1


async def test_filled_waits_for_a_custom_kind_that_is_served(cache, spawn, widgets):
    await widgets.install()
    await widgets.put("a", "{}")
    informer = cache.informer(widgets.resource)
    spawn(cache.run())
    await cache.filled()
    assert [each.key for each in informer] == ["a"]


async def test_filled_outlasts_passing_failures(cache, proxy, spawn, maps):
    stored = await maps.put("a")
    proxy.answer(503, "GET", times=1)
    proxy.lose_answer("GET", times=2)
    informer = cache.informer(maps.resource)
    spawn(cache.run())
    await cache.filled()
    assert list(informer) == [stored]


async def test_filled_raises_when_listing_is_forbidden(cache, proxy, spawn, maps):
    proxy.answer(403, "GET")
    cache.informer(maps.resource)
    spawn(cache.run())
    with pytest.raises(ApiError, match="ask the cluster's administrator"):
        await cache.filled()


async def test_an_informer_follows_its_crd_as_it_comes_goes_and_comes_back(cache, admin, proxy, spawn, widgets):
    informer = cache.informer(widgets.resource)
    lives = []
    informer.on_live.append(lambda: lives.append(True))
    spawn(cache.run())
    await cache.filled()
    assert not informer.live
    assert proxy.requests(path="/widgets$") == []

    async def gone():
        return not informer.live and await admin.get(DEFINITIONS, widgets.resource.qualified_name) is None

    for name in ("first", "second"):
        await widgets.install()
        await widgets.put(name, "{}")
        await eventually_async(lambda name=name: [each.key for each in informer] == [name])
        await widgets.uninstall()
        await eventually_async(gone)
        assert list(informer) == []
    assert len(lives) == 2


async def test_a_version_that_is_no_longer_served_is_let_go(cache, admin, spawn, widgets):
    await widgets.install()
    await widgets.put("a", "{}")
    informer = cache.informer(widgets.resource)
    by_size = informer.index(lambda widget: [widget.spec.size])
    spawn(cache.run())
    await cache.filled()
    widgets.served = False
    await admin.apply(DEFINITIONS, widgets.manifest())
    await eventually_async(lambda: not informer.live)
    assert list(informer) == by_size[0] == []

    widgets.served = True
    await widgets.install()
    await eventually_async(lambda: [each.key for each in by_size[0]] == ["a"])


async def test_an_informer_can_run_only_while_another_has_objects(cache, spawn, maps, widgets):
    switch = cache.informer(maps.resource.where(labels=f"switch={maps.namespace}"))
    informer, unserved = cache.informer(maps.resource), cache.informer(widgets.resource)
    for each in (informer, unserved):
        cache.run_while(each, lambda: any(switch), switch)
    await maps.put("a")
    spawn(cache.run())
    await cache.filled()
    assert not informer.live

    await maps.put("on", {"switch": maps.namespace})
    await eventually_async(lambda: any(switch))
    await cache.filled()
    assert informer.get(maps.key("a"))
    await maps.delete("on")
    await eventually_async(lambda: not informer.live and not any(informer))


async def test_kubectl_finds_kinds_as_soon_as_they_are_installed(control_plane):
    with control_plane() as plane:
        kubectl = Kubectl(plane.programs, plane.kubeconfig)
        async with Client(find_credentials(plane.kubeconfig)) as client:
            await install_crds(client, KUEUE_KINDS)
            assert kubectl.get(",".join(kind.short_names[0] for kind in KUEUE_KINDS))["items"] == []
            await install_crds(client, KUEUE_KINDS)
            assert {each.metadata.generation for each in await client.objects(DEFINITIONS)} == {1}


async def test_a_crd_that_cannot_be_established_is_reported(admin, widgets, monkeypatch):
    await widgets.install()
    monkeypatch.setattr(crds, "ESTABLISH_SECONDS", 0.3)
    rival = WidgetKind(admin)
    rival.resource = replace(widgets.resource, plural="rivals")
    name = rival.resource.qualified_name
    with pytest.raises(RoadsteadError, match=f"not established; `kubectl describe crd {name}` says why"):
        await rival.install()
    await rival.uninstall()
