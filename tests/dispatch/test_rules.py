"""Nomination, and which kubeconfigs are taken. No cluster is needed."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from roadstead.api.kueue.configuration import INCREMENTAL, IncrementalDispatcher, MultiKueue
from roadstead.kube.kubeconfig import KubeconfigError, UnsafeKubeconfig, self_contained
from roadstead.queueing.dispatch.nomination import ROUND, nominate

START = datetime(2026, 1, 1, tzinfo=UTC)
BY_TWOS = MultiKueue(dispatcher_name=INCREMENTAL, incremental_dispatcher_config=IncrementalDispatcher(step_size=2))


@pytest.mark.parametrize(
    ("settings", "usable", "nominated", "minutes", "wanted", "rounds"),
    [
        (MultiKueue(), "abcde", "", 0, "edcba", None),
        (MultiKueue(), "ab", "dz", 0, "dba", None),
        (BY_TWOS, "abcde", "", 0, "ed", 1),
        (BY_TWOS, "abcde", "ed", 4.9, "ed", 1),
        (BY_TWOS, "abcde", "ed", 5, "edcb", 2),
        (BY_TWOS, "abcde", "edcb", 10, "edcba", None),
        (BY_TWOS, "abcd", "ed", 0, "edc", 1),
        (BY_TWOS, "abcde", "dc", 0, "dc", 1),
        (BY_TWOS, "abcde", "", -1, "ed", 1),
        (MultiKueue(dispatcher_name="example.com/own"), "abcde", "b", 60, "b", None),
    ],
)
def test_workers_are_nominated_in_the_order_of_their_config(settings, usable, nominated, minutes, wanted, rounds):
    found = nominate(settings, "edcba", usable, nominated, START, START + timedelta(minutes=minutes))
    assert found == (tuple(wanted), rounds and START + rounds * ROUND)


def kubeconfig(cluster=None, user=None, spare=None):
    config = {
        "current-context": "a",
        "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
        "clusters": [{"name": "a", "cluster": {"server": "https://127.0.0.1:1"} | (cluster or {})}],
        "users": [{"name": "a", "user": {"token": "t"} | (user or {})}, {"name": "spare", "user": spare or {}}],
    }
    return json.dumps(config).encode()


@pytest.mark.parametrize(
    ("part", "key", "value"),
    [
        *(("user", key, "/some/file") for key in ("tokenFile", "client-certificate", "client-key")),
        *((part, "exec", {"command": "true"}) for part in ("user", "spare")),
        ("user", "auth-provider", {"name": "oidc"}),
        ("user", "username", "me"),
        ("cluster", "certificate-authority", "/some/file"),
        ("cluster", "insecure-skip-tls-verify", True),
    ],
)
def test_a_workers_kubeconfig_may_name_no_program_and_no_file(part, key, value):
    with pytest.raises(UnsafeKubeconfig, match=f"has {key}, which"):
        self_contained(kubeconfig(**{part: {key: value}}))


def test_one_that_has_all_in_it_is_taken_and_a_broken_one_says_why():
    assert self_contained(kubeconfig({"insecure-skip-tls-verify": False})).user.token == "t"
    for data, complaint in ((b"{", "kubeconfig of the worker"), (b"{}", "set current-context")):
        with pytest.raises(KubeconfigError, match=complaint):
            self_contained(data)
