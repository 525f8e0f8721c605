"""AppWrapper's parts, put together."""

from typing import Any

from roadstead.api.appwrapper.model import APP_WRAPPER_KIND, APP_WRAPPERS, AppWrapper
from roadstead.api.openapi import TemplateSchema
from roadstead.kinds.appwrapper.adapter import QueuedAppWrapper
from roadstead.kinds.appwrapper.hooks import WrapperHooks
from roadstead.kinds.appwrapper.inventory import Inventory
from roadstead.kinds.appwrapper.phases import Phases
from roadstead.kinds.appwrapper.training import Training
from roadstead.kinds.served import Served, Yard
from roadstead.kube.admission import Hook
from roadstead.kube.owner import OwnerController


class ServedAppWrapper(Served):
    crds = (APP_WRAPPER_KIND,)

    def __init__(self, yard: Yard) -> None:
        self._yard = yard
        self._training = training = Training(yard.cache, yard.client)
        controller: OwnerController[AppWrapper] = OwnerController(
            yard.cache, yard.writer, APP_WRAPPERS, lambda visit: Phases(yard, inventory, training.pods, visit).steps()
        )
        inventory = Inventory(yard.cache, controller, yard.settings.app_wrapper)
        self.queued = [QueuedAppWrapper(training, yard.settings.app_wrapper)]
        self.controllers = [controller]

    def hooks(self, schemas: TemplateSchema) -> list[Hook[Any]]:
        return WrapperHooks(self._yard, self._training, schemas).all()
