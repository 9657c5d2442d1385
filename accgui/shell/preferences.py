"""The theme and the saved layouts, kept between starts."""

import logging
from typing import Literal

import pydantic

from accgui.paths import home, set_aside, write_atomically

log = logging.getLogger(__name__)


class Preferences(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    version: Literal[1] = 1
    theme: Literal["dark", "light"] = "dark"
    geometry: bytes = b""
    layout: bytes = b""
    named_layouts: dict[str, bytes] = {}

    @classmethod
    def load(cls) -> "Preferences":
        path = home() / "window.json"
        try:
            return cls.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            return cls()
        except pydantic.ValidationError:
            log.warning("The saved layout cannot be read, and was set aside as %s", set_aside(path))
            return cls()

    def save(self) -> None:
        write_atomically(home() / "window.json", self.model_dump_json().encode())
