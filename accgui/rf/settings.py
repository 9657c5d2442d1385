"""The operator's choices for RF watch, kept between runs."""

import logging
from typing import Literal, Self

from pydantic import Field

from accgui.documents import Section, read_yaml, validate, write_yaml
from accgui.errors import InputError
from accgui.paths import home, set_aside
from accgui.rf.alarms import Sensitivity

log = logging.getLogger(__name__)


class Settings(Section):
    format: Literal[1] = 1
    stream: bool = True
    false_alarms_a_shift: float = Field(default=1.0, gt=0)
    percentile: float | None = Field(default=None, ge=50, lt=100)
    learn_span_s: float = Field(default=10.0, gt=0)
    is_permit: bool = False
    """Tuning holds unless every cavity is scored and no alarm is latched."""

    @property
    def sensitivity(self) -> Sensitivity:
        return Sensitivity(self.false_alarms_a_shift, self.percentile)

    @classmethod
    def load(cls) -> Self:
        path = home() / "rf.yaml"
        try:
            return validate(cls, read_yaml(path), path) if path.exists() else cls()
        except InputError as error:
            log.error("%s. It was set aside as %s", error, set_aside(path).name)
            return cls()

    def save(self) -> None:
        write_yaml(home() / "rf.yaml", self.model_dump())
