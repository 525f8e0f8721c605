import asyncio
from dataclasses import replace

import pytest

from roadstead.errors import RoadsteadError
from roadstead.kube.client import ApiError, path_of
from roadstead.kube.election import LEASES, Election, Terms
from tests.support.waiting import eventually_async


@pytest.fixture
def patient(namespace):
    """Terms under which no Lease lapses during a test."""
    return Terms(namespace, "lease", duration=3600, deadline=3000, period=0.02)


@pytest.fixture
def brief(patient):
    return replace(patient, duration=3, deadline=2)


@pytest.fixture
def lease(admin, namespace):
    async def read():
        return (await admin.get(LEASES, "lease", namespace)).spec

    return read


async def test_of_many_that_start_at_once_one_leads(client, proxy, spawn, patient, lease):
    held = proxy.hold("POST")
    rivals = [Election(client, patient) for _ in range(4)]
    for rival in rivals:
        spawn(rival.win())
    await eventually_async(lambda: len(held.hits) == 4)
    held.release()
    await eventually_async(lambda: len(proxy.requests("GET")) > 12 and any(each.leading() for each in rivals))
    assert [each.identity for each in rivals if each.leading()] == [(await lease()).holder_identity]


async def test_a_leader_that_resigns_is_followed_at_once_by_exactly_one(admin, client, proxy, spawn, patient, lease):
    leader, rivals = Election(admin, patient), [Election(client, patient) for _ in range(3)]
    await leader.win()
    held = proxy.hold("PATCH")
    for rival in rivals:
        spawn(rival.win())
    await leader.resign()
    assert not leader.leading()
    await eventually_async(lambda: len(held.hits) == 3)
    held.release()
    await eventually_async(lambda: all(each.status for each in held.hits) and any(each.leading() for each in rivals))
    assert sorted(each.status for each in held.hits) == [200, 409, 409]
    assert [each.identity for each in rivals if each.leading()] == [(await lease()).holder_identity]
    assert (await lease()).lease_transitions == 1


async def test_a_follower_that_resigns_leaves_the_lease_alone(admin, patient, lease):
    leader = Election(admin, patient)
    await leader.win()
    await Election(admin, patient).resign()
    assert (await lease()).holder_identity == leader.identity


async def test_a_leader_keeps_the_lease_through_a_hung_and_a_failed_renewal(admin, client, proxy, spawn, patient):
    terms = replace(patient, duration=4, deadline=3.5)
    leader, rival = Election(client, terms), Election(admin, terms)
    await leader.win()
    hung = proxy.hold("PATCH", times=1)
    proxy.answer(500, "PATCH", times=1)
    spawn(leader.hold())
    spawn(rival.win())
    await eventually_async(lambda: hung.hits and proxy.requests()[-1].arrived > hung.hits[0].arrived + terms.duration)
    assert (leader.leading(), rival.leading()) == (True, False)


async def test_a_leader_that_is_cut_off_stops_before_another_starts(admin, client, proxy, brief):
    leader, rival = Election(client, brief), Election(admin, brief)
    await leader.win()
    proxy.hold_answer("PATCH")  # Its renewals land, but it cannot know.
    holding = asyncio.create_task(leader.hold())
    await rival.win()
    assert (leader.leading(), rival.leading(), holding.done()) == (False, True, True)
    with pytest.raises(RoadsteadError, match="could not be renewed in time; start the operator again"):
        await holding


async def test_a_leader_whose_lease_is_given_to_another_stops_at_its_next_renewal(admin, patient):
    leader = Election(admin, patient)
    await leader.win()
    await admin.patch(LEASES, await admin.get(LEASES, "lease", patient.namespace), {"spec": {"holderIdentity": "x"}})
    with pytest.raises(RoadsteadError, match="could not be renewed"):
        await leader.hold()
    assert not leader.leading()


async def test_a_lease_that_is_deleted_is_made_again(admin, spawn, patient):
    leader = Election(admin, patient)
    await leader.win()
    await admin.request("DELETE", path_of(LEASES, patient.namespace, "lease"))
    spawn(leader.hold())
    again = await eventually_async(lambda: admin.get(LEASES, "lease", patient.namespace))
    assert again.spec.holder_identity == leader.identity


async def test_a_win_whose_answer_is_lost_is_found_out(client, proxy, patient, lease):
    proxy.lose_answer("POST")
    leader = Election(client, patient)
    await leader.win()
    assert (leader.leading(), (await lease()).lease_transitions) == (True, 0)


async def test_a_missing_namespace_is_reported_instead_of_waited_for(admin, patient):
    with pytest.raises(ApiError, match='namespaces "absent" not found'):
        await Election(admin, replace(patient, namespace="absent")).win()


async def test_a_cancellation_that_comes_just_as_a_renewal_ends_is_not_lost(client, patient):
    election = Election(client, patient)
    await election.win()
    renew, renewals = election.attempt, []

    async def renew_and_be_cancelled():
        renewals.append(await renew())
        assert len(renewals) == 1, "it has gone on renewing"
        asyncio.get_running_loop().call_soon(holding.cancel)

    election.attempt = renew_and_be_cancelled
    holding = asyncio.create_task(election.hold())
    with pytest.raises(asyncio.CancelledError):
        await holding


async def test_a_failed_renewal_is_tried_again_sooner_than_the_next_is_due(client, proxy, spawn, patient):
    terms = replace(patient, duration=6, deadline=5, period=1)  # Only four tries would fit at that pace.
    leader = Election(client, terms)
    await leader.win()
    proxy.answer(500, "PATCH", times=5)
    spawn(leader.hold())
    await eventually_async(lambda: any(each.status == 200 for each in proxy.requests("PATCH")), timeout=10)
    assert leader.leading()
