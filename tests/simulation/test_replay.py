import json
import math
import random
from pathlib import Path

import pytest

from roadstead.simulation import (
    Job,
    SimulationError,
    Trace,
    generate_trace,
    html_report,
    one_queue,
    read_queues,
    read_trace,
    simulate,
)
from tests.cli.commands import Roadstead

TWO_TEAMS = """
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: mi300}
""" + "".join(
    f"""---
apiVersion: kueue.x-k8s.io/v1beta1
kind: ClusterQueue
metadata: {{name: {team}}}
spec:
  cohort: all
  preemption: {{reclaimWithinCohort: Any}}
  resourceGroups:
  - coveredResources: [amd.com/gpu]
    flavors: [{{name: mi300, resources: [{{name: amd.com/gpu, nominalQuota: 4}}]}}]
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {{name: main, namespace: {team}-ns}}
spec: {{clusterQueue: {team}}}
"""
    for team in ("red", "blue")
)


@pytest.fixture
def two_teams(tmp_path):
    (tmp_path / "queues.yaml").write_text(TWO_TEAMS)
    return read_queues(tmp_path / "queues.yaml")


def test_the_figures_of_a_trace_that_can_be_worked_out_on_paper(two_teams):
    jobs = [
        Job(name="borrower", submit=0, runtime=100, time_limit=120, queue="red", gpus=8, cpus=2),
        Job(name="owner", submit=40, runtime=10, queue="blue-ns/main", gpus=4),
        Job(name="<b>huge", submit=41, runtime=1, queue="BLUE-NS", gpus=9),
    ]
    outcome = simulate(two_teams, Trace(jobs))
    assert [(run.job.name, run.start, run.end, run.ending) for run in outcome.runs] == [
        ("borrower", 0, 40, "preempted"),
        ("owner", 40, 50, "finished"),
        ("borrower", 50, 130, "timed out"),
    ]
    assert (outcome.resource, outcome.capacity, outcome.preemptions, outcome.timeouts) == ("amd.com/gpu", 8, 1, 1)
    assert (outcome.utilisation, outcome.lost) == (1000 / 1040, 320 / 1040)
    assert outcome.waits == (2, 5, 0, 10, 10) and outcome.waits_by_queue["red"].worst == 10
    assert outcome.fairness == pytest.approx(2.125**2 / (2 * (1 + 1.125**2)))
    assert outcome.notes == ["Where a queue has no quota for cpu, it is free."]
    page = html_report([outcome])
    assert "&lt;b&gt;huge: pod set main: insufficient quota" in page and "<b>" not in page
    assert page.count("<svg") == 3 and "<script" not in page and "http" not in page


@pytest.mark.parametrize(
    ("job", "message"),
    [
        ({"queue": "blu", "gpus": 1}, "there is no queue 'blu'; did you mean 'blue'"),
        ({"gpus": 1}, "there is no queue ''; use one of red, blue"),
        ({"queue": "main", "gpus": 1}, "leads to several queues"),
    ],
)
def test_a_job_without_a_queue_for_it_is_named(two_teams, job, message):
    with pytest.raises(SimulationError, match=f"Line 7 of the trace.*{message}"):
        simulate(two_teams, Trace([Job(name="a", submit=0, runtime=1, line=7, **job)]))


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ("backfil", "did you mean 'backfill'"),
        ("min-runtime=soon", "is not a duration"),
        ("strictfifo=1", "no value"),
        ("budget=gpu=1", "names gpu, which is not among"),
    ],
)
def test_a_wrong_policy_is_named(policy, message):
    with pytest.raises(SimulationError, match=message):
        one_queue(1).with_policy(policy)


def promised(now, running, size, capacity):
    """The earliest time at which `size` is free, if each of `running` takes its whole limit."""
    free = capacity - sum(run.size for run in running)
    for run in sorted(running, key=lambda run: run.start + run.job.limit):
        if free >= size:
            break
        now, free = run.start + run.job.limit, free + run.size
    return now


@pytest.mark.parametrize("seeds", [range(n, n + 20) for n in (0, 20, 40)], ids=str)
def test_backfill_never_delays_a_reservation(seeds):
    """A job's reservation is made when it becomes the oldest that waits. Under BestEffortFIFO, the same check fails."""
    late, passed = {"backfill": 0, "BestEffortFIFO": 0}, 0
    for seed in seeds:
        dice = random.Random(seed)
        jobs = [
            Job(
                name=str(number),
                submit=number * 7,
                runtime=(runtime := dice.randint(1, 100)),
                time_limit=dice.choice([runtime, runtime, 2 * runtime, runtime // 2 + 1, *[None] * (seed % 2)]),
                gpus=dice.choice([1, 1, 1, 2, 3, 8, 12, 16]),
            )
            for number in range(50)
        ]
        for policy in late:
            runs = sorted(simulate(one_queue(16).with_policy(policy), Trace(jobs)).runs, key=lambda run: run.job.submit)
            assert len(runs) == len(jobs)
            for number, run in enumerate(runs):
                head_at = max([run.job.submit, *(each.start for each in runs[:number])])
                earlier = [each for each in runs[:number] if each.end > head_at]
                earlier += (each for each in runs[number + 1 :] if each.start < head_at < each.end)
                late[policy] += run.start > promised(head_at, earlier, run.size, 16)
                passed += policy == "backfill" and run.start < head_at
    assert late["backfill"] == 0 and late["BestEffortFIFO"] > 0 and passed > 100


def test_backfill_is_busier_than_strict_order_and_kinder_to_large_jobs_than_best_effort():
    trace = generate_trace(2000, load=1.1)
    strict, best_effort, backfill = (
        simulate(one_queue(256).with_policy(each), trace) for each in ("StrictFIFO", "BestEffortFIFO", "backfill")
    )
    assert backfill.utilisation > strict.utilisation
    assert backfill.waits_by_size[64].worst < best_effort.waits_by_size[64].worst


def test_the_command_compares_policies_and_writes_a_report(tmp_path):
    roadstead, report = Roadstead(tmp_path), tmp_path / "report.html"
    options = "simulate", "--gpus=128", "--generate=300", "--policy=backfill,budget=nvidia.com/gpu=9000"
    assert roadstead(*options, f"--report={report}").splitlines()[0].split()[2] == "as-is"
    assert report.read_text().count("<polyline") == 6
    as_is, _ = json.loads(roadstead(*options, "-o", "json"))["outcomes"]
    assert as_is["waits"]["jobs"] == 300 and math.isclose(as_is["capacity"], 128)


def test_the_manuals_examples_run(tmp_path, capsys):
    manual = (Path(__file__).parents[2] / "docs/simulate.md").read_text()
    (tmp_path / "trace.csv").write_text(manual.split("```csv\n")[1].split("```")[0])
    assert read_trace(tmp_path / "trace.csv").jobs[0].memory == 512 * 2**30
    exec(manual.split("```python\n")[1].split("```")[0], {})
    assert 0 < float(capsys.readouterr().out.split()[0]) < 1


def test_what_cannot_be_replayed_as_it_is_written_is_told():
    uneven, cpu_only = Job(submit=5, runtime=1, gpus=3, pods=2), Job(submit=0, runtime=1, cpus=4)
    outcome = simulate(one_queue(8), Trace([uneven, cpu_only]))
    assert [run.size for run in outcome.runs] == [4]
    assert "rounded up" in outcome.notes[1] and "1 of the trace's jobs need nothing" in outcome.notes[2]
    with pytest.raises(SimulationError, match="--cpus-as"):
        simulate(one_queue(8), Trace([cpu_only]))
    assert simulate(one_queue(8), Trace([cpu_only]), cpus_as="nvidia.com/gpu").utilisation == 0.5
    with pytest.raises(SimulationError, match="runtime must be a number"):
        Job(submit=0, runtime="1h")


def test_a_budget_can_be_a_part_of_an_hour():
    jobs = [Job(submit=0, runtime=1800, gpus=1), Job(submit=1800, runtime=1, gpus=1)]
    queues = one_queue(1).with_policy("budget-period=day,budget=nvidia.com/gpu=0.5")
    assert simulate(queues, Trace(jobs)).runs[1].start == 86400
