import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QFileDialog, QScrollArea

from accgui.panels.pulses import measured_tool
from accgui.panels.pulses.colouring import CHOICES
from accgui.shell.theme import DARK, LIGHT, theme
from tests.support.windows import PATIENCE_MS, click

LEFT = Qt.MouseButton.LeftButton
TIME = np.linspace(-30, 30, 600)


@pytest.fixture
def wait(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)


@pytest.fixture
def bench(open_console, wait, qapp):
    panel = open_console("pulses").docks["pulses"].panel
    wait(lambda: panel.bench and panel.bench.map.cloud.image is not None)
    for _ in range(10):  # each level of the layout settles in a turn of its own
        qapp.processEvents()
    return panel.bench


def pixel(bench, x, y):
    return bench.map.item.getViewBox().mapViewToScene(QPointF(x, y)).toPoint()


def click_map(qtbot, bench, x, y):
    with qtbot.waitSignal(bench.session.changed, timeout=PATIENCE_MS):
        qtbot.mouseClick(bench.map.view.viewport(), LEFT, pos=pixel(bench, x, y))


def save_as(qtbot, wait, bench, action, path):
    click(qtbot, bench, action)
    dialog = next(each for each in bench.findChildren(QFileDialog) if each.isVisible())
    dialog.findChild(object, "fileNameEdit").setText(str(path))
    dialog.accept()
    wait(path.exists)


def test_hover_previews_and_a_click_picks_that_pulse(qtbot, wait, bench):
    qtbot.mouseMove(bench.map.view.viewport(), pixel(bench, 1, 0.6))
    wait(bench.pulse.preview.isVisible)
    assert bench.headline.detail.text().startswith("Under the cursor")
    previewed = bench.pulse.preview.yData
    click_map(qtbot, bench, 1, 0.6)
    assert bench.pulse.profile.yData == pytest.approx(previewed)


def test_dragging_decodes_live_and_marks_the_empty_region(qtbot, wait, bench):
    surface = bench.map.view.viewport()
    qtbot.mousePress(surface, LEFT, pos=pixel(bench, 0, 0.5))
    areas = []
    for place in ((-1, 0.1), (1.5, 0.4), (-2.2, -4)):
        qtbot.mouseMove(surface, pixel(bench, *place))
        wait(lambda place=place: np.allclose(bench.session.current.place, place, atol=0.03))
        areas.append(bench.pulse.profile.yData.sum())
        is_outside = "Outside the populated region" in bench.headline.detail.text()
        assert is_outside == (place[1] == -4) == (bench.map.cursor_mark.points()[0].symbol() == "x")
    qtbot.mouseRelease(surface, LEFT)
    assert areas[1] > 1.5 * areas[0]


def test_a_slider_moves_only_its_own_component(wait, bench):
    session = bench.session
    start = session.current
    expected = session.model.atlas.components(start.latent)
    expected[3] = 2
    bench.shape.sliders[3].setValue(40)
    wait(lambda: session.current is not start)
    assert session.model.atlas.components(session.current.latent) == pytest.approx(
        expected, abs=1e-3
    )


def test_each_colouring_and_theme_paints_the_points_differently(bench):
    pictures = set()
    for tokens, choice in [*((DARK, choice) for choice in CHOICES), (LIGHT, "Family")]:
        theme.apply(tokens)
        bench.map.colour_by.setCurrentText(choice)
        bench.refresh()
        pictures.add(bench.map.cloud.image.tobytes())
    theme.apply(DARK)
    assert len(pictures) == len(CHOICES) + 1


def test_every_tab_fits_a_laptop_and_a_cluster_can_be_picked(qtbot, wait, bench):
    area = bench.window().docks["pulses"].findChild(QScrollArea)
    for index in range(bench.tabs.count()):
        bench.tabs.setCurrentIndex(index)
        qtbot.wait(20)
        assert area.verticalScrollBar().maximum() == area.horizontalScrollBar().maximum() == 0
    bench.tabs.setCurrentWidget(bench.clusters)
    table = bench.clusters.table
    qtbot.mouseClick(table.viewport(), LEFT, pos=table.visualItemRect(table.item(2, 1)).center())
    wait(lambda: bench.headline.answer.text().startswith("Mean of cluster 3"))


def test_morph_then_export_at_a_chosen_duration(qtbot, wait, bench, tmp_path):
    bench.tabs.setCurrentWidget(bench.morph)
    for place, action in (((-1.5, -0.3), "Set A"), ((2, 0), "Set B")):
        click_map(qtbot, bench, *place)
        click(qtbot, bench, action)
    wait(lambda: bench.morph.morph)
    morph = bench.morph.morph
    assert morph.geodesic.rho < 1.004 < morph.straight.rho
    assert bench.morph.scrubber.value() == bench.morph.scrubber.maximum()
    bench.morph.scrubber.setValue(10)
    wait(lambda: bench.headline.answer.text().startswith("53 % along the geodesic"))
    assert bench.pulse.profile.yData == pytest.approx(morph.geodesic.profiles[10], abs=1e-4)
    bench.tabs.setCurrentWidget(bench.export)
    bench.export.duration.setValue(25)
    wait(lambda: "25.0 ps wide" in bench.headline.answer.text())
    save_as(qtbot, wait, bench, "Profile for distgen", tmp_path / "t.dat")
    save_as(qtbot, wait, bench, "Times", tmp_path / "t.csv")
    time, density = np.loadtxt(tmp_path / "t.dat", skiprows=1).T
    assert np.ptp(time[density > density.max() / 2]) == pytest.approx(25, rel=0.02)
    outline = bench.export.histogram.path()
    corners = np.array([(p.x, p.y) for p in map(outline.elementAt, range(outline.elementCount()))])
    tops = corners[len(corners) // 2 :][::-1]
    drawn, _ = np.histogram(pd.read_csv(tmp_path / "t.csv"), np.unique(tops[:, 0]), density=True)
    assert tops[::2, 1] == pytest.approx(100 * drawn)


def test_measured_profiles_load_beside_a_bad_one_and_face_a_target(qtbot, wait, bench, tmp_path):
    gaussians = {f"<b>{rms}": np.exp(-((TIME / rms) ** 2) / 2) for rms in (2, 5)}
    pd.DataFrame({"t": TIME, "dark": 0, **gaussians}).to_csv(tmp_path / "p.csv", index=False)
    bench.window().open_file(tmp_path / "p.csv")
    wait(lambda: bench.headline.answer.text().startswith("Measured pulse: 4.71 ps wide, SNR"))
    assert "dark is all zero" in bench.measured.note.text()
    assert bench.pulse.reconstruction.isVisible()
    click(qtbot, bench, "Set as target")
    bench.measured.table.selectRow(1)
    wait(lambda: bench.headline.answer.text().endswith("3.00 ps from target"))
    save_as(qtbot, wait, bench, "Save table", tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv")["w2_ps"].tolist() == pytest.approx([0, 3], abs=0.01)


def test_fine_tuning_goes_into_use_and_back(qtbot, wait, bench, tmp_path, monkeypatch):
    monkeypatch.setattr(measured_tool, "FINE_TUNE_STEPS", 15)
    depths = np.linspace(0.1, 0.2, 6)[:, None]
    np.save(tmp_path / "own.npy", np.exp(-(TIME**2) / 100) * (1 + depths * np.cos(5 * TIME)))
    bench.load_profiles(tmp_path / "own.npy")
    click(qtbot, bench, "Fine-tune")
    before = bench.session.measured[0].snr_db
    wait(lambda: bench.session.measured[0].snr_db > before)
    assert "now in use" in bench.measured.note.text()
    click(qtbot, bench, "Use the shipped model")
    wait(lambda: bench.session.measured[0].snr_db == before)


def test_following_the_laser_shows_a_disconnect_and_gives_way_to_a_click(qtbot, wait, bench):
    console = bench.session.console
    console.open_machine("doublet")
    click(qtbot, bench, "Follow laser")
    wait(lambda: bench.headline.answer.text().startswith("Live pulse"))
    assert bench.session.current.snr_db > 35
    console.station.faults.set_fault("disconnect", True)
    wait(lambda: bench.headline.answer.text() == "Not live: LASER:PROFILE is disconnected")
    console.station.faults.set_fault("disconnect", False)
    wait(lambda: bench.headline.answer.text().startswith("Live pulse"))
    click_map(qtbot, bench, 0, 0.5)
    assert not bench.live.is_following
