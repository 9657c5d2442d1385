"""YAML files checked against pydantic models, with errors that name the key."""

import difflib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, TypeVar

import pydantic
import yaml

from accgui.errors import InputError
from accgui.paths import write_atomically

MAX_BYTES = 1_000_000
MAX_DEPTH = 40
_MOST_REPEATED_BYTES = 2_000_000
_NODE_BYTES = 10
_LONGEST_WHOLE_NUMBER = 400
_LONGEST_NAME = 200


def _refuse_booleans(value: Any) -> Any:
    if isinstance(value, bool):  # YAML reads yes, no, on and off as booleans
        raise ValueError("must be a number")
    return value


Number = Annotated[
    float, pydantic.BeforeValidator(_refuse_booleans), pydantic.Field(allow_inf_nan=False)
]
Positive = Annotated[Number, pydantic.Field(gt=0)]
NonNegative = Annotated[Number, pydantic.Field(ge=0)]


def _check_order(interval: tuple[float, float]) -> tuple[float, float]:
    if interval[0] >= interval[1]:
        raise ValueError(f"must be [low, high] with low below high, not {list(interval)}")
    return interval


Interval = Annotated[tuple[Number, Number], pydantic.AfterValidator(_check_order)]


def unknown(what: str, name: object, choices: Iterable[str]) -> str:
    """The message for a wrong name, with the closest right one."""
    name = str(name)[:_LONGEST_NAME]
    by_folded = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    if close:
        return f"unknown {what} '{name}'; did you mean '{by_folded[close[0]]}'?"
    return f"unknown {what} '{name}'; known: {', '.join(list(by_folded.values())[:20]) or 'none'}"


class Section(pydantic.BaseModel):
    """An immutable block of a file, in which an unknown key is an error."""

    model_config = pydantic.ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, use_attribute_docstrings=True
    )

    @pydantic.model_validator(mode="before")
    @classmethod
    def _check_keys(cls, block: Any) -> Any:
        if not isinstance(block, dict):
            return block
        for key in block:
            if key not in cls.model_fields and cls.model_config["extra"] == "forbid":
                raise ValueError(unknown("key", key, cls.model_fields))
        # A heading with nothing under it, such as a bare "permits:", means its default.
        return {key: value for key, value in block.items() if value is not None}


SectionT = TypeVar("SectionT", bound=pydantic.BaseModel)


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        # YAML keeps the last of two equal keys, which could silently swap a knob's limits.
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"the key '{key.value}' appears twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)

    def construct_yaml_int(self, node: yaml.ScalarNode) -> Any:
        if len(node.value) > _LONGEST_WHOLE_NUMBER:  # 1:1:1:… is in base 60, and takes minutes
            raise yaml.MarkedYAMLError(problem="a number is too long", problem_mark=node.start_mark)
        return super().construct_yaml_int(node)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_yaml_int)


def _check_expansion(content: bytes) -> None:
    """Refuse deep nesting, and aliases that multiply into a huge document, or into huge text."""
    most_repeated = _MOST_REPEATED_BYTES + len(content)
    anchored_sizes: dict[str | None, int] = {}
    open_blocks: list[tuple[str | None, int]] = []
    size = repeated = 0
    for event in yaml.parse(content, Loader=_Loader):
        if isinstance(event, yaml.AliasEvent):
            added = anchored_sizes.get(event.anchor, most_repeated + 1)
            size, repeated = size + added, repeated + added
        elif isinstance(event, yaml.ScalarEvent):
            anchored_sizes[event.anchor] = _NODE_BYTES + len(event.value)
            size += anchored_sizes[event.anchor]
        elif isinstance(event, yaml.CollectionStartEvent):
            open_blocks.append((event.anchor, size))
            size += _NODE_BYTES
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, size_before = open_blocks.pop()
            anchored_sizes[anchor] = size - size_before
        if len(open_blocks) > MAX_DEPTH:
            raise yaml.YAMLError(f"it is nested deeper than {MAX_DEPTH} levels")
        if repeated > most_repeated:
            raise yaml.YAMLError("an alias is undefined, or aliases expand too far")


def read_yaml(path: Path, max_bytes: int = MAX_BYTES) -> dict[str, Any]:
    """The mapping in a YAML file. No tag in it can run code."""
    if path.stat().st_size > max_bytes:
        raise InputError(f"{path}: larger than the limit of {max_bytes / 1e6:g} MB")
    content = path.read_bytes()
    try:
        _check_expansion(content)
        document = yaml.load(content, Loader=_Loader)  # noqa: S506 (a safe loader)
    except yaml.MarkedYAMLError as error:
        number = error.problem_mark.line if error.problem_mark else 0
        line = b"".join(content.splitlines()[number : number + 1]).decode(errors="replace")
        where = f"{path}, line {number + 1}"  # repr shows tabs and odd blanks
        raise InputError(f"{where}: not valid YAML: {error.problem}, in {line[:60]!r}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from None
    except (LookupError, AttributeError, TypeError, OverflowError):  # PyYAML lets these through
        raise InputError(f"{path}: not valid YAML: a value does not fit its type") from None
    if not isinstance(document, dict):
        raise InputError(f"{path}: expected lines of the form 'key: value'")
    return document


def validate(
    model: type[SectionT], document: Any, source: object, folder: Path | None = None
) -> SectionT:
    """Check a document. Errors begin with `source`, and paths are relative to `folder`."""
    try:
        return model.model_validate(document, context={"folder": folder or Path()})
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        key = ".".join(str(part) for part in first["loc"])
        problem = "is required" if first["type"] == "missing" else first["msg"]
        parts = [str(source), key, problem.removeprefix("Value error, ")]
        raise InputError(": ".join(filter(None, parts))) from None


def _from_file_folder(path: Path, info: pydantic.ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    return (folder / path.expanduser()).absolute()


RelativePath = Annotated[Path, pydantic.AfterValidator(_from_file_folder)]


def write_yaml(path: Path, document: dict[str, Any]) -> None:
    text = yaml.safe_dump(document, sort_keys=False, allow_unicode=True, default_flow_style=None)
    write_atomically(path, text.encode())
