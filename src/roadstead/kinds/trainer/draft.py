"""A TrainJob's JobSet while it is being made from the runtime, as plain dicts and lists."""

from dataclasses import dataclass, field

from roadstead.api.checks import did_you_mean, shown
from roadstead.api.embedded import plain, within
from roadstead.api.jobset import names
from roadstead.api.meta import FieldError
from roadstead.api.model import Json
from roadstead.api.quantity import to_units
from roadstead.api.trainer.runtime import NODE, STEP_LABEL, TRAINER, MlPolicy, Runtime
from roadstead.api.trainer.trainjob import Trainer, TrainJob
from roadstead.kinds.templates import container

PORT = 29500
RUNTIME_PATH = "spec.runtimeRef"


class Unrenderable(ValueError):
    """The TrainJob and its runtime do not fit together."""

    def __init__(self, path: str, problem: str) -> None:
        self.error = FieldError(path, problem)
        super().__init__(str(self.error))


@dataclass
class DraftJob:
    entry: Json
    """Its item of `replicatedJobs`."""

    @property
    def name(self) -> str:
        return str(self.entry["name"])

    @property
    def step(self) -> str | None:
        step: str | None = self.entry["template"].get("metadata", {}).get("labels", {}).get(STEP_LABEL)
        return step

    @property
    def replicas(self) -> int:
        return int(self.entry.get("replicas", 1))

    @property
    def spec(self) -> Json:
        return within(self.entry, "template", "spec")

    @property
    def pod(self) -> Json:
        return within(self.spec, "template")

    @property
    def size(self) -> int:
        """The pods of each of its Jobs."""
        return int(self.spec.get("parallelism", 1))

    def resize(self, size: int) -> None:
        self.spec.update(parallelism=size, completions=size)

    def container(self, name: str, path: str = RUNTIME_PATH) -> Json:
        if (found := container(self.pod, name)) is None:
            raise Unrenderable(path, f"the runtime's job {shown(self.name)} has no container named {shown(name)}")
        return found


@dataclass
class Draft:
    job: TrainJob
    runtime: Runtime
    manifest: Json = field(init=False)
    jobs: dict[str, DraftJob] = field(init=False)

    def __post_init__(self) -> None:
        template = self.runtime.spec.template
        self.manifest = {
            "metadata": {"labels": dict(template.metadata.labels), "annotations": dict(template.metadata.annotations)},
            "spec": plain(template.spec),
        }
        self.jobs = {each["name"]: DraftJob(each) for each in self.manifest["spec"].get("replicatedJobs", ())}

    @property
    def name(self) -> str:
        return self.job.metadata.name

    @property
    def trainer(self) -> Trainer:
        return self.job.spec.trainer or Trainer()

    @property
    def policy(self) -> MlPolicy:
        return self.runtime.spec.ml_policy or MlPolicy()

    @property
    def nodes(self) -> int:
        return next(each for each in (self.trainer.num_nodes, self.policy.num_nodes, 1) if each is not None)

    def named(self, name: str, path: str) -> DraftJob:
        if name not in self.jobs:
            raise Unrenderable(path, f"the runtime has no job named {shown(name)}{did_you_mean(name, self.jobs)}")
        return self.jobs[name]

    def of_step(self, step: str) -> DraftJob | None:
        return next((each for each in self.jobs.values() if each.step == step), None)

    def training_job(self) -> DraftJob:
        if (found := self.of_step(TRAINER)) is None:
            raise Unrenderable(RUNTIME_PATH, f"the runtime has no job with the label {STEP_LABEL}={TRAINER}")
        return found

    def host(self, job: DraftJob, replica: int = 0, pod: int = 0) -> str:
        network = self.runtime.spec.template.spec.network
        return names.host_name(self.name, (network and network.subdomain) or self.name, job.name, replica, pod)

    @property
    def gpus(self) -> int:
        """Of one node."""
        amounts = self._amounts()
        return next((to_units(name, amounts[name]) for name in sorted(amounts) if "gpu" in name.lower()), 0)

    @property
    def cpus(self) -> int:
        """Of one node, rounded up."""
        return -(-to_units("cpu", self._amounts().get("cpu", 0)) // 1000)

    def _amounts(self) -> Json:
        resources = self.training_job().container(NODE).get("resources", {})
        requests = {name: each for name, each in resources.get("requests", {}).items() if to_units(name, each)}
        return {**resources.get("limits", {}), **requests}

    def reserve(self, variables: Json) -> None:
        """Refuse the user's own values for variables that the policy sets."""
        for index, variable in enumerate(map(plain, self.trainer.env)):
            if variable.get("name") in variables:
                raise Unrenderable(f"spec.trainer.env[{index}].name", f"{variable['name']} is set by the runtime")
