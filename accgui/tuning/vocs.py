"""Xopt's `vocs` block, read in either of its spellings and kept in the short one."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from accgui.documents import Interval, Number, Section


def _word(text: Any, suffix: str) -> Any:
    """MinimizeObjective, minimise and MINIMIZE are one word; so are LessThan and LESS_THAN."""
    if not isinstance(text, str):
        return text
    word = text.strip().upper().removesuffix(suffix).replace("ISE", "IZE")
    return word.replace(" ", "").replace("_", "").replace("THAN", "_THAN")


def _variable(entry: Any) -> Any:
    if not isinstance(entry, dict):
        return entry
    if entry.get("type", "ContinuousVariable") != "ContinuousVariable":
        raise ValueError(f"only continuous variables can be tuned, not {entry['type']}")
    return entry.get("domain")


def _objective(entry: Any) -> Any:
    return _word(entry.get("type") if isinstance(entry, dict) else entry, "OBJECTIVE")


def _constraint(entry: Any) -> Any:
    if isinstance(entry, dict):
        entry = [entry.get("type"), entry.get("value")]
    if isinstance(entry, list | tuple) and len(entry) == 2:
        return _word(entry[0], "CONSTRAINT"), entry[1]
    raise ValueError("must be [LESS_THAN, limit] or [GREATER_THAN, limit]")


def _constant(entry: Any) -> Any:
    return entry.get("value") if isinstance(entry, dict) else entry


def _names(entries: Any) -> Any:
    return list(entries) if isinstance(entries, dict) else entries


def _either_spelling(short: Any, read: Callable[[Any], Any]) -> BeforeValidator:
    return BeforeValidator(read, json_schema_input_type=short | dict[str, Any])


_Goal = Literal["MINIMIZE", "MAXIMIZE"]
_Limit = tuple[Literal["LESS_THAN", "GREATER_THAN"], Number]
Variable = Annotated[Interval, _either_spelling(tuple[float, float], _variable)]
Direction = Annotated[_Goal, _either_spelling(_Goal | str, _objective)]
Constraint = Annotated[_Limit, _either_spelling(_Limit, _constraint)]


class Vocs(Section):
    variables: dict[str, Variable] = Field(min_length=1)
    objectives: dict[str, Direction] = Field(min_length=1)
    constraints: dict[str, Constraint] = {}
    constants: dict[str, Annotated[Number, _either_spelling(float, _constant)]] = {}
    """Numbers for formulas."""
    observables: Annotated[list[str], _either_spelling(list[str], _names)] = []
    """Readings and formulas that are only recorded."""

    @property
    def objective(self) -> str:
        """The first objective, which headlines and "best" go by."""
        return next(iter(self.objectives))

    @property
    def outputs(self) -> list[str]:
        """What the tuner needs from each evaluation."""
        return list(dict.fromkeys([*self.objectives, *self.constraints]))

    def sign(self, objective: str) -> int:
        """Makes larger better."""
        return 1 if self.objectives[objective] == "MAXIMIZE" else -1

    def excess(self, constraint: str, value: Any) -> Any:
        """How far beyond its limit a value is: negative while the constraint is met."""
        side, limit = self.constraints[constraint]
        return value - limit if side == "LESS_THAN" else limit - value
