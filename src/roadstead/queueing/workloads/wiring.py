"""Puts together the controllers that see a Workload through its life."""

from roadstead.api.kueue.configuration import Configuration, WorkloadRetention
from roadstead.kube.controller import Controller
from roadstead.kube.writer import Writer
from roadstead.queueing.admitter import Admitter
from roadstead.queueing.catalog import Catalog
from roadstead.queueing.provisioning.activation import ActivationController
from roadstead.queueing.provisioning.controller import ProvisioningController
from roadstead.queueing.provisioning.sources import Sources
from roadstead.queueing.workloads.check_keeper import CheckKeeper
from roadstead.queueing.workloads.controller import WorkloadController
from roadstead.queueing.workloads.retention import RetentionController


def workload_controllers(
    catalog: Catalog, admitter: Admitter, writer: Writer, settings: Configuration
) -> list[Controller]:
    sources = Sources(catalog)
    controllers = [
        WorkloadController(catalog, admitter, writer, settings).controller,
        CheckKeeper(catalog, writer).controller,
        ActivationController(catalog, sources, writer).controller,
        ProvisioningController(catalog, sources, writer).controller,
    ]
    if (retention := settings.object_retention_policies.workloads) != WorkloadRetention():
        controllers.append(RetentionController(catalog, writer, retention).controller)
    return controllers
