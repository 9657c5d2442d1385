"""JSON Schemas of the files that people write, for their editors."""

from typing import Any

from accgui.documents import Section
from accgui.machine import MachineSpec
from accgui.tuning.routine import Routine
from accgui.tuning.sequence import Sequence

FILES: dict[str, type[Section]] = {"machine": MachineSpec, "routine": Routine, "sequence": Sequence}


def schema(kind: str) -> dict[str, Any]:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | FILES[kind].model_json_schema()
