"""Colours for the map's points, and the picture that they make."""

from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor

from accgui.formatting import quantity
from accgui.pulses.atlas import Atlas
from accgui.pulses.laser import FAMILIES
from accgui.pulses.mixture import COMPONENTS
from accgui.shell.theme import theme

CHOICES = ("Family", "Energy", "Width", "Fill", "Cluster")
_KEY_STOPS = (0.02, 0.25, 0.5, 0.75, 0.98)
_DOT = ((0, 0), (0, 1), (1, 0), (1, 1))


class Colouring(NamedTuple):
    rgb: np.ndarray
    key: list[tuple[QColor, str]]


def colouring(atlas: Atlas, choice: str) -> Colouring:
    if choice == "Family":
        return _by_class(atlas.settings["family"], list(FAMILIES))
    if choice == "Cluster":
        return _by_class(atlas.clusters, [f"cluster {n + 1}" for n in range(COMPONENTS)])
    values, unit = {
        "Energy": (atlas.settings["energy_pj"], "pJ"),
        "Width": (atlas.fwhm_ps, "ps FWHM"),
        "Fill": (100 * atlas.fill, "% of the window"),
    }[choice]
    return _by_rank(values, unit)


def _by_class(classes: np.ndarray, names: list[str]) -> Colouring:
    colours = [theme.colour(number) for number in range(len(names))]
    table = np.array([colour.getRgb() for colour in colours], np.uint8)[:, :3]
    return Colouring(table[classes.astype(int)], list(zip(colours, names, strict=True)))


def _by_rank(values: np.ndarray, unit: str) -> Colouring:
    # Without its darkest and palest ends, the scale shows on both themes.
    table = pg.colormap.get("viridis").getLookupTable(0.2, 0.92, 256, alpha=False)
    shades = values.argsort().argsort() * len(table) // len(values)
    texts = [quantity(float(value), digits=2) for value in np.quantile(values, _KEY_STOPS)]
    texts[-1] += f" {unit}"
    colours = [QColor(*map(int, table[int(stop * len(table))])) for stop in _KEY_STOPS]
    return Colouring(table[shades], list(zip(colours, texts, strict=True)))


def picture(places: np.ndarray, rgb: np.ndarray, area: QRectF, size: tuple[int, int]) -> np.ndarray:
    """RGBA, with a dot a pulse. One picture repaints in a moment, where 20,000 markers do not."""
    width, height = size
    pixels = (places - (area.x(), area.y())) / (area.width(), area.height()) * size - 0.5
    shown = ((pixels >= 0) & (pixels < (width - 1, height - 1))).all(axis=1)
    columns, rows = pixels[shown].astype(int).T
    rgba = np.column_stack([rgb[shown], np.full(len(rows), 190, np.uint8)])
    image = np.zeros((height, width, 4), np.uint8)
    for down, across in _DOT:
        image[rows + down, columns + across] = rgba
    return image
