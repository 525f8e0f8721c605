from hypothesis import given
from hypothesis import strategies as st

from roadstead.api.meta import ObjectMeta
from roadstead.kube.store import Store
from tests.kube.things import ConfigMap


def tagged(name, tags, uid="1"):
    return ConfigMap(metadata=ObjectMeta(name=name, uid=uid), data={} if tags is None else {"tags": tags})


def tags_of(stored):
    return stored.data["tags"]


@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.none() | st.text("xyz"), st.sampled_from("12"))), st.integers(0, 9)
)
def test_an_index_always_agrees_with_a_search_whenever_it_was_made(changes, made_after):
    store = Store()
    for name, tags, uid in changes[:made_after]:
        store.put(name, None if tags is None else tagged(name, tags, uid))
    index = store.index(tags_of)
    for name, tags, uid in [*changes[made_after:], ("absent", None, "")]:
        store.put(name, None if tags is None else tagged(name, tags, uid))
        for tag in "xyz":
            expected = {each.key: each for each in store if tag in tags_of(each)}
            assert {each.key: each for each in index[tag]} == expected
            assert (tag in index) == bool(expected)


def test_an_object_made_anew_is_a_deletion_then_an_addition():
    store, calls = Store(), []
    first, second = tagged("a", "x", uid="1"), tagged("a", "x", uid="2")
    store.on_change(lambda *call: calls.append(call))
    for version in (first, second, None, None):
        store.put("a", version)
    assert calls == [("a", None, first), ("a", first, None), ("a", None, second), ("a", second, None)]


def test_a_handler_sees_the_indexes_already_changed_even_if_an_earlier_one_crashes():
    store, found = Store(), []
    store.on_change(lambda *_: 1 / 0)
    store.on_change(lambda *_: found.extend(index["x"]))
    index = store.index(tags_of)
    store.put("a", tagged("a", "x"))
    assert found == [tagged("a", "x")]


def test_a_version_that_cannot_be_indexed_does_not_spoil_the_next():
    store = Store()
    index = store.index(tags_of)
    for tags in ("x", None, "y"):
        store.put("a", tagged("a", tags))
    assert (index["x"], index["y"]) == ([], [tagged("a", "y")])
