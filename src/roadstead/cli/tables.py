"""Summaries as text: aligned columns in which nothing is cut short, with colour only on a terminal."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import compress

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from roadstead.daily.jobs import Jobs
from roadstead.daily.queues import ClusterQueueSummary, CohortSummary, LocalQueueSummary, Queues, Quota
from roadstead.daily.usage import Usage

Row = Sequence[object]

_STATE_STYLES = {
    **dict.fromkeys(("Active", "Admitted"), "green"),
    **dict.fromkeys(("Pending", "Reserved", "Evicting", "Held", "Unknown"), "yellow"),
    **dict.fromkeys(("Inactive", "Unqueued", "Failed"), "red"),
}
_BAR = {"used": ("█", "green"), "lent": ("░", "cyan"), "idle": ("·", "dim"), "borrowed": ("▓", "magenta")}
_BAR_WIDTH = 12


def queue_lines(queues: Queues, width: int | None) -> Iterator[Text]:
    if queues.cluster_queues or queues.cohorts:
        heads = "CLUSTER QUEUE", "STATE", "PENDING", "ADMITTED", "FLAVOR", "RESOURCE", "USED/NOMINAL", ""
        rows = [row for path, entry in queues.outline() for row in _tree_rows(path, entry)]
        flavors = {quota.flavor for queue in queues.cluster_queues for quota in queue.resources}
        spare = *["FLAVOR"] * (len(flavors) < 2), "STATE", "LENT", "BORROWED", "ADMITTED", "PENDING"
        yield from table((*heads, "BORROWED", "LENT", "WHY"), rows, width, spare)
        yield Text("  ".join(f"{mark} {name}" for name, (mark, _) in _BAR.items()), style="dim")
    if (queues.cluster_queues or queues.cohorts) and queues.local_queues:
        yield Text()
    if queues.local_queues:
        heads = "NAMESPACE", "LOCAL QUEUE", "CLUSTER QUEUE", "STATE", "PENDING", "ADMITTED", "USED", "WHY"
        yield from table(heads, [_local_queue_row(queue) for queue in queues.local_queues], width, ["USED"])


def _tree_rows(path: tuple[bool, ...], entry: CohortSummary | ClusterQueueSummary) -> Iterator[Row]:
    stems = ["│  " if more else "   " for more in path]
    branch = "".join(stems[:-1]) + ("├─ " if path[-1] else "└─ ") if path else ""
    cohort = isinstance(entry, CohortSummary)
    state, message = ("Cohort", None) if isinstance(entry, CohortSummary) else (entry.state, entry.message)
    name = Text.assemble((branch, "dim"), (printable(entry.name), "bold" if cohort else ""))
    quotas: list[Row] = [
        (q.flavor, q.resource, f"{q.used}/{q.nominal}", _bar(q), q.borrowed, q.lent) for q in entry.resources
    ]
    first, *others = quotas or [(None, None, None, "", None, None)]
    yield name, state, entry.pending, entry.admitted, *first, message or ""
    for quota in others:
        yield Text("".join(stems) + "│" * cohort, style="dim"), "", "", "", *quota, ""


def _bar(quota: Quota) -> Text:
    parts = quota.parts()
    cells = [max(round(part * _BAR_WIDTH), part > 0) for part in parts]  # Any use at all shows.
    cells[cells.index(max(cells))] += (_BAR_WIDTH - sum(cells)) * any(parts)
    return Text.assemble(*((mark * count, style) for (mark, style), count in zip(_BAR.values(), cells, strict=True)))


def _local_queue_row(queue: LocalQueueSummary) -> Row:
    by_flavor: dict[str, list[str]] = {}
    for usage in queue.resources:
        if usage.used != "0":
            by_flavor.setdefault(usage.flavor, []).append(f"{usage.resource}={usage.used}")
    used = "; ".join(f"{flavor}: {','.join(amounts)}" for flavor, amounts in by_flavor.items())
    counts = queue.pending, queue.admitted
    return queue.namespace, queue.name, queue.cluster_queue, queue.state, *counts, used or None, queue.message or ""


def job_lines(
    jobs: Jobs, width: int | None, now: datetime, *, namespaces: bool, spare: Sequence[str] = ()
) -> Iterator[Text]:
    heads = "NAMESPACE", "JOB", "WORKLOAD", "QUEUE", "PRIORITY", "STATE", "CLUSTER", "RESOURCES", "FLAVOR", "AGE", "WHY"
    rows = [
        (
            job.namespace,
            f"{job.kind.lower()}/{job.name}",
            job.workload,
            job.queue or None,
            job.priority,
            job.state,
            job.cluster,
            ",".join(f"{resource}={amount}" for resource, amount in job.resources.items()) or None,
            ",".join(sorted({name for names in job.flavors.values() for name in names.split(",")})) or None,
            age(int((now - job.created).total_seconds())),
            job.message or "",
        )
        for job in jobs.jobs
    ]
    needed = {"NAMESPACE": namespaces, "CLUSTER": any(job.cluster for job in jobs.jobs)}
    needed["WORKLOAD"] = len({(job.namespace, job.kind, job.name) for job in jobs.jobs}) < len(rows)
    shown = [needed.get(head, True) for head in heads]
    return table([*compress(heads, shown)], [(*compress(row, shown),) for row in rows], width, spare)


def usage_lines(usage: Usage, width: int | None) -> Iterator[Text]:
    yield Text(f"From {usage.since} to {usage.until}, in UTC", style="dim")
    rows = [
        (each.cluster_queue, each.namespace, each.resource, f"{each.hours:,.2f} {each.unit}", "")
        for each in usage.usage
    ]
    yield from (
        table(("CLUSTER QUEUE", "NAMESPACE", "RESOURCE", "USED", ""), rows, width) if rows else [Text("No usage.")]
    )
    if usage.budgets:
        yield Text()
        rows = [
            (
                b.cluster_queue,
                b.resource,
                f"{b.spent:,.2f} of {b.hours:,g} {b.unit} a {b.period}",
                f"{b.renews:%Y-%m-%d}",
                "",
            )
            for b in usage.budgets
        ]
        yield from table(("CLUSTER QUEUE", "BUDGET", "SPENT", "RENEWS", ""), rows, width)


def comparison_lines(tables: Iterable[list[list[str]]], notes: Sequence[str]) -> Iterator[Text]:
    for number, (heads, *rows) in enumerate(tables):
        yield from [Text()] * bool(number)
        yield from table([*heads, ""], [[*row, ""] for row in rows], None)
    if notes:
        yield from (Text(printable(each), style="dim") for each in ("", *notes))


def age(seconds: int) -> str:
    for unit, length in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= 2 * length:
            return f"{seconds // length}{unit}"
    return f"{max(seconds, 0)}s"


def table(heads: Sequence[str], rows: Sequence[Row], width: int | None, spare: Sequence[str] = ()) -> Iterator[Text]:
    """The last column is prose. It is left out if empty, and moves under each row if `width` has no room for it.

    If that is not enough, the `spare` columns are left out, one after another.
    """
    cells = [[cell if isinstance(cell, Text) else printable(cell) for cell in row] for row in (heads, *rows)]
    *widths, prose_width = (max(cell_len(str(cell)) for cell in column) for column in zip(*cells, strict=True))
    if width and spare and sum(widths) + 2 * len(widths) - 2 > width:
        kept = [head != spare[0] for head in heads]
        yield from table([*compress(heads, kept)], [[*compress(row, kept)] for row in rows], width, spare[1:])
        return
    beside = any(row[-1] for row in rows) and (width is None or sum(widths) + 2 * len(widths) + prose_width <= width)
    for number, (*row, prose) in enumerate(cells):
        line = Text(style="" if number else "bold")
        for head, cell, room in zip(heads, row, widths, strict=False):
            line.append(cell, _STATE_STYLES.get(str(cell)) if head == "STATE" else None)
            line.append(" " * (room + 2 - cell_len(str(cell))))
        line.append(prose if beside else "")
        line.rstrip()
        yield line
        if number and prose and width and not beside:
            for part in Text(str(prose), style="dim").wrap(Console(), max(width - 4, 20)):
                part.rstrip()
                yield Text("    ") + part


def printable(cell: object) -> str:
    """Messages quote what users wrote, which must neither break a row nor steer the terminal."""
    text = "-" if cell is None else " ".join(str(cell).split())
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in text)
