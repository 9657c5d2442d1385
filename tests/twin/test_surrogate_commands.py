"""`accgui surrogate`."""

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from accgui.cli import app
from accgui.errors import InputError
from accgui.records.archive import Archive
from accgui.records.runs import Evaluation, RunRecord
from tests.support.commands import accgui


def run(line):
    return CliRunner().invoke(app, ["surrogate", *line.split()], catch_exceptions=False).output


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    a, b = np.random.default_rng(0).uniform(0, 1, (2, 50))
    table = pd.DataFrame({"note": "fine", "a": a, "b": b, "c": a + 2 * b, "d": a * b})
    table.astype(object).mask(table.index.to_series() == 9, "error", axis=0).to_csv("t.csv")
    return table


def test_train_then_predict_gives_a_row_for_each_row(tmp_path):
    said = run("train t.csv --inputs a,b --outputs c,d --out deep/model --effort 0.1")
    assert "1 row of 50 left out" in said
    (tmp_path / "new.csv").write_text("b;a\n0,5;0,25\n0,5;9\nn/a;0,5\n")
    result = accgui("surrogate", "predict", "deep/model", "new.csv", "--out", "out.csv")
    assert (result.returncode, result.stderr) == (0, "")
    out = pd.read_csv("out.csv")
    assert list(out.in_domain) == [1, 0, 0]
    assert (out.c[0], out.d[0]) == pytest.approx((1.25, 0.125), abs=0.02)
    assert out.c_std[1] > 10 * out.c_std[0] > 0
    assert out.loc[1].notna().all() and np.isnan(out.c[2])


def test_archived_runs_train_a_stored_model(table):
    rows = tuple(Evaluation(row) for row in table[["a", "b", "c"]].to_dict("records"))
    routine = {"vocs": {"variables": {"a": [0, 1], "b": [0, 1]}}}
    archive = Archive()
    number = archive.add_run(RunRecord("r", "line", routine, {}, {"c": "mm"}, rows)).id
    archive.close()
    run(f"train --runs {number} --name mine --effort 0.1")
    values = dict(line.split(" = ") for line in run("solve mine c=2").splitlines()[:3])
    assert float(values["a"]) + 2 * float(values["b"]) == pytest.approx(2, abs=0.02)
    assert values["c"].endswith("mm")


def test_a_lattice_is_sampled_into_a_table():
    run("sample matching --samples 10 --inputs Q2 --outputs size_y --out s.csv")
    written = pd.read_csv("s.csv")
    assert list(written) == ["Q2", "size_y"] and written.size_y.nunique() == 10


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("train t.csv --inputs a,B --outputs c --out m", "did you mean 'b'"),
        ("train t.csv --inputs a --outputs a --out m", "'a' is named twice"),
        ("train t.csv --inputs a --outputs note --out m", "'note' holds no numbers"),
        ("train t.csv --out m", "--inputs and --outputs"),
        ("train t.csv --inputs a --outputs c --out .", "is a folder"),
        ("train --out m", "nothing to train on"),
        ("train --runs 7 --out m", "no run 7"),
        ("train --machine doublet --samples 999999999 --out m", "1 to 200,000"),
        ("train --machine doublet --inputs Q7 --out m", "unknown knob 'Q7'"),
        ("predict t.csv t.csv --out o.csv", "not an accgui model"),
        ("predict dublet t.csv --out o.csv", "did you mean 'doublet'"),
        ("predict doublet t.csv --out o.csv", "unknown column 'Q1'"),
    ],
)
def test_bad_input_is_named(line, said):
    with pytest.raises(InputError, match=said):
        run(line)
