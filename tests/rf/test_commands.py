import numpy as np
import onnxruntime
import pandas as pd
import pytest
from typer.testing import CliRunner

from accgui.cli import app
from accgui.errors import InputError, MachineError
from accgui.rf.detector import Detector
from accgui.rf.library import SHIPPED_NAME, Version
from tests.rf.support import bells, shipped, simulated, write_machine
from tests.support.commands import accgui


def rf(*arguments):
    return CliRunner().invoke(app, ["rf", *map(str, arguments)], catch_exceptions=False).output


def test_train_then_score_gives_a_row_for_each_pulse(tmp_path):
    normal, pulses = bells(200)[:, 0], bells(10, seed=1)[:, 0]
    normal[3, 3], pulses[4, 20:25], pulses[7, 0] = np.nan, pulses[4, 20:25] + 0.5, np.nan
    np.save(tmp_path / "normal.npy", normal)
    np.savetxt(tmp_path / "pulses.csv", pulses, delimiter=",")
    assert "Dropped 1 corrupt" in rf("train", tmp_path / "normal.npy", "--out", tmp_path / "model")
    rf("score", tmp_path / "model", tmp_path / "pulses.csv", "--out", tmp_path / "scores.csv")
    table = pd.read_csv(tmp_path / "scores.csv")
    assert table["alarm"].tolist() == [0, 0, 0, 0, 1, 0, 0, 1, 0, 0]
    assert table["state"][7] == "not a number"
    expected = Detector.load(tmp_path / "model").score(pulses[:, None])
    np.testing.assert_allclose(table["score"], expected, atol=1e-4)


def test_bad_input_is_one_line_and_status_2(tmp_path):
    (tmp_path / "model").write_text("not a model")
    result = accgui("rf", "score", tmp_path / "model", "p.npy", "--out", tmp_path / "s.csv")
    assert result.returncode == 2
    assert result.stderr.splitlines() == [
        f"accgui: {tmp_path}/model: not an accgui model, or damaged"
    ]
    with pytest.raises(InputError, match="--percentile"):
        rf("train", "p.npy", "--out", "m", "--percentile", "100")


def test_the_onnx_graph_scores_as_the_detector_does(tmp_path):
    rf("onnx", Version(SHIPPED_NAME, 0).path, "--out", tmp_path / "rf.onnx")
    session, pulses = onnxruntime.InferenceSession(tmp_path / "rf.onnx"), simulated(33)
    pulses[5, 0, 100:] -= 0.2
    for batch in (pulses, pulses[:1]):
        (scores,) = session.run(["score"], {"pulses": batch})
        np.testing.assert_allclose(scores, shipped().score(batch), rtol=1e-3, atol=2e-3)


def test_watch_says_how_to_get_a_model_and_learns_one(tmp_path):
    cavity = {"channel": "C", "signals": ["amplitude", "phase"], "samples": 64, "rate": 200}
    machine = write_machine(tmp_path, {"gun": cavity})
    with pytest.raises(MachineError, match=r"gun \(C\) was never scored: no model.*--learn"):
        rf("watch", machine, "--seconds", 1)
    rf("watch", machine, "--learn", 1, "--seconds", 2.5)
    assert "gun: normal (model version 1)" in rf("watch", machine, "--seconds", 1.5)
