"""The dark and the light theme, from one set of tokens."""

from dataclasses import asdict, dataclass
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication


@dataclass(frozen=True)
class Tokens:
    name: str
    window: str
    surface: str
    raised: str
    border: str
    text: str
    muted: str
    accent: str
    on_accent: str
    good: str
    warning: str
    alarm: str
    series: tuple[str, ...]
    """For curves. No red or amber, which are kept for alarms."""


DARK = Tokens(
    "dark", "#16191e", "#1e2229", "#2a303a", "#3a424f", "#e7eaef", "#9aa4b2", "#5aa9ff", "#0b1220",
    "#4cc38a", "#f2b544", "#ff6b6b",
    ("#5aa9ff", "#3ed0c0", "#b692f6", "#a9d65c", "#f09ad3", "#c9b79c", "#7fdcff", "#8d94ff"),
)  # fmt: skip
LIGHT = Tokens(
    "light", "#eef0f4", "#ffffff", "#e2e6ec", "#c3cad4", "#1a1f27", "#586374", "#1565d8", "#ffffff",
    "#177a4b", "#9a6200", "#c62828",
    ("#1565d8", "#0b8a7e", "#7c4dcc", "#5c8a10", "#b5408f", "#7d6a4f", "#1492bf", "#3d42a8"),
)  # fmt: skip

_ICONS = Path(__file__).with_name("icons")

# Widgets choose their look with the properties `role` and `tone`; see widgets.set_look.
_STYLE = """
QToolTip {{ color: {text}; background: {raised}; border: 1px solid {border}; padding: 4px; }}
QLabel[role="headline"] {{ font-size: 17pt; font-weight: 600; }}
QLabel[role="heading"] {{ font-weight: 600; }}
QLabel[role="hint"], QLabel[tone="muted"] {{ color: {muted}; }}
QLabel[tone="accent"] {{ color: {accent}; }}
QLabel[tone="good"] {{ color: {good}; }}
QLabel[tone="warning"] {{ color: {warning}; }}
QLabel[tone="alarm"] {{ color: {alarm}; }}
QFrame[role="card"] {{ background: {surface}; border: 1px solid {border}; border-radius: 6px; }}
QFrame[role="card"][tone="accent"] {{ border-color: {accent}; }}
QFrame[role="card"][tone="warning"] {{ border-color: {warning}; }}
QFrame[role="card"][tone="alarm"] {{ border-color: {alarm}; }}
QFrame[role="banner"] {{ background: {surface}; border-bottom: 3px solid {accent}; }}
QFrame[role="banner"][tone="muted"] {{ border-color: {muted}; }}
QFrame[role="banner"][tone="warning"] {{ border-color: {warning}; }}
QLabel[role="mode"] {{ font-size: 14pt; font-weight: 700; padding: 4px 14px; border-radius: 5px;
    color: {on_accent}; background: {accent}; }}
QLabel[role="mode"][tone="muted"] {{ background: {muted}; }}
QLabel[role="mode"][tone="warning"] {{ background: {warning}; }}
QPushButton {{ background: {raised}; border: 1px solid {border}; border-radius: 5px;
    padding: 5px 12px; }}
QPushButton:hover, QPushButton:focus {{ border-color: {accent}; }}
QPushButton:pressed, QPushButton:checked {{ background: {border}; }}
QPushButton[role="primary"] {{ background: {accent}; color: {on_accent}; font-weight: 600;
    border-color: {accent}; }}
QPushButton[role="stop"] {{ background: #c62828; color: white; font-size: 14pt; font-weight: 700;
    padding: 5px 26px; border-color: #c62828; }}
QPushButton[role="stop"]:pressed {{ background: #8e1c1c; }}
QPushButton[tone="alarm"] {{ color: {alarm}; border-color: {alarm}; font-weight: 600; }}
QPushButton:disabled {{ background: transparent; color: {muted}; border-color: {raised}; }}
QToolButton[role="fold"] {{ border: none; font-weight: 600; padding: 4px 0; }}
QTabWidget::pane {{ border: none; }}
QTabBar {{ qproperty-drawBase: 0; }}
QTabBar::tab {{ padding: 6px 12px; color: {muted}; border-bottom: 2px solid transparent; }}
QTabBar::tab:selected {{ color: {text}; border-bottom-color: {accent}; }}
QTabBar::tab:hover {{ color: {text}; }}
QMainWindow > QTabBar::tab {{ font-size: 12pt; padding: 7px 20px; }}
QHeaderView::section {{ background: {surface}; color: {muted}; border: none; padding: 4px 6px;
    border-bottom: 1px solid {border}; }}
QTableView, QListView, QTreeView, QTextBrowser, QPlainTextEdit {{ border: 1px solid {border};
    border-radius: 4px; gridline-color: {raised}; }}
QTableView {{ selection-background-color: {border}; selection-color: {text}; }}
QLineEdit {{ border: 1px solid {border}; border-radius: 4px; padding: 3px; background: {surface}; }}
QLineEdit:focus {{ border-color: {accent}; }}
QComboBox, QAbstractSpinBox {{ border: 1px solid {border}; border-radius: 4px; padding: 3px 4px;
    background: {surface}; }}
QComboBox:!editable {{ background: {raised}; padding-left: 8px; combobox-popup: 0; }}
QComboBox:focus, QAbstractSpinBox:focus {{ border-color: {accent}; }}
QComboBox:disabled {{ background: transparent; border-color: {raised}; }}
QComboBox::drop-down, QAbstractSpinBox::up-button, QAbstractSpinBox::down-button {{ border: none;
    width: 18px; }}
QComboBox::down-arrow, QAbstractSpinBox::down-arrow {{ image: url("{icons}/down.svg");
    width: 10px; height: 10px; }}
QAbstractSpinBox::up-arrow {{ image: url("{icons}/up.svg"); width: 10px; height: 10px; }}
QCheckBox::indicator, QAbstractItemView::indicator {{ border: 1px solid {muted};
    border-radius: 2px; width: 12px; height: 12px; }}
QCheckBox::indicator:checked, QAbstractItemView::indicator:checked {{ background: {accent};
    border-color: {accent}; image: url("{icons}/tick-{name}.svg"); }}
QCheckBox::indicator:checked:disabled {{ background: {muted}; border-color: {muted}; }}
QDialog {{ border: 1px solid {muted}; }}
QScrollArea {{ border: none; }}
QSplitter::handle {{ background: transparent; }}
QStatusBar::item {{ border: none; }}
"""


class Theme(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.tokens = DARK

    def colour(self, token: str | int, opacity: float = 1.0) -> QColor:
        """A token by its name, or a series colour by its number."""
        series = self.tokens.series
        name = (
            series[token % len(series)] if isinstance(token, int) else getattr(self.tokens, token)
        )
        colour = QColor(name)
        colour.setAlphaF(opacity)
        return colour

    def apply(self, tokens: Tokens) -> None:
        self.tokens = tokens
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        style = _STYLE.format(**asdict(tokens), icons=_ICONS.as_posix())
        if app.styleSheet() == style:
            return
        app.setStyleSheet("")  # styled widgets would keep the old palette
        app.setPalette(self._palette())
        app.setStyleSheet(style)
        self.changed.emit()

    def _palette(self) -> QPalette:
        palette = QPalette(self.colour("raised"), self.colour("window"))
        role = QPalette.ColorRole
        inks = (role.WindowText, role.Text, role.ButtonText)
        for token, roles in {
            "text": inks,
            "surface": (role.Base,),
            "window": (role.AlternateBase,),
            "muted": (role.PlaceholderText,),
            "accent": (role.Highlight, role.Link, role.Accent),
            "on_accent": (role.HighlightedText,),
        }.items():
            for each in roles:
                palette.setColor(each, self.colour(token))
        for each in inks:
            palette.setColor(QPalette.ColorGroup.Disabled, each, self.colour("muted", 0.7))
        return palette


theme = Theme()
