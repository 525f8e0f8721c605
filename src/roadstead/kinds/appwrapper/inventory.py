"""What exists of each wrapper: its components, its pods, and the health of their nodes."""

from collections.abc import Iterator
from functools import partial

from roadstead.api.appwrapper.model import WRAPPER_LABEL, AppWrapper
from roadstead.api.appwrapper.settings import AppWrapperSettings, HealthMark
from roadstead.api.meta import Object, object_key
from roadstead.api.nodes import NODE_LABELS
from roadstead.api.pods import ReportedPod
from roadstead.kinds.appwrapper.allowed import WRAPPED_PODS, allowed_kinds
from roadstead.kinds.appwrapper.autopilot import eviction, marks_for
from roadstead.kinds.appwrapper.contents import Part, parts_of
from roadstead.kube.cache import Cache, is_custom
from roadstead.kube.client import ApiError
from roadstead.kube.owner import Children, OwnerController

CREATE_FAILED = "CreateFailed"


class Inventory:
    def __init__(self, cache: Cache, controller: OwnerController[AppWrapper], settings: AppWrapperSettings) -> None:
        self._cache = cache
        self._controller = controller
        self._autopilot = settings.autopilot
        self.pods = controller.owns(WRAPPED_PODS, CREATE_FAILED, label=WRAPPER_LABEL)
        self._in_use = controller.stored.index(lambda wrapper: {each.type for each in parts_of(wrapper)})
        self._kinds: dict[tuple[str, str], Children[Object]] = {
            type: controller.owns(kind, CREATE_FAILED, optional=True, wanted=partial(self._in_use.__contains__, type))
            for type, kind in allowed_kinds(settings).items()
        }

        self._nodes = cache.informer(NODE_LABELS)
        self._exposed = self.pods.stored.index(lambda pod: [True, pod.spec.node_name] if self._minded(pod) else [])
        cache.run_for(self._nodes, lambda: True in self._exposed, self.pods.stored)
        self._nodes.on_change(self._node_changed)

    def kind_of(self, part: Part) -> Children[Object] | None:
        """None if it cannot be wrapped."""
        return self._kinds.get(part.type)

    def served(self, kind: Children[Object]) -> bool:
        """Whether the cluster has this kind, which a wrapper uses."""
        return self._cache.wants(kind.stored) and (is_custom(kind.resource) or _refused(kind) != 404)

    def unseen(self, parts: list[Part]) -> bool:
        """Whether any of these could exist without our knowing."""
        kinds = filter(None, map(self.kind_of, parts))
        return any(self.served(each) and not each.stored.live and _refused(each) != 403 for each in kinds)

    def components(self, wrapper: AppWrapper) -> Iterator[tuple[Children[Object], Object]]:
        return ((kind, each) for kind in self._kinds.values() for each in kind.of(wrapper))

    def eviction(self, pod: ReportedPod) -> HealthMark | None:
        node = self._nodes.get(pod.spec.node_name)
        return eviction(self._autopilot, pod.spec, node.metadata.labels) if node and self._minded(pod) else None

    def _minded(self, pod: ReportedPod) -> bool:
        watched = self._autopilot.monitor_nodes and pod.spec.node_name and not pod.finished
        return bool(watched) and any(each.effect == "NoExecute" for each in marks_for(self._autopilot, pod.spec))

    def _node_changed(self, name: str, old: Object | None, new: Object | None) -> None:
        if new and not (old and old.metadata.labels == new.metadata.labels):
            for pod in self._exposed[name]:
                self._controller.add(object_key(pod.metadata.namespace, pod.metadata.labels[WRAPPER_LABEL]))


def _refused(kind: Children[Object]) -> int | None:
    """The status with which the API server has refused to list it."""
    return failure.status if isinstance(failure := kind.stored.failure, ApiError) else None
