"""The benchmarks at a tiny size, so that they stay able to run. No time is judged here."""

import pytest

from bench import core, meter, report, subjects
from bench.loads.churn import Churn, Sort
from bench.loads.dashboard import Dashboard
from bench.loads.drain import Drain
from bench.loads.explain import Explain
from bench.loads.idle import Idle
from bench.loads.jobs import Burst, Latency

CHURN = Churn(1, (Sort("small", 2, 0.01, 0.05, 15, 0), Sort("large", 1, 0.03, 0.05, 20, 1)))


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(meter, "QUIET_SECONDS", 0.2)


@pytest.mark.usefixtures("programs")
@pytest.mark.parametrize(
    ("subject", "form"), [(subjects.roadstead, "run"), pytest.param(subjects.bare, "limit", marks=pytest.mark.thorough)]
)
async def test_each_load_comes_to_its_end_and_counts_its_writes(subject, form):
    async with subject() as site:
        await site.open()
        for load, least in ((Drain(5), 1), (Burst(5), 4), (Latency(stuck=2, count=3), 4), (CHURN, 3)):
            result = await getattr(load, form)(site)
            assert sum(result.settled.writes.values()) >= least * result.workloads > 0
            assert "writes each" in report.describe("load", form, result)
        if form == "run":
            assert "operator, % of a core" in (await Idle(3, 0.1).run(site)).details
            assert "slowest answer, s" in (await Explain(3).run(site)).details
            assert "slowest page, s" in (await Dashboard(3, rounds=1).run(site)).details


def test_the_core_loads_admit_all_that_fits():
    assert core.admissions_a_second(4, 60, queues_a_cohort=2, fitting=0.1) > 0
    assert core.placement_seconds(40, 8, node_changes=True) > 0
