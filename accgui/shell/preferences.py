"""The theme and the saved layouts, kept between starts."""

import contextlib
import logging
from pathlib import Path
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

    _layouts_as_loaded: dict[str, bytes] = {}

    @classmethod
    def load(cls) -> "Preferences":
        try:
            loaded = cls.model_validate_json(_path().read_bytes())
        except FileNotFoundError:
            return cls()
        except pydantic.ValidationError:
            cls.set_aside()
            return cls()
        loaded._layouts_as_loaded = dict(loaded.named_layouts)
        return loaded

    @staticmethod
    def set_aside() -> None:
        with contextlib.suppress(FileNotFoundError):  # another console was quicker
            kept = set_aside(_path())
            log.warning("The saved layout cannot be read, and was set aside as %s", kept)

    def save(self) -> None:
        """Layouts that another console has named meanwhile are kept."""
        own = self.named_layouts
        changed = dict(own.items() - self._layouts_as_loaded.items())
        self.named_layouts = own | self.load().named_layouts | changed
        write_atomically(_path(), self.model_dump_json().encode())
        self._layouts_as_loaded = dict(self.named_layouts)


def _path() -> Path:
    return home() / "window.json"
