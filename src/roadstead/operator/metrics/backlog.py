"""What the operator has yet to write, and what it has given up on."""

from collections.abc import Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from roadstead.kube.writer import Writer
from roadstead.operator.logs import dropped_lines


class Backlog:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer

    def collect(self) -> Iterator[Metric]:
        waiting = GaugeMetricFamily("roadstead_waiting_writes", "Writes that are decided and unsent", labels=["kind"])
        for priority, count in self._writer.waiting().items():
            waiting.add_metric([priority.name.lower()], count)
        waiting.add_metric(["event"], self._writer.events.waiting)
        yield waiting

        dropped = CounterMetricFamily("roadstead_dropped", "What was given up on", labels=["kind"])
        dropped.add_metric(["event"], self._writer.events.dropped)
        dropped.add_metric(["log_line"], dropped_lines())
        yield dropped
