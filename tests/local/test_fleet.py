from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadstead.errors import RoadsteadError
from roadstead.local.fleet import MAX_NODES, Pool, count_gpus, count_nodes, parse_fleet


def test_pools_take_defaults_for_what_they_leave_out():
    fleet = parse_fleet("racks=3, nodes=1, model=NVIDIA-L4 + gpus=0,racks=1,memory=64Gi")
    assert fleet == (
        Pool(name="gpu", racks=3, nodes=1, model="NVIDIA-L4"),
        Pool(name="cpu", racks=1, gpus=0, memory="64Gi"),
    )
    assert (count_nodes(fleet), count_gpus(fleet)) == (5, 24)
    assert list(fleet[0].places()) == [
        ("gpu-b1", "gpu-r1", "gpu-r1-n1"),
        ("gpu-b1", "gpu-r2", "gpu-r2-n1"),
        ("gpu-b2", "gpu-r3", "gpu-r3-n1"),
    ]


def test_none_is_no_nodes():
    assert parse_fleet("none") == ()


@pytest.mark.parametrize(
    ("spec", "problem"),
    [
        ("", "'' is not KEY=VALUE"),
        ("4x8", "'4x8' is not KEY=VALUE"),
        ("rack=2", "'rack' is not a key; use cpu, gpus,"),
        ("racks=0", "racks must be a whole number from 1 to 1000, not '0'"),
        ("gpus=-1", "gpus must be a whole number from 0 to 64"),
        ("nodes=²", "nodes must be a whole number"),
        ("memory=64GB", "memory must be a quantity"),
        ("memory=64", "memory must be a quantity from 1Mi"),
        ("name=H100", "name must be up to 40 lower-case"),
        ("model=A 100", "model must be"),
        ("gpus=8,gpus=4", "sets gpus twice"),
        ("gpus=8+gpus=4", "two pools are called 'gpu'"),
        ("racks=1000,nodes=1000", "it has 1000000 nodes, and the limit is 1000"),
        pytest.param("racks=1+" * 1000, "longer than 4096", id="long"),
    ],
)
def test_a_bad_fleet_is_refused_with_the_reason(spec, problem):
    with pytest.raises(RoadsteadError, match=f"^Invalid --fleet: .*{problem}"):
        parse_fleet(spec)


keys = st.sampled_from(["name", "racks", "nodes", "racks-per-block", "gpus", "model", "cpu", "memory"])
values = st.one_of(st.integers(-1, 40).map(str), st.text(max_size=4))
pools = st.lists(st.tuples(keys, values).map("=".join), min_size=1, max_size=3).map(",".join)


@given(st.lists(pools, min_size=1, max_size=3).map("+".join))
def test_any_spec_is_refused_or_gives_distinct_nodes_within_the_limit(spec):
    with suppress(RoadsteadError):
        fleet = parse_fleet(spec)
        assert len({name for pool in fleet for _, _, name in pool.places()}) == count_nodes(fleet) <= MAX_NODES
