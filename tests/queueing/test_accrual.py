import random
from collections import Counter

import pytest

from roadstead.queueing.usage.accrual import Stay, recorded, unrecorded

FEBRUARY = 31 * 86400


def test_a_stay_is_split_at_midnight_and_between_months():
    assert unrecorded([Stay("team", {"gpu": 2}, FEBRUARY - 10, FEBRUARY + 5)], lambda _: 0, 2 * FEBRUARY) == {
        0: {("1970-01-31", "team", "gpu"): 20},
        FEBRUARY: {("1970-02-01", "team", "gpu"): 10},
    }


@pytest.mark.parametrize("seed", range(10))
def test_whenever_and_however_often_writes_land_each_second_counts_once(seed):
    dice, marks, total = random.Random(seed), Counter(), 0
    starts = (FEBRUARY + dice.randint(-200_000, 100_000) for _ in range(8))
    stays = [Stay("team", {"gpu": dice.randint(1, 8)}, start, start + dice.randint(0, 99_000)) for start in starts]
    for until in [*sorted(FEBRUARY + dice.randint(-200_000, 200_000) for _ in range(20)), None]:
        for month, totals in unrecorded(stays, marks.__getitem__, until or 2 * FEBRUARY).items():
            if not until or dice.random() < 0.6:
                marks[month], total = until or 2 * FEBRUARY, total + totals.total()
    assert total == sum(each.amounts["gpu"] * (each.end - each.start) for each in stays)
    assert all(recorded(each, marks.__getitem__) for each in stays)
