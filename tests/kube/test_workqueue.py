import asyncio

import pytest

from roadstead.kube.workqueue import FIRST_BACKOFF, MAX_BACKOFF, WorkQueue


@pytest.fixture
def queue():
    return WorkQueue()


async def keys_within(queue, seconds):
    """What the queue hands out before a key that is due after `seconds`."""
    queue.add("end", seconds)
    keys = []
    while (key := await queue.get()) != "end":
        keys.append(key)
    return keys


async def test_a_key_waits_once_and_keeps_its_place(queue):
    for key in "abacab":
        queue.add(key)
    assert await keys_within(queue, 0) == ["a", "b", "c"]


async def test_a_key_that_was_handed_out_can_come_again(queue):
    for _ in range(2):
        getting = asyncio.create_task(queue.get())
        await asyncio.sleep(0)
        queue.add("a")
        assert await getting == "a"


@pytest.mark.parametrize("delays", [(0.01, 3600), (3600, 0.01), (0.01, 0.02), (0.02, 0), (0, 0.02)])
async def test_of_several_times_only_the_earliest_counts(queue, delays):
    for delay in delays:
        queue.add("a", delay)
    assert await keys_within(queue, 0.04) == ["a"]


async def test_a_key_does_not_come_before_its_time(queue):
    queue.add("late", 3600)
    queue.add("soon", 0.01)
    queue.add("now")
    assert await keys_within(queue, 0.02) == ["now", "soon"]


async def test_the_backoff_doubles_up_to_a_limit_for_each_key_until_it_is_forgotten(queue):
    pauses = [queue.retry("a") for _ in range(2000)]
    assert pauses[:4] == pytest.approx([FIRST_BACKOFF * n for n in (1, 2, 4, 8)], rel=0.1)
    assert 0.9 * MAX_BACKOFF <= pauses[-1] <= MAX_BACKOFF
    assert queue.retry("b") <= FIRST_BACKOFF
    queue.forget("a")
    assert queue.retry("a") <= FIRST_BACKOFF
    assert sorted(await keys_within(queue, 2 * FIRST_BACKOFF)) == ["a", "b"]
