from roadstead.kube.pacing import BACKGROUND_CONCURRENCY, REST, Pace


def started(pace, now, lag=1):
    """How many background writes go."""
    count = 0
    while pace.allows(now, lag):
        pace.began(now, urgent=False)
        count += 1
    return count


def test_an_idle_server_gets_several_at_once():
    assert started(Pace(), 100) == BACKGROUND_CONCURRENCY


def test_a_busy_server_gets_one_and_then_a_rest_in_proportion_to_its_length():
    pace = Pace()
    pace.began(100, urgent=True)
    assert started(pace, 100) == 1
    pace.ended(100, 101, urgent=False)
    assert started(pace, 101 + REST - 0.1) == 0
    assert started(pace, 101 + REST) == 1


def test_a_short_gap_in_a_burst_is_not_idleness():
    pace = Pace()
    pace.began(100, urgent=True)
    pace.ended(100, 110, urgent=True)
    assert started(pace, 110.1) == 1
    assert started(pace, 112) == BACKGROUND_CONCURRENCY - 1


def test_however_busy_it_is_what_has_waited_long_gets_more_room():
    pace = Pace()
    pace.began(100, urgent=True)
    pace.began(100, urgent=False)
    pace.ended(100, 200, urgent=False)
    assert not pace.allows(200, 9 * 60, behind=True) and pace.allows(200, 10 * 60, behind=True)
    assert [started(pace, 200, minutes * 60) for minutes in (2.9, 3, 9, 10, 600)] == [0, 1, 0, 1, 2]
