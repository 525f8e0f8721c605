import gzip

import pytest

from roadstead.simulation import Job, SimulationError, read_trace

MARCH_13 = 1773394200  # 2026-03-13 09:30 UTC
JOBS = [
    Job(name="1", submit=MARCH_13, runtime=5400, time_limit=7200, queue="gpu", pods=2, gpus=16, cpus=8),
    Job(name="2", submit=MARCH_13 + 19 * 86400 + 5 * 3600, runtime=90000, queue="gpu", gpus=1, cpus=1),
]
HEAD = "name,submit,runtime,time_limit,queue,pods,gpus,cpus\n"
CLEAN = HEAD + "1,2026-03-13T09:30:00Z,5400,7200,gpu,2,16,8\n2,2026-04-01T14:30:00Z,90000,,gpu,1,1,1\n"
SACCT = """JobID|Submit|Elapsed|Timelimit|Partition|Priority|AllocTRES
1|2026-03-13T09:30:00|01:30:00|02:00:00|gpu|4021|billing=8,cpu=8,gres/gpu:a100=16,gres/gpu=16,node=2
1.batch|2026-03-13T09:30:00|01:30:00||||cpu=4,node=1
2|2026-04-01T14:30:00|1-01:00:00|UNLIMITED|gpu|17|cpu=1,gres/gpu=1,node=1
3|2026-04-01T14:30:00|00:00:00|10:00|gpu|17|
"""
RULED = """JobID                     Submit    Elapsed  Timelimit Partition                AllocTRES
------------ ------------------- ---------- ---------- --------- ------------------------
1            2026-03-13T09:30:00   01:30:00   02:00:00       gpu cpu=8,gres/gpu=16,node=2
2            2026-04-01T14:30:00 1-01:00:00                  gpu  cpu=1,gres/gpu=1,node=1
"""


def dated(first, second):
    return CLEAN.replace("2026-03-13T09:30:00Z", first).replace("2026-04-01T14:30:00Z", second)


@pytest.fixture
def read(tmp_path):
    def reading(content):
        (tmp_path / "trace").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_trace(tmp_path / "trace")

    return reading


SAVED = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "semicolons": "sep=;\r\n" + CLEAN.replace(",", ";").replace("5400", "5400,0").replace("\n", "\r\n"),
    "title and blanks": ("Aufträge, März\n,,,\n" + CLEAN.replace("\n", ",,\n\n,,,\n")).encode("cp1252"),
    "heads": CLEAN.replace(HEAD, '"Name", Submit Time,RUNTIME (s),Time Limit,Queue,Nodes,GPUs,CPUs\n'),
    "old Mac": CLEAN.replace("\n", "\r"),
    "lengths": CLEAN.replace("5400", "1:30:00").replace("7200", "2H").replace("90000", "25:00:00"),
    "American": dated("3/13/2026 9:30 AM", "4/1/26 2:30:00 pm"),
    "British": dated("13/03/2026 09:30", "01/04/2026 14:30"),
    "German": dated("13.03.2026 09:30:00", "01.04.2026 14:30:00"),
    "in words": dated('"Mar 13, 2026 9:30"', "1-Apr-2026 14:30"),
    "zones": dated("2026-03-13 10:30+01:00", "2026/04/01 14:30 UTC"),
    "gzipped": gzip.compress(CLEAN.encode(), mtime=0),
    "sacct": SACCT,
    "sacct in columns": RULED,
}


@pytest.mark.parametrize("way", SAVED)
def test_however_it_is_saved_it_is_the_same_trace(read, way):
    assert read(SAVED[way]).jobs == JOBS


def test_the_standard_workload_format(read):
    line = "{} 30 5 {} 16 -1 -1 16 600 -1 1 7 1 -1 2 -1 -1 -1\n"
    trace = read("; Version: 2.2\n" + line.format(1, 100) + line.format(2, -1))
    assert trace.jobs == [Job(name="1", submit=30, runtime=100, time_limit=600, queue="2", cpus=16)]
    assert trace.notes == ["1 of the trace's jobs never ran, and are left out."]


def test_a_column_that_is_not_used_is_named(read):
    assert read("submit,runtime,gpus,gups\n0,1,1,2\n").notes == ["These columns of the trace are not used: 'gups'."]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "No header with the columns submit and runtime"),
        (HEAD, "has no job that ran"),
        (b"PK\x03\x04", "is a workbook"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "Cannot read the trace"),
        (dated("3/4/2026 9:30", "5/4/2026 9:30"), "Line 2 .* the day or the month could be first"),
        (dated("46094.39", "46113.6"), "Line 2 .* count of days"),
        (dated("2026-03-13", "soon"), "Line 3 .* column submit: 'soon' is not a time"),
        (CLEAN.replace("5400", "1:30"), "Line 2 .* could be hours or minutes"),
        (CLEAN.replace("5400", '"5,400"'), "Line 2 .* thousands separator"),
        (CLEAN.replace(",", ";").replace("5400", "5.400"), "Line 2 .* thousands separator"),
        (CLEAN.replace("5400", "-1"), "Line 2 .* runtime must be a number from 0"),
        (CLEAN.replace("5400", "1e999"), "Line 2 .* runtime must be a number from 0"),
        (CLEAN.replace("5400", ""), "Line 2 .* has no runtime"),
        (CLEAN.replace("gpu,2,", "gpu,1.5,"), "Line 2 .* column pods: '1.5' is not a whole number"),
        (CLEAN.replace("16,8", "16,8,1"), "Line 2 .* has 9 cells"),
        (CLEAN.replace("16,8", '16,"8'), "Line 2 .* never closed"),
        (CLEAN.replace("cpus", "GPUs"), "Line 1 .* gpus twice"),
        (RULED.replace("node=2", "node=+"), "Line 3 .* --parsable2"),
    ],
    ids=lambda each: each if isinstance(each, str) and "\n" not in each else "",
)
def test_what_cannot_be_read_is_named_with_its_line(read, content, message):
    with pytest.raises(SimulationError, match=message):
        read(content)


@pytest.mark.parametrize(("text", "size"), [("1,5Gi", 1.5 * 2**30), ("2 GB", 2e9), ("512 MiB", 2**29), ("64", 64)])
def test_memory_as_people_write_it(read, text, size):
    assert read(f"submit;runtime;memory\n0;1;{text}\n").jobs[0].memory == size
