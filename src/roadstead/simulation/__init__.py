"""Replays a trace of jobs through the operator's own scheduling core. The names here are public API."""

from roadstead.simulation.outcome import Outcome, Run, Waits
from roadstead.simulation.queues import Queues, one_queue, read_queues
from roadstead.simulation.replay import simulate
from roadstead.simulation.report import html_report
from roadstead.simulation.traces.generate import generate_trace
from roadstead.simulation.traces.model import Job, SimulationError, Trace
from roadstead.simulation.traces.read import read_trace

__all__ = [
    "Job",
    "Outcome",
    "Queues",
    "Run",
    "SimulationError",
    "Trace",
    "Waits",
    "generate_trace",
    "html_report",
    "one_queue",
    "read_queues",
    "read_trace",
    "simulate",
]
