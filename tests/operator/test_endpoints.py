import pytest

from roadstead.api.kueue.configuration import Configuration
from roadstead.api.model import from_json
from roadstead.operator.config import ConfigError, load_config
from roadstead.operator.endpoints import Endpoints


@pytest.mark.parametrize(
    ("spelt", "in_a_pod", "local"),
    [
        ("", ("", 8443), ("127.0.0.1", 0)),
        (":9000", ("", 9000), ("127.0.0.1", 9000)),
        ("0.0.0.0:9000", ("0.0.0.0", 9000), ("0.0.0.0", 9000)),
        ("[::1]:0", ("::1", 0), ("::1", 0)),
        ("0", None, None),
    ],
)
def test_what_an_address_leaves_open_depends_on_local(spelt, in_a_pod, local):
    settings = from_json({"metrics": {"bindAddress": spelt}}, Configuration)
    assert (Endpoints(settings, local=False).metrics, Endpoints(settings, local=True).metrics) == (in_a_pod, local)


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ("metrics: {bindAddress: '8443'}", "metrics.bindAddress: '8443' is not an address; write it as host:port"),
        ("metrics: {bindAddress: ':70000'}", "metrics.bindAddress: ':70000' is not an address"),
        ("health: {healthProbeBindAddress: 'http://a:1'}", "health.healthProbeBindAddress: 'http://a:1' is not"),
        ("health: {readinessEndpointName: healthz}", "health.readinessEndpointName: must differ from"),
        ("visibilityServer: {bindAddress: ':8082'}", "visibilityServer.bindAddress: ':8082' is not an IP address"),
        (
            "metrics: {localQueueMetrics: {localQueueSelector: {matchExpressions: [{key: a, operator: Is}]}}}",
            "metrics.localQueueMetrics.localQueueSelector.matchExpressions",
        ),
    ],
)
def test_a_wrong_value_is_named(tmp_path, content, problem):
    (path := tmp_path / "config.yaml").write_text(
        f"apiVersion: config.kueue.x-k8s.io/v1beta2\nkind: Configuration\n{content}"
    )
    with pytest.raises(ConfigError) as refusal:
        load_config(path)
    assert problem in str(refusal.value)
