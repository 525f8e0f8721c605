import json
import re
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from roadstead.api.duration import parse_duration
from roadstead.api.kueue.configuration import API_VERSION, Configuration, WaitForPodsReady
from roadstead.api.kueue.v1beta1 import configuration as v1beta1
from roadstead.api.schema import schema_of
from roadstead.operator.config import HONOURED, MAX_BYTES, Config, ConfigError, load_config

HEADER = f"apiVersion: {API_VERSION}\nkind: Configuration\n"
OLD_HEADER = HEADER.replace("v1beta2", "v1beta1")
BOTH_VERSIONS = pytest.mark.parametrize("header", [HEADER, OLD_HEADER], ids=["v1beta2", "v1beta1"])
FINAL, INITIAL = "LessThanOrEqualToFinalShare", "LessThanInitialShare"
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
    config = load("webhook: {port: 1, certDir: /certs}\npprofBindAddress: ':1'\ncontroller: {}")
    assert warned_of(config) == ["webhook.certDir", "pprofBindAddress", "controller"]


@BOTH_VERSIONS
def test_a_feature_gate_is_named_unless_it_says_what_is_done_anyway(load, header):
    assert load("featureGates: {PartialAdmission: true, PriorityBoost: false}", header).warnings == ()
    gates = "featureGates: {PartialAdmission: false, PriorityBoost: true, ReclaimablePod: true}"
    assert [each.partition(" sets featureGates.")[2] for each in load(gates, header).warnings] == [
        "PartialAdmission, which Roadstead does not honour: it is always on.",
        "PriorityBoost, which Roadstead does not honour: it is always off.",
        "ReclaimablePod, which is not a feature gate of Kueue v0.19; did you mean 'ReclaimablePods'?",
    ]


@BOTH_VERSIONS
def test_the_keys_that_a_kueue_installation_sets_can_be_read(load, header):
    content = """
health: {healthProbeBindAddress: ":8081"}
metrics:
  bindAddress: :8443
leaderElection: {leaderElect: true, resourceName: c1f6bfd2.kueue.x-k8s.io}
controller: {groupKindConcurrency: {Job.batch: 5, Workload.kueue.x-k8s.io: 10}}
clientConnection: {qps: 300, burst: 500}
integrations: {frameworks: [batch/job, kubeflow.org/mpijob, pod]}
"""
    assert load(content, header).settings.integrations.frameworks == ("batch/job", "kubeflow.org/mpijob", "pod")


def test_v1beta1_waits_for_pods_only_if_enabled_and_then_with_its_own_defaults(load):
    def waiting(block):
        return load(f"waitForPodsReady: {block}", OLD_HEADER).settings.wait_for_pods_ready

    assert waiting("{enable: true}") == waiting("{enable: true, timeout: , blockAdmission: }")
    assert waiting("{enable: true}") == WaitForPodsReady(timeout="5m", block_admission=True)
    assert waiting("{enable: true, timeout: 1h, blockAdmission: false}") == WaitForPodsReady(timeout="1h")
    for block in ("", "{}", "{enable: false, timeout: 1s, recoveryTimeout: 1s, blockAdmission: true}"):
        off = waiting(block)
        assert parse_duration(off.timeout).days > 100_000
        assert (off.recovery_timeout, off.block_admission) == (None, False)


def test_v1beta1_shares_fairly_only_if_enabled_and_then_by_both_strategies(load):
    def strategies(block):
        sharing = load(f"fairSharing: {block}", OLD_HEADER).settings.fair_sharing
        return sharing and sharing.preemption_strategies

    assert strategies("{enable: true}") == strategies("{enable: true, preemptionStrategies: []}") == (FINAL, INITIAL)
    assert strategies(f"{{enable: true, preemptionStrategies: [{INITIAL}]}}") == (INITIAL,)
    assert strategies(f"{{preemptionStrategies: [{INITIAL}]}}") is strategies("{enable: false}") is None


def test_v1beta1_keys_without_effect_are_named_as_they_are_spelt(load):
    assert load("waitForPodsReady: {enable: false}\nfairSharing: {enable: false}", OLD_HEADER).warnings == ()
    content = """
waitForPodsReady: {timeout: 1m}
integrations: {frameworks: [pod], podOptions: {namespaceSelector: {matchLabels: {a: b}}}}
queueVisibility: {updateIntervalSeconds: 5, clusterQueues: {maxCount: 10}}
webhook: {certDir: /certs}
"""
    config = load(content, OLD_HEADER)
    keys = ["waitForPodsReady.timeout", "integrations.podOptions", "queueVisibility", "webhook.certDir"]
    assert warned_of(config) == keys
    assert config.warnings[0].endswith("has no effect unless waitForPodsReady.enable is true.")


def test_each_version_has_its_own_keys(problem):
    assert problem("fairSharing: {enable: true}").startswith("fairSharing.enable: unknown field")
    assert problem("visibilityServer: {}", OLD_HEADER).startswith("visibilityServer: unknown field")
    assert problem("queueVisibility: {clusterQueues: 3}", OLD_HEADER).startswith("queueVisibility.clusterQueues: must")
    assert "must be more than 0" in problem("waitForPodsReady: {enable: true, timeout: 0s}", OLD_HEADER)


def mappings(*entries):
    return {"resources": {"deviceClassMappings": [{"name": n, "deviceClassNames": c, **m} for n, c, m in entries]}}


def counted(name="memory", driver="gpu.example.com", expression="true", by="counter"):
    return {"sources": [{by: {"name": name, "driver": driver, "deviceSelector": {"cel": {"expression": expression}}}}]}


def wrapping(**settings):
    return {"roadstead": {"appWrapper": settings}}


MAPPINGS = "resources.deviceClassMappings"
WRONG_IN_BOTH = {
    "roadstead.appWrapper.extraKinds[0].apiVersion: no kind of rbac.authorization.k8s.io can be wrapped": wrapping(
        extraKinds=[{"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "resource": "roles"}]
    ),
    "roadstead.appWrapper.extraKinds[0].resource: must be a plural": wrapping(
        extraKinds=[{"apiVersion": "v1", "kind": "Eviction", "resource": "pods/eviction"}]
    ),
    "roadstead.appWrapper.faultTolerance.resetPause: is 25h, above the gracePeriodCeiling": wrapping(
        faultTolerance={"resetPause": "25h"}
    ),
    "fairSharing.preemptionStrategies: must list": {"fairSharing": {"preemptionStrategies": [INITIAL, FINAL]}},
    "admissionFairSharing.usageHalfLifeTime: cannot be neg": {"admissionFairSharing": {"usageHalfLifeTime": "-1s"}},
    "admissionFairSharing.resourceWeights[cpu]: must be": {"admissionFairSharing": {"resourceWeights": {"cpu": -1}}},
    "waitForPodsReady.recoveryTimeout: cannot be negative": {"waitForPodsReady": {"recoveryTimeout": "-1m"}},
    "waitForPodsReady.requeuingStrategy.backoffLimitCount: must be": {
        "waitForPodsReady": {"requeuingStrategy": {"backoffLimitCount": -1}}
    },
    "objectRetentionPolicies.workloads.afterFinished: cannot be negative": {
        "objectRetentionPolicies": {"workloads": {"afterFinished": "-1h"}}
    },
    "resources.transformations[1].input: 'a' is already": {"resources": {"transformations": [{"input": "a"}] * 2}},
    "internalCertManagement.webhookServiceName: 'a.b'": {"internalCertManagement": {"webhookServiceName": "a.b"}},
    f"{MAPPINGS}: may have at most 16": mappings(*((f"r{n}", [f"c{n}"], {}) for n in range(17))),
    f"{MAPPINGS}[0].name: 'a b' is not": mappings(("a b", ["c"], {})),
    f"{MAPPINGS}[1].name: 'a' is already": mappings(("a", ["c"], {}), ("a", ["d"], {})),
    f"{MAPPINGS}[0].deviceClassNames: must have 1 to 8": mappings(("a", [], {})),
    f"{MAPPINGS}[0].deviceClassNames[1]: 'c' is already at": mappings(("a", ["c", "c"], {})),
    f"{MAPPINGS}[1].deviceClassNames[0]: 'c' is already charged": mappings(("a", ["c"], {}), ("b", ["c"], {})),
}
WRONG_IN_V1BETA2 = {
    "fairSharing.preemptionStrategies: must list": {"fairSharing": {"preemptionStrategies": []}},
    "resources.quotaCheckStrategy: IgnoreUndeclared cannot": {
        "resources": {"quotaCheckStrategy": "IgnoreUndeclared", "excludeResourcePrefixes": ["a"]}
    },
    f"{MAPPINGS}[1].deviceClassNames[0]: 'c'": mappings(("a", ["c"], counted()), ("b", ["c"], counted())),
    f"{MAPPINGS}[0].sources[0].counter: is required": mappings(("a", ["c"], {"sources": [{}]})),
    f"{MAPPINGS}[0].sources[0].capacity: is an alpha": mappings(("a", ["c"], counted(by="capacity"))),
    f"{MAPPINGS}[0].sources[0].counter.name": mappings(("a", ["c"], counted(name="Memory"))),
    f"{MAPPINGS}[0].sources[0].counter.driver": mappings(("a", ["c"], counted(driver=""))),
    f"{MAPPINGS}[0].sources[0].counter.deviceSelector": mappings(("a", ["c"], counted(expression=""))),
}


@pytest.mark.parametrize(("complaint", "body"), [*WRONG_IN_BOTH.items(), *WRONG_IN_V1BETA2.items()])
def test_values_that_kueue_refuses_are_refused(problem, complaint, body):
    assert problem(yaml.safe_dump(body)).startswith(complaint)


@pytest.mark.parametrize(("complaint", "body"), WRONG_IN_BOTH.items())
def test_v1beta1_values_are_held_to_the_same_rules(problem, complaint, body):
    enabled = {name: body[name] | {"enable": True} for name in ("fairSharing", "waitForPodsReady") if name in body}
    assert problem(yaml.safe_dump(body | enabled), OLD_HEADER).startswith(complaint)


def test_values_that_kueue_takes_are_taken(load):
    both = mappings(("a", ["c"], counted("memory")), ("b", ["c"], counted("cores")))
    settings = load(yaml.safe_dump(both | {"admissionFairSharing": {"usageSamplingInterval": "0s"}})).settings
    assert settings.admission_fair_sharing.usage_sampling_interval == "5m"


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
    assert problem("", HEADER.replace("v1beta2", "v1")).startswith("apiVersion is 'config.kueue.x-k8s.io/v1'")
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
    assert "nested more than" in problem("tls: " + "[" * 600 + "]" * 600)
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


def files(api_version, schema):
    bodies = anything_shaped_like(schema).filter(lambda body: isinstance(body, dict))
    return bodies.map(lambda body: {"apiVersion": api_version, "kind": "Configuration", **body})


@settings(max_examples=500, suppress_health_check=list(HealthCheck))
@given(
    files(API_VERSION, schema_of(Configuration))
    | files(v1beta1.API_VERSION, v1beta1.CONFIGURATION.schema(Configuration))
)
def test_any_file_is_read_or_refused_but_never_crashes(load, document):
    text = json.dumps(document).replace("Infinity", ".inf")
    try:
        assert isinstance(load(text, "").settings, Configuration)
    except ConfigError as error:
        assert b"\n" not in str(error).encode()


def test_the_docs_list_the_honoured_keys_and_their_example_loads(load):
    text = DOCS.read_text()
    table = text.partition("## Honoured keys")[2].partition("\n## ")[0]
    assert set(re.findall(r"^\| `([\w.]+)`", table, re.MULTILINE)) == HONOURED
    assert load(re.search(r"```yaml\n(.*?)```", text, re.DOTALL)[1], "").warnings == ()
