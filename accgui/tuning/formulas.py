"""Arithmetic over named values. A formula cannot call, import or loop, and always ends quickly."""

import ast
import functools
import graphlib
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import simpleeval

from accgui.documents import unknown

MAX_LENGTH = 4000
MAX_DEPTH = 150
MAX_COUNT = 1000
MAX_TOTAL_LENGTH = 100_000

_OPERATORS = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_OF_ONE = ("abs", "sqrt", "log", "log10", "exp", "sin", "cos", "tan", "tanh")
_OF_MANY = {"min": np.minimum, "max": np.maximum, "hypot": np.hypot}


def _folded(pairwise: np.ufunc) -> Callable[..., Any]:
    return lambda *values: functools.reduce(pairwise, values)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in _OF_ONE},
    **{name: _folded(pairwise) for name, pairwise in _OF_MANY.items()},
}


class Formula:
    """Raises ValueError if the text is not a formula. Values may be numbers or arrays."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_LENGTH:
            raise ValueError(f"longer than {MAX_LENGTH} characters")
        self.names: list[str] = []
        self._quoted: dict[str, str] = {}
        source = re.sub(r"`([^`]+)`", self._quote, text)
        try:
            self._tree = ast.parse(" ".join(source.replace("^", "**").split()), mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise ValueError(
                f"'{text[:60]}' is not arithmetic; put odd names in backticks"
            ) from None
        self._check(self._tree, depth=0)

    def __call__(self, values: Mapping[str, Any]) -> Any:
        """What is undefined, such as 1/0 or log(-1), comes out as infinity or NaN."""
        names = {name: np.float64(values[name]) for name in self.names}
        evaluator = simpleeval.SimpleEval(_OPERATORS, FUNCTIONS, names)
        with np.errstate(all="ignore"):
            return evaluator.eval("", previously_parsed=self._tree)

    def keeps_unit(self) -> bool:
        """True if scaling all inputs scales the result alike, as in a + b or hypot(a, b)."""
        probe = {name: 1.3 + 0.7 * index**2 for index, name in enumerate(self.names)}
        scaled = self({name: 1000 * value for name, value in probe.items()})
        # A factor such as 1000 * a is a change of unit.
        return bool(np.isclose(scaled, 1000 * self(probe)) and self._largest_number() < 100)

    def _largest_number(self) -> float:
        numbers = (n.value for n in ast.walk(self._tree) if isinstance(n, ast.Constant))
        return max((max(n, 1 / n) for n in numbers if isinstance(n, float) and n), default=1)

    def _quote(self, match: re.Match[str]) -> str:
        placeholder = f"__quoted_{len(self._quoted)}"
        self._quoted[placeholder] = match[1]
        return f" {placeholder} "

    def _check(self, node: ast.AST, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise ValueError(f"nested deeper than {MAX_DEPTH} operations")
        children: list[ast.expr] = []
        match node:
            case ast.Constant(value=int() | float() as number) if abs(number) < 1e308:
                node.value = float(number)  # whole numbers would wrap round, or grow without end
            case ast.Name(id=name):
                node.id = self._quoted.get(name, name)
                self.names += [node.id] * (node.id not in self.names)
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                children = [left, right]
            case ast.UnaryOp(operator, operand) if type(operator) in _OPERATORS:
                children = [operand]
            case ast.Call(ast.Name(id=name), children, []):
                if name not in FUNCTIONS:
                    raise ValueError(unknown("function", name, FUNCTIONS))
                if not children or (name in _OF_ONE and len(children) > 1):
                    raise ValueError(f"{name}() cannot take {len(children)} values")
            case _:
                raise ValueError(f"only + - * / ** and {', '.join(FUNCTIONS)} are allowed")
        for child in children:
            self._check(child, depth + 1)


class Formulas:
    """Named formulas, which may use one another."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        if len(texts) > MAX_COUNT or sum(map(len, texts.values())) > MAX_TOTAL_LENGTH:
            raise ValueError(
                f"formulas: more than {MAX_COUNT:,}, or longer than {MAX_TOTAL_LENGTH:,} characters"
            )
        parsed = {}
        for name, text in texts.items():
            try:
                parsed[name] = Formula(text)
            except ValueError as error:
                raise ValueError(f"formulas.{name}: {error}") from None
        graph = graphlib.TopologicalSorter({name: f.names for name, f in parsed.items()})
        try:
            self.by_name = {name: parsed[name] for name in graph.static_order() if name in parsed}
        except graphlib.CycleError as error:
            raise ValueError(f"formulas.{error.args[1][0]}: it depends on itself") from None

    def inputs(self, outputs: Iterable[str]) -> list[str]:
        """The names, other than formulas, that these outputs come from."""
        needed = dict.fromkeys(outputs)
        for name, formula in reversed(self.by_name.items()):
            if name in needed:
                needed |= dict.fromkeys(formula.names)
        return [name for name in needed if name not in self.by_name]

    def extend(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """`values`, with every formula that can be worked out from them."""
        extended = dict(values)
        for name, formula in self.by_name.items():
            if all(needed in extended for needed in formula.names):
                extended[name] = formula(extended)
        return extended
