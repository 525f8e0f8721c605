"""Usage and budgets, through restarts and deletions."""

import csv
import json
from datetime import datetime

from tests.cli.commands import Roadstead
from tests.support.api import Api
from tests.support.team import Team, condition
from tests.support.waiting import eventually

BUDGET = "roadstead.dev/budget"


def test_usage_is_counted_once_and_a_spent_budget_stays_spent(plane, operator, tmp_path):
    team, roadstead = Team(Api(plane.kubeconfig)), Roadstead(tmp_path)
    queue = team.queue(cpu=10_000)

    def time_of(workload, type):
        return datetime.fromisoformat(condition(workload, type)["lastTransitionTime"]).timestamp()

    def core_seconds():
        days = (day for record in team.api.list("UsageRecord") for day in record["spec"]["days"].values())
        return sum(int(day[team.namespace]["cpu"]) for day in days) // 1000

    def used(*workloads):
        return sum(3600 * (time_of(each, "Finished") - time_of(each, "QuotaReserved")) for each in workloads)

    def ran_a_second(workload):
        eventually(lambda: datetime.now().astimezone().timestamp() > time_of(workload, "QuotaReserved") + 1)
        return team.finish(workload)

    gone, kept = (team.admitted(team.workload(name, 3600)) for name in ("gone", "kept"))
    team.api.delete(gone := ran_a_second(gone))
    eventually(lambda: core_seconds() > used(gone))  # With a part of the one that runs on.
    team.api.patch(queue, {"metadata": {"annotations": {BUDGET: "cpu=2"}}})
    late = team.waits(team.workload("late", annotations={"roadstead.dev/after-any": "workload/kept"}), "to end")
    operator.kill()
    kept = team.finish(kept)
    operator.start()
    eventually(lambda: core_seconds() == used(gone, kept))

    team.waits(late, "has spent its budget of cpu for this month")
    hours = used(gone, kept) / 3600
    report = "usage", "--kubeconfig", plane.kubeconfig
    _, row = csv.reader(roadstead(*report, "-o", "csv").splitlines())
    assert row == [team.named("main"), team.namespace, "cpu", f"{hours:.6f}", "core-hours"]
    assert f"{hours:.2f} of 2 core-hours a month" in roadstead(*report)
    assert json.loads(roadstead(*report, "-n", "other", "-o", "json"))["usage"] == []
    team.api.patch(queue, {"metadata": {"annotations": {BUDGET: "cpu=1000"}}})
    team.admitted(late)
