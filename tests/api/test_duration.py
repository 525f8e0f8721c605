from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadstead.api.duration import DurationError, parse_duration


def test_go_spellings_are_read():
    assert parse_duration("1m30s") == parse_duration("1.5m") == parse_duration("+30s1m") == timedelta(seconds=90)
    assert parse_duration("0") == parse_duration("-0s") == timedelta(0)
    assert parse_duration("-1h.5m") == -timedelta(hours=1, seconds=30)
    assert parse_duration("2us") == parse_duration("2\N{MICRO SIGN}s") == parse_duration("2000ns")


@given(st.integers(0, 10**6), *[st.integers(0, 999)] * 4)
def test_terms_add_up(h, m, s, ms, us):
    expected = timedelta(hours=h, minutes=m, seconds=s, milliseconds=ms, microseconds=us)
    assert parse_duration(f"{h}h{m}m{s}s{ms}ms{us}us") == expected


@pytest.mark.parametrize("text", ["", "30", "7d", "1h 30m", "1H", "s", "1h-5m", "1e3s", "5m\n"])
def test_anything_else_is_refused_with_examples(text):
    with pytest.raises(DurationError, match="write one such as 90s"):
        parse_duration(text)


def test_the_longest_duration_is_gos():
    assert parse_duration("2562047h").days == 106751
    with pytest.raises(DurationError, match="292 years"):
        parse_duration("2562048h")
