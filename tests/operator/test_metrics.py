import math
import socket
from urllib.parse import urlsplit

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.api import Api
from tests.support.callers import fetch, token_for
from tests.support.operator import Operator
from tests.support.proxy import Proxy
from tests.support.team import K, Team, holds, set_condition, template
from tests.support.waiting import eventually

SETTINGS = {
    "metrics": {
        "enableClusterQueueResources": True,
        "localQueueMetrics": {
            "enable": True,
            "localQueueSelector": {"matchExpressions": [{"key": "quiet", "operator": "DoesNotExist"}]},
        },
    },
    "fairSharing": {"preemptionStrategies": ["LessThanOrEqualToFinalShare"]},
    "admissionFairSharing": {"usageHalfLifeTime": "5m"},
}


class Scrape:
    def __init__(self, operator, token):
        answer = fetch(operator.url("metrics"), token=token)
        assert answer.status == 200, answer
        self.text = answer.text
        self.samples = [each for family in text_string_to_metric_families(answer.text) for each in family.samples]
        series = [(each.name, *sorted(each.labels.items())) for each in self.samples]
        assert len(series) == len(set(series))

    def matching(self, metric, /, **labels):
        return [s for s in self.samples if s.name == f"kueue_{metric}" and labels.items() <= s.labels.items()]

    def __call__(self, metric, /, **labels):
        """The value of the series with exactly these labels, and the role. None if there is none."""
        labels["replica_role"] = "standalone"
        return next((each.value for each in self.matching(metric) if each.labels == labels), None)


@pytest.fixture(scope="module")
def plane(control_plane):
    with control_plane(disable_admission=["ServiceAccount"]) as started:
        yield started


@pytest.fixture(scope="module")
def api(plane):
    return Api(plane.kubeconfig)


@pytest.fixture(scope="module")
def token(api):
    return token_for(Team(api), {"nonResourceURLs": ["/metrics"]})


@pytest.fixture
def team(api):
    return Team(api)


class TestWithEverythingOn:
    @pytest.fixture(scope="class")
    @classmethod
    def operator(cls, plane):
        with Operator(plane.kubeconfig, SETTINGS) as started:
            yield started

    @pytest.fixture
    def scrape(self, operator, token):
        """A scrape begun after the metric had the value. The operator works on during one, so it is no snapshot."""

        def until(metric, value, /, **labels):
            def check():
                found = Scrape(operator, token)
                assert found(metric, **labels) == value, found.matching(metric)
                return found

            eventually(check, interval=0.2)
            return eventually(check, interval=0.2)

        return until

    def test_only_those_who_may_get_the_path_are_answered(self, operator, team, token):
        url = operator.url("metrics")
        callers = None, "wrong", token_for(team), token
        assert [fetch(url, token=each).status for each in callers] == [401, 401, 403, 200]
        assert fetch(url, {"X-Remote-User": "admin", "X-Remote-Group": "system:masters"}).status == 401
        assert "process_resident_memory_bytes" in (found := Scrape(operator, token)).text
        assert found.matching("build_info")[0].labels["git_version"].startswith("v")

    def test_what_is_not_http_leaves_no_traceback(self, operator):
        address = urlsplit(operator.url("health probes"))
        with socket.create_connection((address.hostname, address.port)) as connection:
            connection.sendall(b"GET / HTTP/1.1\r\nno colon\r\n\r\n")
            assert b" 400 " in connection.recv(100)

    def test_gauges_tell_how_queues_and_cohorts_stand(self, team, scrape):
        root, lab, main = team.named("root"), team.named("lab"), team.named("main")
        team.create_global("Cohort", "lab", spec={"parentName": root})
        team.queue(cpu=2, cohortName=lab)
        team.queue("lender", cpu=2, cohortName=lab, stopPolicy="Hold")
        team.admitted(team.workload("running", "2500m"))
        team.waits(team.workload("large", 3, count=2))
        team.waits(team.workload("held", queue="lender"))
        found = scrape("pending_workloads", 1, cluster_queue=main, status="inadmissible")

        queue, local = {"cluster_queue": main}, {"name": "main", "namespace": team.namespace}
        pool = {"flavor": team.named("plain"), "resource": "cpu"}
        expected = [
            ("pending_workloads", queue | {"status": "active"}, 0),
            ("reserving_active_workloads", queue, 1),
            ("admitted_active_workloads", queue, 1),
            ("cluster_queue_status", queue | {"status": "active"}, 1),
            ("cluster_queue_status", queue | {"status": "terminating"}, 0),
            ("cluster_queue_status", {"cluster_queue": team.named("lender"), "status": "pending"}, 1),
            ("pending_workloads", {"cluster_queue": team.named("lender"), "status": "inadmissible"}, 1),
            ("cluster_queue_info", queue | {"parent_cohort": lab, "root_cohort": root}, 1),
            ("cluster_queue_nominal_quota", queue | pool | {"cohort": lab}, 2),
            ("cluster_queue_borrowing_limit", queue | pool | {"cohort": lab}, math.inf),
            ("cluster_queue_resource_usage", queue | pool | {"cohort": lab}, 2.5),
            ("cluster_queue_resource_pending", queue | {"resource": "cpu"}, 6),
            ("cluster_queue_weighted_share", queue | {"cohort": lab}, 125),
            ("local_queue_pending_workloads", local | {"status": "inadmissible"}, 1),
            ("local_queue_status", local | {"active": "True"}, 1),
            ("local_queue_resource_reservation", local | pool, 2.5),
            ("local_queue_admission_fair_sharing_usage", local | queue, 1.25),
            ("cohort_info", {"cohort": lab, "parent_cohort": root, "root_cohort": root}, 1),
            ("cohort_info", {"cohort": root, "parent_cohort": "", "root_cohort": root}, 1),
            ("cohort_weighted_share", {"cohort": lab}, 0),
            ("cohort_subtree_quota", pool | {"cohort": root}, 4),
            ("cohort_subtree_resource_reservations", pool | {"cohort": root}, 2.5),
            ("cohort_subtree_admitted_active_workloads", {"cohort": root}, 1),
            ("cohort_subtree_admitted_workloads_total", {"cohort": root, "priority_class": ""}, 1),
        ]
        assert [(name, labels, found(name, **labels)) for name, labels, _ in expected] == expected

    def test_a_strict_queues_blocked_workloads_are_active(self, team, scrape):
        team.queue(cpu=1, queueingStrategy="StrictFIFO")
        team.waits(team.workload("large", 2))
        team.workload("behind", 2)
        scrape("pending_workloads", 2, cluster_queue=team.named("main"), status="active")

    def test_a_jobs_life_is_counted_timed_and_logged(self, operator, team, scrape):
        main, low = team.named("main"), team.priority_class("low", 1)
        team.queue(cpu=1, preemption={"withinClusterQueue": "LowerPriority"})
        job = team.job("victim", priority=low)
        workload = team.workload_of(job)
        for turn in ("first", "second"):
            team.report(team.started(job), active=1, ready=1)
            team.until(workload, lambda latest: holds(latest, "PodsReady"))
            urgent = team.workload(turn, priority=9)
            team.report(team.suspended(job), active=0, ready=0)
            team.finish(team.admitted(urgent))
        team.complete(team.started(job))

        queue, local = {"cluster_queue": main}, {"name": "main", "namespace": team.namespace}
        classed, why = {"priority_class": low}, {"reason": "Preempted", "underlying_cause": ""}
        found = scrape("finished_workloads_total", 1, **queue, **classed)
        twins = [
            ("quota_reserved_workloads_total", classed, 3),
            ("admitted_workloads_total", classed, 3),
            ("admitted_workloads_total", {"priority_class": ""}, 2),
            ("evicted_workloads_total", classed | why, 2),
            ("finished_workloads", {}, 3),
            ("quota_reserved_wait_time_seconds_count", classed, 3),
            ("admission_wait_time_seconds_count", classed, 3),
            ("admission_checks_wait_time_seconds_count", classed, None),
        ]
        expected = [
            *((name, queue | labels, value) for name, labels, value in twins),
            *((f"local_queue_{name}", local | labels, value) for name, labels, value in twins),
            ("evicted_workloads_once_total", queue | classed | why, 1),
            ("preempted_workloads_total", {"preempting_cluster_queue": main, "reason": "InClusterQueue"}, 2),
            ("pods_ready_to_evicted_time_seconds_count", queue | why, 2),
            ("workload_eviction_latency_seconds_count", queue | {"reason": "Preempted"}, 2),
        ]
        assert [(name, labels, found(name, **labels)) for name, labels, _ in expected] == expected
        assert found("ready_wait_time_seconds_count", **queue, **classed) >= 2
        assert found("workload_creation_latency_seconds_count", job_kind="Job") >= 1
        assert found("admission_attempts_total", result="success") >= 5
        for name, subject, top in (("", queue, 40960), ("local_queue_", local, 10240)):
            buckets = found.matching(f"{name}admission_wait_time_seconds_bucket", **subject, **classed)
            bounds = [float(each.labels["le"]) for each in buckets]
            assert (bounds[:3], bounds[-2:]) == ([1, 2.5, 5], [top, math.inf])

        def lines():
            own = [
                e for e in operator.entries() if e.get("object") == f"{team.namespace}/{workload['metadata']['name']}"
            ]
            return own if len(own) == 6 else None

        admitted, evicted, *_, finished = eventually(lines)
        assert (admitted["message"], admitted["queue"], admitted["job"]) == ("Workload admitted", main, "Job/victim")
        assert (evicted["reason"], evicted["preemptor"]) == ("Preempted", f"{team.namespace}/first")
        assert (finished["message"], finished["reason"]) == ("Workload finished", "Succeeded")

    def test_checks_come_between_quota_and_admission(self, api, team, scrape):
        check = team.create_global("AdmissionCheck", "check", spec={"controllerName": "example.com/check"})
        api.edit_status(check, lambda status: set_condition(status, "Active", True, "Active"))
        team.queue(admissionChecksStrategy={"admissionChecks": [{"name": team.named("check")}]})
        workload = team.workload("a")
        labels = {"cluster_queue": team.named("main"), "priority_class": ""}
        assert scrape("quota_reserved_workloads_total", 1, **labels)("admitted_workloads_total", **labels) is None

        api.edit_status(workload, lambda status: status["admissionChecks"][0].update(state="Ready"))
        found = scrape("admitted_workloads_total", 1, **labels)
        assert found("admission_checks_wait_time_seconds_count", **labels) == 1
        assert found("quota_reserved_workloads_total", **labels) == 1

    def test_an_elastic_jobs_gates_and_slices_are_counted(self, api, team, scrape):
        team.queue()
        job = team.started(team.job("grows", annotations={f"{K}elastic-job": "true"}, parallelism=1))
        blueprint = job["spec"]["template"]
        meta = blueprint["metadata"]
        team.create("Pod", "a", labels=meta["labels"], annotations=meta["annotations"], spec=blueprint["spec"])
        queue = {"cluster_queue": team.named("main")}
        scrape("pod_scheduling_gate_removal_seconds_count", 1, **queue, name=f"{K}elastic-job", is_group="false")
        api.patch(job, {"spec": {"parallelism": 2}})
        scrape("replaced_workload_slices_total", 1, **queue)

    def test_a_plain_pods_gate_is_timed(self, team, scrape):
        team.queue()
        team.create("Pod", "a", labels={f"{K}queue-name": "main"}, spec=template()["spec"])
        labels = {"cluster_queue": team.named("main"), "name": f"{K}admission", "is_group": "false"}
        found = scrape("pod_scheduling_gate_removal_seconds_count", 1, **labels)
        assert len(found.matching("pod_scheduling_gate_removal_seconds_count", cluster_queue=team.named("main"))) == 1

    def test_series_go_with_their_queues(self, api, operator, team, token, scrape):
        queue = team.queue(cohortName=team.named("lab"))
        api.delete(team.admitted(team.workload("a")))
        local = {"name": "main", "namespace": team.namespace, "priority_class": ""}
        scrape("local_queue_admitted_workloads_total", 1, **local)

        api.patch(team.local_queue(), {"metadata": {"labels": {"quiet": "yes"}}})
        eventually(lambda: f'namespace="{team.namespace}"' not in Scrape(operator, token).text)
        api.delete(queue)
        eventually(lambda: team.namespace not in Scrape(operator, token).text)


def test_by_default_nothing_is_counted_again_after_a_relist_or_a_restart(plane, team, token):
    queue = {"cluster_queue": team.named("main")}
    with Proxy(plane) as proxy, Operator(proxy.kubeconfig) as operator:

        def totals():
            found = Scrape(operator, token)
            return [found(f"{step}_workloads_total", **queue, priority_class="") for step in ("admitted", "finished")]

        team.queue()
        first, second = (team.admitted(team.workload(name)) for name in "ab")
        team.finish(first)
        eventually(lambda: totals() == [2, 1])
        with proxy.answer(410, "WATCH", "/workloads"):
            proxy.cut_watches()
            team.finish(second)
            team.admitted(team.workload("c"))
            eventually(lambda: totals() == [3, 2])

        operator.kill()
        operator.start()
        assert totals() == [None, None]
        found = Scrape(operator, token)
        assert (found("admitted_active_workloads", **queue), found("finished_workloads", **queue)) == (1, 2)
        assert found.matching("local_queue_status") and not found.matching("cluster_queue_nominal_quota")
        assert operator.entries("Workload admitted") == []


def test_what_is_unsent_is_reported_until_it_has_arrived(plane, team, token):
    with Proxy(plane) as proxy, Operator(proxy.kubeconfig) as operator:

        def events(metric):
            samples = Scrape(operator, token).samples
            return next(s.value for s in samples if (s.name, s.labels) == (f"roadstead_{metric}", {"kind": "event"}))

        team.queue(cpu=10)
        with proxy.hold("POST", "/events"):
            workloads = [team.admitted(team.workload(name)) for name in "abcde"]
            eventually(lambda: events("waiting_writes") > 0)
        for each in workloads:
            team.told(each, "Admitted")
        eventually(lambda: events("waiting_writes") == events("dropped_total") == 0)


def test_local_queues_can_be_left_out(plane, team, token):
    with Operator(plane.kubeconfig, {"metrics": {"localQueueMetrics": {"enable": False}}}) as operator:
        team.queue()
        team.admitted(team.workload("a"))
        eventually(lambda: Scrape(operator, token).matching("admitted_workloads_total"))
        assert "kueue_local_queue" not in Scrape(operator, token).text
