import json
import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from roadstead.api.kueue.configuration import API_VERSION, Configuration
from roadstead.api.schema import schema_of
from roadstead.operator.config import HONOURED, MAX_BYTES, Config, ConfigError, load_config

HEADER = f"apiVersion: {API_VERSION}\nkind: Configuration\n"
DOCS = Path(__file__).parents[2] / "docs" / "configuration.md"


@pytest.fixture
def load(tmp_path):
    def load(content, header=HEADER):
        path = tmp_path / "config.yaml"
        path.write_bytes(content if isinstance(content, bytes) else (header + content).encode())
        return load_config(path)

    return load


@pytest.fixture
def problem(load, tmp_path):
    """Why a file is refused, which must be one sentence that names the file."""

    def problem(*arguments):
        with pytest.raises(ConfigError) as refusal:
            load(*arguments)
        start, _, reason = str(refusal.value).partition(": ")
        assert start == f"Cannot use the configuration file {tmp_path / 'config.yaml'}"
        assert reason[-1] in ".?" and "\n" not in reason and len(reason) < 500
        return reason

    return problem


def warned_of(config):
    return [re.search(r" sets (\S+), which", warning)[1] for warning in config.warnings]


def test_the_header_alone_gives_the_defaults_with_every_kind_on(load):
    assert load("") == load("webhook:\nnamespace:\n") == load_config(None) == Config(Configuration())
    assert load("").settings.integrations.frameworks is None


def test_honoured_settings_are_read_without_a_warning(load):
    config = load("namespace: batch\nwebhook: {port: 8443}\nintegrations: {frameworks: [batch/job, pod]}")
    assert (config.settings.namespace, config.settings.webhook.port) == ("batch", 8443)
    assert config.settings.integrations.frameworks == ("batch/job", "pod")
    assert config.warnings == ()


def test_an_empty_list_of_frameworks_means_jobs_alone(load):
    assert load("integrations: {frameworks: []}").settings.integrations.frameworks == ("batch/job",)


def test_each_setting_without_effect_is_named(load):
    config = load("webhook: {port: 1, certDir: /certs}\nfeatureGates: {A: true}\nvisibilityServer: {}")
    assert warned_of(config) == ["webhook.certDir", "featureGates", "visibilityServer"]


def test_a_wrong_key_gets_a_suggestion(problem):
    assert problem("webhook: {prot: 1}") == "webhook.prot: unknown field; did you mean 'port'?"
    assert problem("colour: red") == "colour: unknown field."


def test_a_wrong_value_says_what_is_wanted(problem):
    assert problem("webhook: {port: '9443'}") == "webhook.port: must be a whole number, not the string '9443'."
    assert problem("webhook: {port: 70000}") == "webhook.port: must be between 1 and 65535, not 70000."
    assert problem("namespace: no") == "namespace: must be a string, not false; put it in quotes."
    assert problem("namespace: Batch").startswith("namespace: 'Batch' is not a namespace's name")
    assert problem("integrations: {frameworks: [batch/jobs]}").endswith("did you mean 'batch/job'?")
    assert problem("integrations: {labelKeysToCopy: [a b]}").startswith("integrations.labelKeysToCopy[0]: 'a b'")
    assert problem("waitForPodsReady: {timeout: 1d}").startswith("waitForPodsReady.timeout: '1d' is not a duration")
    assert problem("fairSharing: {}") == "fairSharing.preemptionStrategies: is required."


def test_a_blank_entry_is_refused_rather_than_dropped(problem):
    assert problem("integrations:\n  frameworks:\n  - pod\n  -\n").startswith(
        "integrations.frameworks[1]: has no value"
    )
    selector = "managedJobsNamespaceSelector: {matchLabels: {queued: 'yes', team: }}"
    assert problem(selector).startswith("managedJobsNamespaceSelector.matchLabels[team]: has no value")


def test_the_clusters_own_namespaces_are_never_managed(load, problem):
    def managed(content):
        selector = load(content).settings.managed_namespaces("ours")
        names = ("kube-system", "ours", "a", "b")
        return [name for name in names if selector.matches({"kubernetes.io/metadata.name": name})]

    all_but = "managedJobsNamespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, "
    assert managed("") == ["a", "b"]
    assert managed(all_but + "values: [kube-system, a]}]}") == ["b"]
    assert "must not match the namespace kube-system" in problem("managedJobsNamespaceSelector: {}")
    assert "must not match the namespace b" in problem(all_but + "values: [kube-system]}]}\nnamespace: b")


def test_a_file_that_is_no_configuration_says_how_to_start_one(problem):
    assert problem(b"") == problem(b"# nothing yet\n---\n")
    assert problem(b"") == f"it is empty; start it with 'apiVersion: {API_VERSION}' and 'kind: Configuration'."
    assert problem(b"- a\n").startswith("it is not a YAML map")
    assert problem(b"namespace: a\n").startswith("apiVersion is missing")
    assert problem("", HEADER.replace("v1beta2", "v1beta1")).startswith("apiVersion is 'config.kueue.x-k8s.io/v1beta1'")
    assert problem("---\n" + HEADER).startswith("it holds 2 YAML documents")


def test_a_path_that_cannot_be_read_is_named(tmp_path):
    with pytest.raises(ConfigError, match=r"absent\.yaml: no such file"):
        load_config(tmp_path / "absent.yaml")
    with pytest.raises(ConfigError, match="is a directory"):
        load_config(tmp_path)


def test_broken_yaml_names_the_line(problem):
    assert problem("webhook:\n  port: 1\n host: a").startswith("line 5 is not valid YAML")
    assert problem("webhook:\n\tport: 1") == "line 4 is not valid YAML, as it has an invisible tab; use plain spaces."
    assert "line 1 is not valid YAML, as it has an invisible no-break space" in problem(
        "", HEADER.replace(" ", "\xa0", 1)
    )
    assert problem("namespace: a\nnamespace: b").startswith("namespace: is set a second time on line 4")
    assert "render it first" in problem("namespace: {{ .Values.namespace }}")
    assert problem(HEADER.encode() + b"# caf\xe9").startswith("line 3 is not Unicode text")
    assert "cannot be read as" in problem("namespace: !secret name")


def test_size_depth_and_aliases_are_bounded(problem):
    assert "larger than 256 KiB" in problem("#" * MAX_BYTES)
    assert "nested more than" in problem("tls: " + "[" * 600)
    assert "nested more than" in problem("tls: &loop [*loop]")
    doubling = "".join(f"k{n + 1}: &k{n + 1} [*k{n}, *k{n}]\n" for n in range(30))
    assert "once aliases are expanded" in problem("k0: &k0 a\n" + doubling)
    assert "at most 64" in problem(f"resources: {{transformations: [{{input: a, outputs: {{b: 0x{'f' * 5000}}}}}]}}")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_files_saved_on_windows_are_read(load, encoding):
    text = (HEADER + "# caf\xe9\nnamespace: batch\n").replace("\n", "\r\n")
    assert load(text.encode(encoding)).settings.namespace == "batch"


def test_json_and_merged_maps_are_read(load):
    document = {"apiVersion": API_VERSION, "kind": "Configuration", "webhook": {"port": 1, "host": "a"}}
    assert load(json.dumps(document, indent="\t"), "") == load("webhook: {<<: {port: 2, host: a}, port: 1}")


def anything_shaped_like(schema):
    stray = st.sampled_from([None, True, -1, 10**40, 0.5, float("inf"), "", "1m", "pod", "\ud800", [], {}])
    if fields := schema.get("properties"):
        one_field = [st.fixed_dictionaries({name: anything_shaped_like(field)}) for name, field in fields.items()]
        return st.one_of(stray, *one_field)
    if "items" in schema:
        return stray | st.lists(anything_shaped_like(schema["items"]), max_size=2)
    return stray | st.fixed_dictionaries({"key": stray}) if "additionalProperties" in schema else stray


@settings(max_examples=300, suppress_health_check=list(HealthCheck))
@given(anything_shaped_like(schema_of(Configuration)).filter(lambda body: isinstance(body, dict)))
def test_any_file_is_read_or_refused_but_never_crashes(load, body):
    text = json.dumps({"apiVersion": API_VERSION, "kind": "Configuration", **body}).replace("Infinity", ".inf")
    try:
        assert isinstance(load(text, "").settings, Configuration)
    except ConfigError as error:
        assert b"\n" not in str(error).encode()


def test_the_docs_list_the_honoured_keys_and_their_example_loads(load):
    text = DOCS.read_text()
    table = text.partition("## Honoured keys")[2].partition("\n## ")[0]
    assert set(re.findall(r"^\| `([\w.]+)`", table, re.MULTILINE)) == HONOURED
    assert load(re.search(r"```yaml\n(.*?)```", text, re.DOTALL)[1], "").warnings == ()
