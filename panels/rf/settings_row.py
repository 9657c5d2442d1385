"""The folded settings."""

from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QWidget

from accgui.panels.rf.session import Session
from accgui.rf.alarms import Sensitivity
from accgui.shell.widgets import GAP, STRETCH, label, row, set_tip

_CHOICES = {
    "1 a week": Sensitivity(1 / 21),
    "1 a shift (8 h)": Sensitivity(1.0),
    "1 an hour": Sensitivity(8.0),
    "1 a minute": Sensitivity(480.0),
    "5 % of pulses, as published": Sensitivity(percentile=95.0),
}


class SettingsRow(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        settings = session.settings
        self.false_alarms = QComboBox()
        choices = dict(_CHOICES)
        if settings.sensitivity not in choices.values():
            choices["As in rf.yaml"] = settings.sensitivity
        self.false_alarms.addItems(list(choices))
        self.false_alarms.setCurrentIndex(list(choices.values()).index(settings.sensitivity))
        self.false_alarms.currentTextChanged.connect(
            lambda text: session.configure(**choices[text]._asdict())
        )
        self.span = QDoubleSpinBox(suffix=" s", decimals=0, minimum=1, maximum=36_000)
        self.span.setKeyboardTracking(False)
        self.span.setValue(settings.learn_span_s)
        self.span.valueChanged.connect(lambda seconds: session.configure(learn_span_s=seconds))
        set_tip(self.span, "Up to 4,000 pulses are kept, spread over this time from now on.")
        self.permit = QCheckBox("Hold tuning on an RF alarm")
        self.permit.setChecked(settings.is_permit)
        self.permit.toggled.connect(lambda is_on: session.configure(is_permit=is_on))
        set_tip(self.permit, "Also while the stream is off, or a cavity is off or not scored.")
        layout = row(
            row(label("False alarms for each cavity"), self.false_alarms),
            row(label("Learn from the last"), self.span),
            *(self.permit, STRETCH),
        )
        layout.setSpacing(3 * GAP)
        self.setLayout(layout)
