import json
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadstead.api.quantity import QuantityError, from_units, parse_quantity, to_units

NUMBERS = ["0", "1", "007", "+12", "-3", "1.5", "2.", ".25", "1000", "0.0000000001", "123456789.123456789"]
SUFFIXES = ["", *"numkMGTP", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei", "e3", "E+2", "e-12"]
ODD = ["1E", "9Ei", "-9Ei", "1e30", " 1Gi ", 3, 0.5, 1e-7, 1e21, "Gi", "m", ".", "+", "-.k", "e3"]
WRONG = ["", "1K", "1ki", "16GB", "1 Gi", "1,5", "1_000", "0x10", "1e", "1e1.5", "1.2.3", "--1", "inf", "\u0663"]


def as_stored(kubectl, spellings):
    """The API server's canonical form of each spelling, or None where it refuses it."""
    # Unlike a pod's resources, this field is neither rounded nor required to be positive.
    header = {"apiVersion": "storage.k8s.io/v1", "kind": "CSIStorageCapacity", "storageClassName": "any"}
    objects = [header | {"metadata": {"name": f"q{n}"}, "maximumVolumeSize": q} for n, q in enumerate(spellings)]
    output = "--output=jsonpath={.metadata.name} {.maximumVolumeSize}{'\\n'}"
    arguments = ("create", "--dry-run=server", "--validate=false", "--filename=-", output)
    lines = kubectl.run(*arguments, input="\n".join(map(json.dumps, objects))).stdout.splitlines()
    stored = dict(line.split() for line in lines)
    return [stored.get(f"q{n}") for n in range(len(spellings))]


def value_or_none(quantity):
    try:
        return parse_quantity(quantity)
    except QuantityError:
        return None


def test_every_spelling_means_what_it_means_to_the_api_server(kubectl):
    spellings = [number + suffix for number in NUMBERS for suffix in SUFFIXES] + ODD
    stored = dict(zip(spellings, as_stored(kubectl, spellings), strict=True))
    assert {q: c for q, c in stored.items() if c is None or value_or_none(q) != parse_quantity(c)} == {}


def test_what_the_api_server_refuses_is_refused(kubectl):
    assert as_stored(kubectl, ["1", *WRONG]) == ["1"] + [None] * len(WRONG)
    assert [spelling for spelling in WRONG if value_or_none(spelling) is not None] == []


def test_our_spelling_is_one_that_the_api_server_leaves_alone(kubectl):
    amounts = [0, 1, 1000, 1024, 1500, 10**6, 1024000, 3 * 2**29, 10**12, 2**60, -2048]
    spellings = [from_units(resource, units) for resource in ("cpu", "memory") for units in amounts]
    assert as_stored(kubectl, spellings) == spellings


def test_values_are_exact():
    assert parse_quantity(0.1) == parse_quantity("100m") == Fraction(1, 10)
    assert parse_quantity("1.5Gi") == 1_610_612_736
    assert parse_quantity("2E") == parse_quantity("2E18") == 2 * 10**18
    assert parse_quantity("9007199254740993") == 2**53 + 1


def test_units_are_thousandths_of_a_cpu_and_whole_otherwise_rounded_up():
    assert (to_units("cpu", "1.5"), to_units("cpu", "1u")) == (1500, 1)
    assert (to_units("memory", "1Ki"), to_units("memory", "1500m")) == (1024, 2)


def test_only_bytes_get_binary_suffixes():
    assert from_units("memory", 2**30) == from_units("hugepages-2Mi", 2**30) == "1Gi"
    assert from_units("nvidia.com/gpu", 1024) == "1024"


@given(st.sampled_from(["cpu", "memory", "nvidia.com/gpu"]), st.integers(-999, 10**6), st.integers(0, 7), st.booleans())
def test_units_survive_a_round_trip(resource, number, power, binary):
    units = number * (1024 if binary else 1000) ** power
    assert to_units(resource, from_units(resource, units)) == units


def test_absurd_sizes_are_refused_before_they_are_computed():
    for quantity in ("1e999999999", "1e-999999999", "9" * 5000, 10**5000):
        with pytest.raises(QuantityError, match=r"exponent|at most 64"):
            parse_quantity(quantity)
