import json
import subprocess
import sys

import pytest
import yaml

from roadstead.errors import RoadsteadError
from roadstead.migration.manifests import MAX_BYTES, as_yaml, read_manifests
from tests.migration.old import IBM, job, wrapper

OTHER = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "other"}, "data": {"face": "\U0001f600"}}


def names(manifests):
    return [f"{each['kind']}/{each['metadata']['name']}" for each in manifests]


def test_files_are_converted_in_order_and_what_fails_stops_no_other(roadstead, tmp_path):
    one, two = tmp_path / "one.yaml", tmp_path / "two.json"
    one.write_text(
        text := yaml.safe_dump_all([OTHER, wrapper("bad") | {"kind": "appwrapper"}, wrapper("a", priority=5)])
    )
    two.write_text(json.dumps({"kind": "List", "items": [wrapper("b", group=IBM, priority=5), OTHER]}))

    result = roadstead.run("migrate", one, tmp_path / "missing", "-f", two)

    printed = list(yaml.safe_load_all(result.stdout))
    assert names(printed[1:-1]) == ["WorkloadPriorityClass/mcad-priority-5", "AppWrapper/a", "AppWrapper/b"]
    assert (printed[0], printed[1]["value"], printed[-1]) == (OTHER, 5, OTHER)
    assert result.returncode == 1
    assert f"{one}: AppWrapper bad cannot be converted: " in result.stderr
    assert "missing (no such file or directory)" in result.stderr
    assert one.read_text() == text


def test_standard_input_becomes_json():
    command = [sys.executable, "-m", "roadstead", "migrate", "-", "-o", "json", "--queue", "main"]

    result = subprocess.run(command, input=yaml.safe_dump(wrapper()), capture_output=True, text=True, check=True)

    (new,) = json.loads(result.stdout)["items"]
    assert new["spec"] == {"components": [{"template": job()}]}
    assert new["metadata"]["labels"] == {"kueue.x-k8s.io/queue-name": "main"}
    assert result.stderr.startswith("standard input: AppWrapper train is converted\n")


def test_options_for_a_cluster_are_refused_with_files(roadstead):
    assert roadstead.refusal("migrate", "a.yaml", "--force").startswith("--force is for migrating a cluster")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        pytest.param(lambda: "#" * (MAX_BYTES + 1), "larger than 4 MiB", id="large"),
        pytest.param(lambda: "[" * 1_000_000, "nested more than 64 levels", id="deep"),
        pytest.param(lambda: "[" + "a," * 1_000_000 + "]", "more than 100000 values", id="many"),
        pytest.param(lambda: f"a: &a {'x' * 100_000}\nb: [{'*a,' * 1000}]", "aliases expand", id="aliases"),
        pytest.param(lambda: "a: .nan", "which JSON cannot", id="nan"),
        pytest.param(lambda: "hello", "not a Kubernetes object", id="prose"),
    ],
)
def test_a_file_beyond_the_limits_is_refused(tmp_path, text, cause):
    (path := tmp_path / "in.yaml").write_text(text())

    with pytest.raises(RoadsteadError, match=cause):
        read_manifests(str(path))


def test_strings_that_kubectl_would_read_as_something_else_are_quoted():
    assert as_yaml([{"a": ["y", "1e3", "0o17", "089", "plain"]}]) == 'a:\n- "y"\n- "1e3"\n- "0o17"\n- "089"\n- plain\n'
