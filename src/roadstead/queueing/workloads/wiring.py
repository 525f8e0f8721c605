"""Puts together the controllers that see a Workload through its life."""

from roadstead.api.kueue.configuration import Configuration
from roadstead.kube.controller import Controller
from roadstead.kube.writer import Writer
from roadstead.queueing.admitter import Admitter
from roadstead.queueing.catalog import Catalog
from roadstead.queueing.workloads.controller import WorkloadController


def workload_controllers(
    catalog: Catalog, admitter: Admitter, writer: Writer, settings: Configuration
) -> list[Controller]:
    return [WorkloadController(catalog, admitter, writer).controller]
