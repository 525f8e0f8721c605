"""The dashboard, the alerts and the ServiceMonitor, held against the real exporter and promtool, with no cluster."""

import asyncio
import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from roadstead.api.kueue.configuration import Configuration
from roadstead.api.model import from_json
from roadstead.installation.manifests import manifests
from roadstead.installation.plan import make_plan
from roadstead.kube.cache import Cache
from roadstead.kube.writer import Writer
from roadstead.operator.metrics.backlog import Backlog
from roadstead.operator.metrics.exporter import Exporter
from roadstead.operator.metrics.gauges import Gauges
from roadstead.operator.metrics.recorder import Recorder
from roadstead.queueing.admitter import Admitter
from roadstead.queueing.catalog import Catalog
from roadstead.queueing.milestones import Milestones
from roadstead.queueing.tally import Tally
from tests.support.cluster import run_to_completion
from tests.support.team import set_condition, stamp, template
from tests.support.tools import DEPLOY, documents, find_promtool

FOLDER = DEPLOY / "monitoring"
CASES = Path(__file__).with_name("monitoring_alerts.yaml")
PAGE = (DEPLOY.parent / "docs/monitoring.md").read_text()
DASHBOARD = json.loads((FOLDER / "dashboard.json").read_text())
PANELS = {each["title"]: each for each in DASHBOARD["panels"] if each["type"] != "row"}
TARGETS = [target for panel in PANELS.values() for target in panel["targets"]]
ALERTS = [rule for group in yaml.safe_load((FOLDER / "alerts.yaml").read_text())["groups"] for rule in group["rules"]]

GPU = "nvidia.com/gpu"
TARGET = {"job": "roadstead", "instance": "a"}
VARIABLES = {"cluster_queue": ".*", "accelerator": GPU, "__interval": "1m", "__rate_interval": "4m"}


def filled(query):
    """As Grafana sends it."""
    return re.sub(r"\$([a-z_]+)", lambda found: VARIABLES[found[1]], query)


def variable_queries():
    """`label_values` is Grafana's own, and asks for as much as these do."""
    queries = [each["query"] for each in DASHBOARD["templating"]["list"] if each["type"] == "query"]
    return [re.fullmatch(r"label_values\((.+), (\w+)\)", each).expand(r"group by (\2) (\1)") for each in queries]


async def exposition():
    """What a leader reports after an admission and a preemption, while one Workload waits for a check."""
    settings = from_json({"metrics": {"enableClusterQueueResources": True}}, Configuration)
    cache = Cache(client=None)
    writer, catalog = Writer(None, cache), Catalog(cache)
    admitter = Admitter(catalog, writer, settings)
    gauges = Gauges(catalog, admitter, Tally(catalog, lambda _: None), settings.metrics)
    recorder = Recorder(cache, catalog, admitter, Milestones(catalog, admitter), settings.metrics.local_queue_metrics)
    exporter = Exporter(None, gauges, recorder.series, Backlog(writer))
    exporter.role, catalog.workloads.live = "leader", True

    def put(informer, name, **fields):
        namespace = "team" if informer.resource.namespaced else ""
        metadata = {"name": name, "namespace": namespace, "uid": name, "creationTimestamp": stamp()}
        stored = from_json({"metadata": metadata, **fields}, informer.resource.model)
        informer.put(stored.key, stored)

    def workload(name, priority, *conditions, **status):
        if conditions:
            assignment = {"name": "main", "flavors": dict.fromkeys(each_asks, "h100"), "resourceUsage": each_asks}
            status["admission"] = {"clusterQueue": "q", "podSetAssignments": [assignment]}
        for each in conditions:
            set_condition(status, each, True, each)
        pod_sets = [{"template": template(resources={"requests": each_asks})}]
        spec = {"queueName": "main", "priority": priority, "podSets": pod_sets}
        put(catalog.workloads, name, spec=spec, status=status)

    each_asks = dict.fromkeys(("cpu", "memory", GPU), "1")
    flavor = {"name": "h100", "resources": [{"name": each, "nominalQuota": "2"} for each in each_asks]}
    queue = {"cohortName": "lab", "namespaceSelector": {}, "preemption": {"withinClusterQueue": "LowerPriority"}}
    queue["resourceGroups"] = [{"coveredResources": list(each_asks), "flavors": [flavor]}]
    put(catalog.namespaces, "team")
    put(catalog.flavors, "h100")
    put(catalog.cluster_queues, "q", spec=queue)
    put(catalog.local_queues, "main", spec={"clusterQueue": "q"})
    workload("checked", 9, "QuotaReserved")
    workload("victim", 0, "QuotaReserved", "Admitted")
    workload("preemptor", 5)

    deciding = asyncio.create_task(admitter.run())
    async with asyncio.timeout(10):
        while not admitter.preemptions:
            await asyncio.sleep(0.001)
    deciding.cancel()
    evictions = [{"reason": "Preempted", "underlyingCause": "", "count": 1}]
    workload("victim", 0, "QuotaReserved", "Admitted", "Evicted", schedulingStats={"evictions": evictions})
    return b"".join(exporter._parts()).decode()


@pytest.fixture(scope="module")
def scrape():
    """Each series that Prometheus would store: its name, its labels, its value, and whether that only grows."""
    return [("up", TARGET, 1, False)] + [
        (sample.name, TARGET | sample.labels, sample.value, family.type != "gauge")
        for family in text_string_to_metric_families(run_to_completion(exposition()))
        for sample in family.samples
    ]


@pytest.fixture(scope="module")
def promtool():
    program = find_promtool()

    def run(*arguments):
        result = subprocess.run([program, *arguments], capture_output=True, text=True, timeout=100)
        assert result.returncode == 0, result.stdout + result.stderr

    return run


@pytest.fixture
def evaluate(promtool, tmp_path):
    """Given a value a minute for each series, check that each query at its minute has one result, with no labels."""

    def check(series, expected):
        case = {
            "interval": "1m",
            "input_series": [{"series": name, "values": values} for name, values in series.items()],
            "promql_expr_test": [
                {"expr": query, "eval_time": f"{minute}m", "exp_samples": [{"labels": "{}", "value": value}]}
                for query, minute, value in expected
            ],
        }
        (path := tmp_path / "case.yaml").write_text(yaml.safe_dump({"tests": [case]}))
        promtool("test", "rules", path)

    return check


def selector(name, labels):
    return name + "{" + ", ".join(f'{label}="{value}"' for label, value in labels.items()) + "}"


def test_queries_name_only_what_the_operator_exports(scrape):
    exported = defaultdict(lambda: defaultdict(set))
    for name, labels, *_ in scrape:
        for label, value in labels.items():
            exported[name][label].add(value)

    for query in (*(filled(each["expr"]) for each in TARGETS), *variable_queries(), *(each["expr"] for each in ALERTS)):
        selectors = re.findall(r"(\w+)\{(.*?)\}", query)
        assert selectors and not re.search(r"\b(up|(kueue|roadstead|process)_\w+)\b(?!\{)", query), query
        for name, matchers in selectors:
            assert name in exported and 'job="roadstead"' in matchers, query
            for label, operator, pattern in re.findall(r'(\w+)([=!~]+)"(.*?)"', matchers):
                assert label in exported[name], query
                for wanted in pattern.split("|") if operator in ("=", "=~") else ():
                    assert any(re.fullmatch(wanted, value) for value in exported[name][label]), (wanted, query)
        grouped = re.findall(r"\w+", " ".join(re.findall(r"\b(?:by|on) \((.*?)\)", query)))
        assert set(grouped) <= {label for name, _ in selectors for label in exported[name]}, query


def test_every_query_of_the_dashboard_gives_numbers_with_the_labels_of_its_legend(scrape, evaluate):
    series = {
        selector(name, labels): f"{value:f}+{value if grows else 0:f}x5"
        for name, labels, value, grows in scrape
        if value != float("inf")
    }
    queries = [f"({each}) >= 0" for each in variable_queries()]
    for target in TARGETS:
        legend = re.findall(r"\{\{(\w+)\}\}", target.get("legendFormat", ""))
        queries.append(f"({filled(target['expr'])}) >= 0" + "".join(f" unless on ({x}) vector(0)" for x in legend))
    evaluate(series, [(f"count({each}) > bool 0", 5, 1) for each in queries])


def test_the_dashboard_counts_a_first_value_and_a_restart_but_not_what_came_before_scraping(evaluate):
    def admitted(priority_class):
        labels = TARGET | {"cluster_queue": "q", "priority_class": priority_class}
        return selector("kueue_admitted_workloads_total", labels)

    series = {selector("up", TARGET): "_ 1 1 1 1 1", admitted("low"): "_ 900 902 902 4 4", admitted("high"): "_ _ _ 7"}
    query = f"sum({filled(PANELS['Admissions']['targets'][0]['expr'])}) or vector(0)"
    evaluate(series, [(query, minute, count) for minute, count in enumerate((0, 0, 2, 7, 4, 0))])


def test_panels_have_their_own_place_a_unit_and_the_chosen_data_source():
    cells = [
        (x, y)
        for at in (each["gridPos"] for each in DASHBOARD["panels"])
        for x in range(at["x"], at["x"] + at["w"])
        for y in range(at["y"], at["y"] + at["h"])
    ]
    assert len(cells) == len(set(cells)) and max(cells)[0] < 24
    assert len({each["id"] for each in DASHBOARD["panels"]}) == len(DASHBOARD["panels"])
    for panel in PANELS.values():
        assert panel["datasource"]["uid"] == "${datasource}" and panel["fieldConfig"]["defaults"]["unit"]


def test_alerts_fire_when_they_should_and_only_then(promtool):
    promtool("check", "rules", FOLDER / "alerts.yaml")
    promtool("test", "rules", CASES)


@pytest.mark.parametrize("rule", ALERTS, ids=lambda rule: rule["alert"])
def test_an_alert_is_tested_and_documented_and_its_text_names_only_labels_that_it_has(rule):
    fired = re.search(rf'\{{alertname="{rule["alert"]}".*?\}}', CASES.read_text())
    assert fired and f"| `{rule['alert']}` | {rule['labels']['severity']} |" in PAGE
    text = rule["annotations"]["summary"] + rule["annotations"]["description"]
    assert set(re.findall(r"\$labels\.(\w+)", text)) <= set(re.findall(r"(\w+)=", fired[0]))


def test_the_service_monitor_fits_an_installation():
    installed = {(each["kind"], each["metadata"]["name"]): each for each in manifests(make_plan())}
    recipe = {each["kind"]: each for each in documents((FOLDER / "service-monitor.yaml").read_text())}
    monitor = recipe["ServiceMonitor"]
    service = installed["Service", TARGET["job"]]  # A job is named after its Service.
    assert monitor["metadata"]["namespace"] == service["metadata"]["namespace"]
    assert monitor["spec"]["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert monitor["spec"]["endpoints"][0]["port"] in [each["name"] for each in service["spec"]["ports"]]
    role = installed["ClusterRole", recipe["ClusterRoleBinding"]["roleRef"]["name"]]
    assert role["rules"] == [{"nonResourceURLs": ["/metrics"], "verbs": ["get"]}]
