"""What must hold in any history. Set ROADSTEAD_EXAMPLES to try more of them than usual."""

import gc
import os
from collections import Counter

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from roadstead.scheduling.waitlist import Batch
from tests.scheduling.histories import History
from tests.scheduling.oracle import Books, holdings, is_active, needed, per_pod

EXAMPLES = int(os.environ.get("ROADSTEAD_EXAMPLES", "25"))


def for_any_history(test):
    # A smaller seed is no simpler, so there is nothing to shrink.
    options = settings(max_examples=EXAMPLES, phases=[Phase.explicit, Phase.generate], report_multiple_bugs=False)
    return options(given(history=st.integers(0, 2**32).map(History))(test))


def usage(scheduler, queue):
    return {pool: account.used for pool, account in scheduler.queue(queue).accounts.items() if account.used}


def stop_all_victims(history):
    world = history.world
    for _ in range(500):
        history.wait()
        if not world.stopping and world.scheduler.next_due() is None:
            return
        history.release()
    raise AssertionError(f"the evictions do not stop: {world.evictions[-6:]}")


@for_any_history
def test_every_decision_is_lawful_and_usage_is_the_sum_of_admissions(history):
    """The world itself checks each admission against the limits, and each victim for policy and need."""
    for world in history.play():
        held = holdings(world).values()
        for name in world.queues:
            expected = sum((amounts for queue, amounts in held if queue == name), Counter())
            assert usage(world.scheduler, name) == expected, "wrong usage"


@for_any_history
def test_left_alone_evictions_stop_and_rounds_rest(history):
    world = history.played()
    stop_all_victims(history)
    assert world.scheduler.round(world.now + 3600) is None


@for_any_history
def test_a_rebuilt_scheduler_agrees_on_usage_at_every_level(history):
    def books(scheduler):
        nodes = [node for name in world.queues for node in scheduler.queue(name).path()]
        return {(node.name, pool): each.used for node in nodes for pool, each in node.accounts.items() if each.used}

    for step, world in enumerate(history.play()):
        if step % 10 == 9:
            assert books(world.rebuilt()) == books(world.scheduler), "the rebuilt scheduler disagrees"


@for_any_history
def test_whatever_fits_an_idle_cluster_gets_its_turn(history):
    """Leaves out StrictFIFO queues, which may block, and several pod sets, whose flavors are chosen greedily."""
    world = history.played()
    stop_all_victims(history)
    while world.running:
        history.do("finish", history.pick(world.running))
        stop_all_victims(history)

    books = Books(world)
    for name, job in world.jobs.items():
        pod_set, *others = job.workload.spec.pod_sets
        if others or not is_active(world, job.queue) or world.queues[job.queue].spec.queueing_strategy == "StrictFIFO":
            continue
        count = min(needed(job, pod_set), pod_set.min_count or pod_set.count)
        asked = {resource: each * count for resource, each in per_pod(pod_set).items() if each * count}
        unmet = asked.keys() - {"pods"}
        for group in world.queues[job.queue].spec.resource_groups:
            options = [{(f.name, r): asked.get(r, 0) for r in group.covered_resources} for f in group.flavors]
            unmet |= set(group.covered_resources)
            if any(not books.overdrawn(job.queue, option, {}) for option in options):
                unmet -= set(group.covered_resources)
        assert unmet, f"stranded: {name}: {world.why(name)}"


def reachable(root):
    seen, todo = {}, [root]
    while todo:
        each = todo.pop()
        if id(each) not in seen and not isinstance(each, type):
            seen[id(each)] = each
            todo += gc.get_referents(each)
            if isinstance(each, dict):
                todo += each  # the collector does not report keys that are strings
    return seen.values()


@for_any_history
def test_nothing_is_remembered_of_workloads_that_are_gone(history):
    world = history.played()
    while world.jobs:
        history.do("finish", history.pick(set(world.jobs)))
    history.do("wait", 10)

    left = reachable(world.scheduler)
    traces = [each for each in left if isinstance(each, Batch) or (isinstance(each, str) and "workload-" in each)]
    assert not traces, "left in memory"

    for name in list(world.queues):
        world.delete_queue(name)
    assert not [each for each in reachable(world.scheduler) if each in history.queues], "left in memory"
