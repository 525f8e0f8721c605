from hypothesis import given
from hypothesis import strategies as st

from roadstead.api.kueue import layout
from roadstead.api.kueue.layout import Layout, pack, unpack
from roadstead.api.kueue.placement import TopologyAssignment
from roadstead.api.model import from_json, to_json

LEVELS = ("rack", "kubernetes.io/hostname")
VALUES = st.text("ab-", max_size=5)  # So few letters that values often start or end alike, or contain each other.


def test_what_domains_have_in_common_is_said_once():
    domains = ((("r1", "pool-1.lab"), 2), (("r1", "pool-22.lab"), 2))
    hosts = {"individual": {"prefix": "pool-", "roots": ["1", "22"], "suffix": ".lab"}}
    assert to_json(pack(Layout(LEVELS, domains)).slices) == [
        {"domainCount": 2, "valuesPerLevel": [{"universal": "r1"}, hosts], "podCounts": {"universal": 2}}
    ]


@given(st.lists(st.tuples(st.tuples(VALUES, VALUES), st.integers(1, 3)), max_size=6))
def test_a_layout_survives_being_stored(domains):
    original = Layout(LEVELS, tuple(domains))
    assert unpack(from_json(to_json(pack(original)), TopologyAssignment)) == original


def test_a_long_layout_is_cut_into_slices_and_keeps_its_order(monkeypatch):
    monkeypatch.setattr(layout, "MAX_SLICE", 2)
    original = Layout(LEVELS, tuple((("r", f"h{9 - number}"), number) for number in range(1, 6)))
    assert [each.domain_count for each in pack(original).slices] == [2, 2, 1]
    assert unpack(pack(original)) == original
