import json

import msgspec
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from roadstead.api.core import PodSpec
from roadstead.api.kueue.workload import WorkloadSpec
from roadstead.api.model import decode, merge_patch

# Few keys and few values, so that two documents often overlap. A merge patch cannot set a null, so there is none.
KEYS = st.sampled_from("abc")
VALUES = st.recursive(
    st.sampled_from([0, 1, 2.5, True, False, "", "a"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner),
    max_leaves=6,
)
DOCUMENTS = st.dictionaries(KEYS, VALUES)


def patched(target, patch):
    """What RFC 7386 says that a server does."""
    if not isinstance(patch, dict):
        return patch
    before = target if isinstance(target, dict) else {}
    kept = {key: value for key, value in before.items() if key not in patch}
    return kept | {key: patched(before.get(key), value) for key, value in patch.items() if value is not None}


@given(DOCUMENTS, DOCUMENTS)
@example({"a": {"b": 1, "c": 1}}, {"a": {}})
@example({"a": [1]}, {"a": {}})
def test_the_patch_turns_the_old_into_the_new(old, new):
    assert patched(old, merge_patch(old, new)) == new


@given(DOCUMENTS, DOCUMENTS)
def test_the_patch_leaves_out_what_stays(same, added):
    old = {"outer": {"same": same}}
    assert merge_patch(old, json.loads(json.dumps(old))) == {}
    assert merge_patch(old, {"outer": {"same": same, "added": added}}) == {"outer": {"added": added}}


def test_a_field_that_returns_to_its_default_is_removed():
    old = WorkloadSpec(queue_name="a", active=False, priority=5)
    assert merge_patch(old, old.replace(active=True, priority=0)) == {"active": None, "priority": 0}


def test_gos_nulls_count_as_absent():
    spec = decode(b'{"containers": [{"name": "a", "resources": {"limits": null}}], "tolerations": null}', PodSpec)
    assert spec == decode(b'{"containers": [{"name": "a"}]}', PodSpec)


def test_a_wrong_type_is_reported_with_its_field():
    with pytest.raises(msgspec.DecodeError, match=r"containers\[0\].name"):
        decode(b'{"tolerations": null, "containers": [{"name": 1}]}', PodSpec)
