"""What a TrainJob changes in its runtime: its patches, its trainer and its initializers."""

from collections.abc import Iterator, Mapping

from roadstead.api.checks import shown
from roadstead.api.embedded import TemplateMetadata, plain, within
from roadstead.api.model import Json, combined
from roadstead.api.own.names import FAIL_FAST
from roadstead.api.trainer.runtime import CONTAINER_OF_STEP, DATASET, MODEL, NODE, STEP_LABEL
from roadstead.api.trainer.trainjob import Initializer, ReplicatedJobPatch, Source, Trainer, TrainJob
from roadstead.kinds.templates import mark, upsert, variables
from roadstead.kinds.trainer.draft import Draft, DraftJob, Unrenderable

SHARED_VOLUME = "initializer"

_BY_NAME = ("volumes", "imagePullSecrets", "schedulingGates")
_CONTAINERS = ("initContainers", "containers")


def job_patches(job: TrainJob) -> Iterator[tuple[str, ReplicatedJobPatch]]:
    """Each with its path."""
    for index, entry in enumerate(job.spec.runtime_patches):
        for position, each in enumerate(entry.jobs):
            yield f"spec.runtimePatches[{index}].trainingRuntimeSpec.template.spec.replicatedJobs[{position}]", each


def runtime_patch(manager: str, pods: Mapping[str, Json]) -> Json:
    """The entry of `runtimePatches` that patches the pod templates of the jobs of these names."""
    jobs = [{"name": name, "template": {"spec": {"template": pod}}} for name, pod in pods.items()]
    return {"manager": manager, "trainingRuntimeSpec": {"template": {"spec": {"replicatedJobs": jobs}}}}


def apply_patches(draft: Draft) -> None:
    for entry in draft.job.spec.runtime_patches:
        _mark(draft.manifest, entry.training_runtime_spec.template.metadata)
    for path, patch in job_patches(draft.job):
        job, pod = draft.named(patch.name, f"{path}.name"), patch.template.spec.template
        _mark(job.entry["template"], patch.template.metadata)
        _mark(job.pod, pod.metadata)
        changes = plain(pod.spec)
        for sort in _CONTAINERS:
            for index, each in enumerate(changes.pop(sort, ())):
                _patch_container(job, sort, each, f"{path}.template.spec.template.spec.{sort}[{index}]")
        spec = within(job.pod, "spec")
        for name in _BY_NAME:
            upsert(spec, name, changes.pop(name, ()))
        spec.update(combined(spec, changes))


def _mark(target: Json, metadata: TemplateMetadata) -> None:
    mark(target, labels=metadata.labels, annotations=metadata.annotations)


def _patch_container(job: DraftJob, sort: str, changes: Json, path: str) -> None:
    name = changes["name"]
    target = next((each for each in within(job.pod, "spec").get(sort, ()) if each.get("name") == name), None)
    if target is None:
        raise Unrenderable(f"{path}.name", f"the runtime's job {shown(job.name)} has no {shown(name)} among its {sort}")
    if changes.get("env") and name in CONTAINER_OF_STEP.values():
        raise Unrenderable(f"{path}.env", f"cannot be patched; set spec.{'trainer' if name == NODE else 'initializer'}")
    upsert(target, "env", changes.pop("env", ()))
    upsert(target, "volumeMounts", changes.pop("volumeMounts", ()), "mountPath")
    target.update(combined(target, changes))


def apply_trainer(draft: Draft) -> None:
    if draft.job.metadata.annotations.get(FAIL_FAST) == "true":
        # A pod that is restarted in place is deleted at the backoff limit, and its log with it.
        within(draft.training_job().entry["template"], "spec")["backoffLimit"] = 0
        within(draft.training_job().pod, "spec")["restartPolicy"] = "Never"
    if draft.job.spec.trainer is None:
        return
    trainer, node = draft.trainer, draft.training_job().container(NODE)
    replaced = {"image": trainer.image, "command": list(trainer.command), "args": list(trainer.args)}
    node.update({name: value for name, value in replaced.items() if value})
    equip(node, trainer)


def equip(node: Json, trainer: Trainer) -> None:
    """Give a container the trainer's variables and resources."""
    upsert(node, "env", map(plain, trainer.env))
    if resources := plain(trainer.resources_per_node):
        upsert(within(node, "resources"), "claims", resources.pop("claims", ()))
        node["resources"] = combined(node["resources"], resources)


def apply_initializers(draft: Draft) -> None:
    initializer = draft.job.spec.initializer or Initializer()
    for field, step, source in (("dataset", DATASET, initializer.dataset), ("model", MODEL, initializer.model)):
        if source is not None:
            _initialize(draft, step, source, f"spec.initializer.{field}")


def _initialize(draft: Draft, step: str, source: Source, path: str) -> None:
    if (job := draft.of_step(step)) is None:
        raise Unrenderable(path, f"the runtime has no job with the label {STEP_LABEL}={step}")
    container = job.container(step, path)
    if not any(each.get("name") == SHARED_VOLUME for each in container.get("volumeMounts", ())):
        problem = (
            f"the runtime's container {step} mounts no volume named {SHARED_VOLUME}, so its download would be lost"
        )
        raise Unrenderable(path, problem)
    upsert(container, "env", variables({"STORAGE_URI": source.storage_uri} if source.storage_uri else {}))
    upsert(container, "env", map(plain, source.env))
    if source.secret_ref:
        container.setdefault("envFrom", []).append({"secretRef": {"name": source.secret_ref.name}})
