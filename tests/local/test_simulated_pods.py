from datetime import UTC, datetime, timedelta

import pytest

from roadstead.api.core import PodSpec
from roadstead.api.meta import ObjectMeta
from roadstead.api.model import from_json
from roadstead.api.pods import Pod, PodStatus
from roadstead.local.script import read_script
from roadstead.local.simulated_pods import ending

START = datetime(2030, 1, 1, tzinfo=UTC)


def pod(restart="Never", deleted_at=None, grace=30, started=START, **annotations):
    metadata = ObjectMeta(
        annotations={f"roadstead.dev/simulated-{key.replace('_', '-')}": text for key, text in annotations.items()},
        deletion_timestamp=None if deleted_at is None else START + timedelta(seconds=deleted_at + grace),
        deletion_grace_period_seconds=grace,
    )
    return Pod(metadata=metadata, spec=PodSpec(restart_policy=restart), status=PodStatus(start_time=started))


@pytest.mark.parametrize(
    ("subject", "expected"),
    [
        pytest.param(pod(), (5, 0), id="a batch pod ends by default"),
        pytest.param(pod("Always"), None, id="a server does not"),
        pytest.param(pod("Always", runtime="1h1m1.5s"), (3661.5, 0), id="unless told to"),
        pytest.param(pod("Always", exit_code="3"), (5, 3), id="or to fail"),
        pytest.param(pod(runtime="0"), (0, 0), id="zero is not absent"),
        pytest.param(pod("Always", deleted_at=9), (9, 143), id="deletion stops it at once"),
        pytest.param(pod("Always", deleted_at=9, shutdown="4s"), (13, 143), id="or slowly"),
        pytest.param(pod("Always", deleted_at=9, shutdown="1h"), (39, 137), id="within the grace period"),
        pytest.param(pod("Always", deleted_at=9, grace=0), (9, 137), id="which may be zero"),
        pytest.param(pod(runtime="10s", deleted_at=9, shutdown="4s"), (10, 0), id="it may finish while stopping"),
        pytest.param(pod(started=None, deleted_at=9, shutdown="4s"), (9, 137), id="one that never ran is not slow"),
    ],
)
def test_when_and_how_a_pod_ends(subject, expected):
    end = ending(subject, read_script(subject))
    assert (end and ((end.at - START).total_seconds(), end.exit_code)) == expected


@pytest.mark.parametrize("text", ["", "30", "-5s", "soon", "1d", "9000h", "9" * 60 + "h", "1s" * 100])
def test_a_bad_duration_gives_the_default_and_a_reason(text):
    script = read_script(pod(runtime=text))
    assert script.runtime == timedelta(seconds=5)
    assert script.problems[0].startswith("roadstead.dev/simulated-runtime is ignored")


@pytest.mark.parametrize("text", ["256", "-1", "1.0", "fail"])
def test_a_bad_exit_code_gives_success_and_a_reason(text):
    script = read_script(pod(exit_code=text))
    assert script.exit_code == 0
    assert script.problems == (
        f"roadstead.dev/simulated-exit-code is ignored: {text!r} is not a number from 0 to 255.",
    )


@pytest.mark.parametrize(
    ("grace", "finalizers", "removed"), [(30, ["a/b"], True), (0, ["a/b"], False), (0, [], True), (None, [], False)]
)
def test_a_pod_whose_removal_was_cut_short_is_removed_again(grace, finalizers, removed):
    deleted = (
        {} if grace is None else {"deletionTimestamp": "2030-01-01T00:00:00Z", "deletionGracePeriodSeconds": grace}
    )
    assert from_json({"metadata": {"finalizers": finalizers, **deleted}}, Pod).awaits_removal == removed
