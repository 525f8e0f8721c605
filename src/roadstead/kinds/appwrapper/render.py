"""The objects that a wrapper creates. Each function raises `ValueError` if a template is at odds with what is added."""

from collections.abc import Sequence
from copy import deepcopy

from roadstead.api.appwrapper.inference import value_at
from roadstead.api.appwrapper.model import WRAPPER_LABEL
from roadstead.api.appwrapper.settings import AppWrapperSettings
from roadstead.api.embedded import within
from roadstead.api.model import Json
from roadstead.kinds.appwrapper.autopilot import steer
from roadstead.kinds.appwrapper.contents import TRAIN_JOB, Part, Slot
from roadstead.kinds.appwrapper.training import add_patch
from roadstead.kinds.templates import mark
from roadstead.queueing.jobs.templates import joined, with_tolerations


def pod_template(slot: Slot, settings: AppWrapperSettings) -> Json:
    """The queue goes by this too."""
    template, info = deepcopy(slot.template), slot.info
    try:
        metadata, spec = within(template, "metadata"), within(template, "spec")
        labels = joined("label", metadata.get("labels", {}), info.labels | _ours(slot.part))
        mark(
            template, labels=labels, annotations=joined("annotation", metadata.get("annotations", {}), info.annotations)
        )
        gates = [
            *(each["name"] for each in spec.get("schedulingGates", ())),
            *(each.name for each in info.scheduling_gates),
        ]
        placement = {
            "nodeSelector": joined("node selector", spec.get("nodeSelector", {}), info.node_selector),
            "tolerations": with_tolerations(spec.get("tolerations", ()), info.tolerations),
            "schedulingGates": [{"name": name} for name in dict.fromkeys(gates)],
            "schedulerName": spec.get("schedulerName") or settings.scheduler_name,
        }
        spec |= {name: value for name, value in placement.items() if value}
        steer(settings.autopilot, template)
    except (ValueError, TypeError, AttributeError, KeyError) as error:  # No hook need have seen it.
        raise ValueError(f"{slot.part.path}.{slot.pods.path}: {error}") from None
    return template


def component(part: Part, slots: Sequence[Slot], settings: AppWrapperSettings) -> Json:
    """Of its metadata only labels and annotations are kept, so that it can claim no owner and outstay no wrapper."""
    manifest = part.manifest()
    templates = [(each.pods.path, pod_template(each, settings)) for each in slots]
    if part.type == TRAIN_JOB:
        add_patch(manifest, templates)
    else:
        for path, template in templates:
            value_at(manifest, path).update(template)
    metadata = manifest.get("metadata", {})
    labels = joined("label", metadata.get("labels", {}), _ours(part))
    manifest.pop("status", None)
    return manifest | {"metadata": {"labels": labels, "annotations": metadata.get("annotations", {})}}


def _ours(part: Part) -> dict[str, str]:
    return {WRAPPER_LABEL: part.wrapper.metadata.name}
