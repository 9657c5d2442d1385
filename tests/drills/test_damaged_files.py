"""A damaged file is set aside, and the operator is told, whichever process comes upon it."""

import base64
import json

import pytest

from accgui.shell.preferences import Preferences
from accgui.twin.surrogate.library import locate
from accgui.workers import Worker

JUNK = b"not what it should be" * 100


def test_the_window_tells_of_a_damaged_archive(qtbot, open_console, home):
    (home / "archive.sqlite").write_bytes(JUNK)
    strip = open_console().messages.strip
    qtbot.waitUntil(lambda: "set aside as archive.sqlite.damaged-1" in strip.text.text())
    assert (home / "archive.sqlite.damaged-1").read_bytes() == JUNK


def test_a_layout_that_qt_cannot_read_is_not_overwritten(qtbot, open_console, home):
    content = json.dumps({"layout": base64.urlsafe_b64encode(JUNK).decode()})
    (home / "window.json").write_text(content)
    window = open_console()
    qtbot.waitUntil(lambda: "set aside" in window.messages.strip.text.text())
    window.close()
    assert (home / "window.json.damaged-1").read_text() == content


def test_two_consoles_keep_one_anothers_named_layouts():
    Preferences(named_layouts={"wall": b"old"}).save()
    first, second = Preferences.load(), Preferences.load()
    first.named_layouts |= {"wall": b"new", "night": b"1"}
    second.named_layouts["day"] = b"2"
    first.save()
    second.save()
    assert Preferences.load().named_layouts == {"wall": b"new", "night": b"1", "day": b"2"}


@pytest.mark.parametrize(
    ("file", "target", "call"),
    [
        ("rf-events.sqlite", ["accgui.rf.events:EventStore"], ["events"]),
        ("models/rf/a/v1.safetensors", ["accgui.records.models:ModelStore", "rf"], ["load", "a"]),
    ],
)
def test_what_a_worker_sets_aside_is_told_in_the_console(home, caplog, file, target, call):
    (home / "models/rf/a").mkdir(parents=True)
    (home / "models/rf/a/used").write_text("1")
    (home / file).write_bytes(JUNK)
    worker = Worker("The watch", *target)
    try:
        assert not worker.call(*call)
    finally:
        worker.close()
    assert "set aside" in caplog.text
    assert (home / f"{file}.damaged-1").read_bytes() == JUNK


def test_a_command_sets_a_damaged_surrogate_aside(home, caplog):
    shipped, folder = locate("doublet"), home / "models/surrogate/doublet"
    folder.mkdir(parents=True)
    (folder / "used").write_text("1")
    (folder / "v1.safetensors").write_bytes(JUNK)
    assert locate("doublet") == shipped and "set aside" in caplog.text
