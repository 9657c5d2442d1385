"""The worker process in which a site's Badger plugins run."""

import functools
import importlib
import math
import os
import sys
import threading
import uuid
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np

from accgui.documents import read_yaml
from accgui.errors import InputError, describe
from accgui.machine.spec import BadgerSpec
from accgui.plugins.badger import stand_ins


def read_configs(root: Path, kind: str, name: str) -> dict[str, Any]:
    """Runs none of the plugin's code."""
    folder = root / f"{kind}s" / name
    if not (folder / "__init__.py").is_file():
        raise InputError(f"badger: there is no {kind} '{name}' in {root / f'{kind}s'}")
    return read_yaml(folder / "configs.yaml")


def interface_name(spec: BadgerSpec) -> str | None:
    named = read_configs(spec.plugins, "environment", spec.environment).get("interface")
    return str(named[0] if isinstance(named, list) else named) if named else None


class Host:
    def __init__(self, spec: BadgerSpec, gate: Connection) -> None:
        if hasattr(os, "setpgrp"):
            os.setpgrp()  # so that Stop also ends the programs that a plugin has started
        self._spec, self._gate = spec, gate
        self._asking = threading.Lock()
        self._granted = threading.local()
        sys.path.insert(0, str(spec.plugins))
        stand_ins.install(
            functools.partial(self._load, "environment"), functools.partial(self._load, "interface")
        )
        # Every interface class is guarded, whichever plugin builds it, and however it is imported.
        guard = classmethod(lambda cls, **_: self._guard(cls))
        stand_ins.Interface.__pydantic_init_subclass__ = guard  # type: ignore[assignment,method-assign]

    @functools.cached_property
    def _environment(self) -> Any:
        spec = self._spec
        try:
            name = interface_name(spec)
            interface = self._load("interface", name)[0]() if name else None
            kind = self._load("environment", spec.environment)[0]
            if hasattr(kind, "list_vars"):
                raise InputError("it is written for Badger 0.x; port it to the 1.x plugin API")
            return kind(interface=interface, **spec.params)
        except Exception as error:
            raise InputError(f"badger: {spec.environment} cannot load: {describe(error)}") from None

    def load(self) -> None:
        _ = self._environment

    def variables(self, names: list[str]) -> dict[str, float]:
        values = self._environment.get_variables(names)
        return {name: _number(values.get(name)) for name in names}

    def observables(self, names: list[str]) -> dict[str, float]:
        values = self._environment.get_observables(names)
        return {name: _number(values.get(name)) for name in names}

    def bounds(self, names: list[str]) -> dict[str, tuple[float, float]]:
        found = self._environment.get_bounds(names)
        given = {name: list(() if b is None else b) for name, b in found.items()}
        return {name: (_number(b[0]), _number(b[1])) for name, b in given.items() if len(b) == 2}

    def set_variables(self, values: dict[str, float]) -> None:
        self._environment.set_variables(values)
        self._environment.variables_changed(values)

    def reset(self) -> None:
        self._environment.reset_environment()

    def _load(self, kind: str, name: str) -> tuple[Any, dict[str, Any]]:
        configs = read_configs(self._spec.plugins, kind, name)
        return getattr(importlib.import_module(f"{kind}s.{name}"), kind.capitalize()), configs

    def _guard(self, interface: type) -> None:
        for name in ("set_values", "set_value"):
            method = getattr(interface, name)
            if method is not getattr(stand_ins.Interface, name):  # those only call one another
                setattr(interface, name, self._guarded(method, is_plural=name == "set_values"))

    def _guarded(self, method: Callable[..., Any], is_plural: bool) -> Callable[..., Any]:
        def guarded(interface: Any, *args: Any, **kwargs: Any) -> Any:
            given = [*args, *kwargs.values()]
            writes = dict(given[0]) if is_plural else {given[0]: given[1]}
            outer = getattr(self._granted, "writes", {})  # set_values may call set_value
            self._ask({c: v for c, v in writes.items() if c not in outer or outer[c] is not v})
            self._granted.writes = outer | writes
            try:
                return method(interface, *args, **kwargs)
            finally:
                self._granted.writes = outer

        return guarded

    def _ask(self, writes: dict[str, Any]) -> None:
        ticket = uuid.uuid4()  # an answer meant for a killed worker may still be in the pipe
        plain = {str(channel): _plain(value) for channel, value in writes.items()}
        with self._asking:
            self._gate.send((ticket, plain))
            while (answer := self._gate.recv())[0] != ticket:
                pass
        if answer[1]:
            raise stand_ins.BadgerError(answer[1])


def _plain(value: Any) -> Any:
    """Numbers, lists of numbers and text: a plugin's own types cannot cross the pipe."""
    array = np.asarray(value)
    return array.tolist() if array.dtype.kind in "biuf" else str(value)


def _number(value: Any) -> float:
    """A dead channel may be None, and an observable may be a list of shots."""
    try:
        return float(np.mean(np.asarray(value, dtype=float)))
    except (TypeError, ValueError):
        return math.nan
