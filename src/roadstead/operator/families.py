"""The families of job kinds, one for each upstream operator, and what Roadstead does about each."""

from roadstead.api.checks import did_you_mean, shown
from roadstead.api.kueue.configuration import Configuration, Mode
from roadstead.api.meta import FieldError
from roadstead.kinds.appwrapper.family import app_wrapper
from roadstead.kinds.declared.adapter import resource_of
from roadstead.kinds.declared.described import Described
from roadstead.kinds.declared.family import declared, plugged_in, plugins
from roadstead.kinds.family import Family
from roadstead.kinds.jobset.family import JOBSET
from roadstead.kinds.kubeflow.family import KUBEFLOW
from roadstead.kinds.leaderworkerset.family import LEADER_WORKER_SET
from roadstead.kinds.pytorch.family import PYTORCH
from roadstead.kinds.ray.family import RAY
from roadstead.kinds.spark.family import SPARK
from roadstead.kinds.trainer.family import TRAINER

__all__ = ["Census", "Family", "Mode", "families"]

_KINDS = "roadstead.kinds"


def families(settings: Configuration) -> dict[Family, Mode]:
    """Those that are built in, then the configuration's, then those of the plug-ins that work."""
    return Census(settings).modes


class Census:
    def __init__(self, settings: Configuration) -> None:
        self.modes: dict[Family, Mode] = {}
        self.errors: list[FieldError] = []
        """What is wrong with the settings."""
        self.warnings: list[str] = []
        """A sentence for each plug-in that is left out."""
        self._wanted = settings.roadstead.kinds

        wrappers = app_wrapper(settings.roadstead.app_wrapper)
        for family in (JOBSET, TRAINER, PYTORCH, LEADER_WORKER_SET, wrappers, RAY, *KUBEFLOW, SPARK):
            self._add(family)
        for index, adapter in enumerate(map(Described, settings.roadstead.custom_kinds)):
            try:
                self._add(declared(resource_of(adapter).qualified_name, adapter))
            except ValueError as error:
                self.errors.append(FieldError(f"roadstead.customKinds[{index}]", str(error)))
        installed = plugins()
        for entry in (each for each in installed if self._wanted.get(each.name) != "off"):
            try:
                self._add(plugged_in(entry))
            except ValueError as error:
                self.warnings.append(
                    f"The plug-in {entry.name} ({entry.value}) is left out, so its jobs are not queued:"
                    f" {str(error).rstrip('.')}; repair it, or set {_KINDS}.{entry.name} to off."
                )
        self._check([*(each.name for each in self.modes), *(each.name for each in installed)])

    def _add(self, family: Family) -> None:
        """Raises `ValueError`."""
        for other, mode in self.modes.items():
            if other.name == family.name:
                raise ValueError(f"there already is a kind named {family.name}")
            if mode != "off" and (shared := _resources(family) & _resources(other)):
                raise ValueError(f"{min(shared)} is already covered by {other.name}, which must be off to be replaced")
        self.modes[family] = self._wanted.get(family.name, family.default)

    def _check(self, names: list[str]) -> None:
        modes = {family.name: mode for family, mode in self.modes.items()}
        for name in (each for each in self._wanted if each not in names):
            hint = did_you_mean(name, names) or f"; use one of {', '.join(names)}"
            self.errors.append(FieldError(_KINDS, f"{shown(name)} is not a kind{hint}"))
        for family, mode in self.modes.items():
            if mode == "manage" and not family.management:
                problem = "Roadstead cannot run this kind; use queue-only or off"
                self.errors.append(FieldError(f"{_KINDS}.{family.name}", problem))
            if mode != "off" and modes.get(family.built_on) == "off":
                problem = (
                    f"cannot be off while {family.name}, which is built on it, is not; use queue-only, or turn both off"
                )
                self.errors.append(FieldError(f"{_KINDS}.{family.built_on}", problem))


def _resources(family: Family) -> set[str]:
    return {each.qualified_name for each in family.resources}
