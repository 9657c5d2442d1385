"""The `badger` modules that plugins import. The real ones load PyQt5, and are not needed."""

import sys
import types
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from pydantic import BaseModel, ConfigDict


class BadgerError(Exception):
    def __init__(self, message: str = "", detailed_text: str | None = None) -> None:
        super().__init__(message)


_ERRORS = {
    name: type(name, (BadgerError,), {})
    for name in (
        "BadgerNoInterfaceError",
        "BadgerInterfaceChannelError",
        "BadgerEnvObsError",
        "BadgerEnvVarError",
        "BadgerNotImplementedError",
    )
}


class Interface(BaseModel):
    """A plugin defines the plural or the singular methods; each defaults to the other."""

    model_config = ConfigDict(arbitrary_types_allowed=True)
    name: ClassVar[str]

    def get_values(self, channel_names: list[str]) -> dict[str, Any]:
        return {name: self.get_value(name) for name in channel_names}

    def set_values(self, channel_inputs: dict[str, Any]) -> None:
        for name, value in channel_inputs.items():
            self.set_value(name, value)

    def get_value(self, channel_name: str, **options: Any) -> Any:
        return self.get_values([channel_name], **options)[channel_name]

    def set_value(self, channel_name: str, channel_value: Any, **options: Any) -> Any:
        return self.set_values({channel_name: channel_value}, **options)

    def reset_interface(self) -> None:
        """Called at the start of a run."""


class BaseEnvironment(BaseModel):
    model_config = ConfigDict(arbitrary_types_allowed=True, extra="ignore")
    name: ClassVar[str]
    variables: ClassVar[dict[str, list[float]]] = {}
    observables: ClassVar[list[str]] = []

    def get_variables(self, variable_names: list[str]) -> dict[str, Any]:
        raise NotImplementedError("get_variables")

    def set_variables(self, variable_inputs: dict[str, float]) -> None:
        raise NotImplementedError("set_variables")

    def get_observables(self, observable_names: list[str]) -> dict[str, Any]:
        raise NotImplementedError("get_observables")

    def get_variable(self, variable_name: str) -> Any:
        return self.get_variables([variable_name])[variable_name]

    def set_variable(self, variable_name: str, variable_value: float) -> None:
        self.set_variables({variable_name: variable_value})

    def get_observable(self, observable_name: str) -> Any:
        return self.get_observables([observable_name])[observable_name]

    def get_bound(self, name: str) -> Any:
        return self.variables.get(name)

    def get_bounds(self, variable_names: list[str]) -> dict[str, Any]:
        return {name: self.get_bound(name) for name in variable_names}

    def _get_bounds(self, variable_names: list[str] | None = None) -> dict[str, Any]:
        return self.get_bounds(variable_names or self.variable_names)

    @property
    def variable_names(self) -> list[str]:
        return list(self.variables)

    def variables_changed(self, variables_input: dict[str, float]) -> None:
        """Called after each move."""

    def reset_environment(self) -> None:
        """Called at the start of a run."""

    def get_system_states(self) -> dict[str, Any] | None:
        return None


class Environment(BaseEnvironment):
    interface: Interface | None = None

    def get_variables(self, variable_names: list[str]) -> dict[str, Any]:
        return self._connected().get_values(variable_names)

    def set_variables(self, variable_inputs: dict[str, float]) -> None:
        self._connected().set_values(variable_inputs)

    def get_observables(self, observable_names: list[str]) -> dict[str, Any]:
        return self._connected().get_values(observable_names)

    def _connected(self) -> Interface:
        if self.interface is None:
            raise _ERRORS["BadgerNoInterfaceError"]("the environment has no interface")
        return self.interface


_STATS: dict[str, Any] = {
    "none": lambda data: data,
    "median": np.median,
    "std_deviation": np.std,
    "median_deviation": lambda data: np.median(np.abs(data - np.median(data))),
    "max": np.max,
    "min": np.min,
    "percent_80": lambda data: np.percentile(data, 80),
    "percent_20": lambda data: np.percentile(data, 20),
    "avg_mean": lambda data: np.mean(np.extract(data >= np.median(data), data)),
    "mean": np.mean,
}


def install(get_env: Callable[[str], Any], get_intf: Callable[[str], Any]) -> None:
    package = sys.modules["badger"] = types.ModuleType("badger")
    package.__path__ = []
    modules: dict[str, dict[str, Any]] = {
        "environment": {"Environment": Environment, "BaseEnvironment": BaseEnvironment},
        "interface": {"Interface": Interface, "log": lambda method: method},
        "errors": {"BadgerError": BadgerError, **_ERRORS},
        "stats": _STATS,
        "factory": {"get_env": get_env, "get_intf": get_intf},
    }
    for name, members in modules.items():
        module = sys.modules[f"badger.{name}"] = types.ModuleType(f"badger.{name}")
        vars(module).update(members)
        setattr(package, name, module)
