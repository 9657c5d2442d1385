import base64
import contextlib
import csv
import html.parser
import json
from dataclasses import replace

import numpy as np
import pytest

from accgui.errors import AccguiError, InputError
from accgui.records.archive import Archive
from accgui.records.journal import Write
from accgui.tuning.catalogue import GENERATORS
from accgui.tuning.exchange import export_csv, export_run, export_xopt, import_path, post_to_logbook
from accgui.tuning.exchange.outline import Outline, verdict
from tests.support.commands import accgui
from tests.tuning.exchange.samples import VOCS, badger_data, badger_file, own_run

MARKUP = "<script>alert(1)</script> $x^$"


@pytest.fixture
def archive():
    with contextlib.closing(Archive()) as archive:
        yield archive


def test_the_table_has_a_row_an_evaluation_in_full_precision(tmp_path):
    export_csv(own_run(), tmp_path / "run.csv")
    rows = list(csv.DictReader((tmp_path / "run.csv").read_text().splitlines()))
    assert list(rows[0]) == ["time", "status", "Q1", "Q2", "size", "loss", "origin", "note"]
    assert rows[0]["time"] == "2023-11-14T22:13:20.000+00:00"
    assert (rows[3]["status"], rows[3]["size"], rows[3]["note"]) == ("failed", "", "'=stale")
    assert float(rows[4]["Q1"]) == 0.1 + 0.2


@pytest.mark.parametrize("suffix", [".csv", ".yaml"])
def test_an_export_imports_again(archive, tmp_path, suffix):
    run = archive.add_run(own_run())
    export_run(run.id, tmp_path / f"run{suffix}")
    again = archive.run(*import_path(tmp_path / f"run{suffix}").runs)
    for ours, theirs in zip(run.evaluations, again.evaluations, strict=True):
        assert (ours.values, ours.status, ours.time) == (theirs.values, theirs.status, theirs.time)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", GENERATORS)
def test_xopt_loads_the_export(tmp_path, name):
    from xopt import Xopt

    kind = GENERATORS[name]
    vocs = (
        VOCS
        if kind.one_objective
        else VOCS | {"objectives": {"size": "MINIMIZE", "loss": "MAXIMIZE"}, "constraints": {}}
    )
    critical = [] if kind.constraints else ["loss"]
    run = own_run(generator={"name": name, "beta": 3}, vocs=vocs, critical=critical)
    export_xopt(run, tmp_path / "run.yaml")
    loaded = Xopt.from_file(str(tmp_path / "run.yaml"))
    np.testing.assert_equal(loaded.data["size"].to_numpy(float), run.column("size"))
    assert loaded.data["xopt_error"].tolist() == [False, False, False, True, False]
    assert loaded.vocs.variables["Q2"].domain == [0, 10]
    assert not kind.uses_beta or loaded.generator.beta == 9


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.texts = set(), [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.texts.append(text)


def test_the_report_is_one_file_in_which_text_stays_text(archive, tmp_path):
    run = own_run(MARKUP)
    run = archive.add_run(replace(run, notes=MARKUP, units=run.units | {"loss": MARKUP}))
    archive.journal.announce([Write("doublet", "Q1", "PV", 0, 1.2345678, "me", MARKUP, run.id)])
    export_run(run.id, tmp_path / "report.html")
    page = Page((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert "script" not in page.tags
    assert {MARKUP, "size 9.00 → 2.00 mm", "0.3000 A", "β 2 → 3", "1.2345678 A"} <= set(page.texts)
    (picture,) = page.links
    assert base64.b64decode(picture.removeprefix("data:image/png;base64,")).startswith(b"\x89PNG")


def test_a_site_logbook_is_found_by_its_entry_point(archive, tmp_path, monkeypatch):
    (tmp_path / "site_logbook.py").write_text(
        "import json\ndef post(entry): return json.dumps([entry.title, entry.text])\n"
    )
    (info := tmp_path / "site_logbook-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: site-logbook\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[accgui.logbooks]\nelog = site_logbook:post\nbroken = site_logbook:gone\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    run = archive.add_run(own_run())
    title, text = json.loads(post_to_logbook(run.id, "elog"))
    assert title == "focus: size 9.00 → 2.00 mm"
    assert "Q2: 5.000 A → 4.000 A" in text
    with pytest.raises(AccguiError, match="the logbook broken failed"):
        post_to_logbook(run.id, "broken")
    with pytest.raises(InputError, match="did you mean 'elog'"):
        post_to_logbook(run.id, "elgo")


def test_only_feasible_points_count_as_best():
    run = own_run()
    assert Outline(run).best_so_far("size").tolist() == [9, 4, 4, 4, 2]
    infeasible = Outline(replace(run, best=2, id=2))
    assert infeasible.answer() == "size 9.00 → 1.00 mm, constraints not met"
    assert (
        verdict([infeasible, Outline(replace(run, id=1))]) == "Best size: 2.00 mm in run 1, focus"
    )


def test_the_commands(archive, tmp_path):
    archive.add_run(own_run())
    imported = accgui("runs", "import", badger_file(tmp_path / "run.yaml", data=badger_data()))
    assert (imported.returncode, imported.stdout.split()[-1]) == (0, "2")
    assert "β = 3" in imported.stderr
    _, line = accgui("runs", "list", "LINAC", "q2").stdout.splitlines()
    assert line.split()[:2] == ["2", "quads"]
    assert accgui("runs", "export", 2, "--out", tmp_path / "run.csv").returncode == 0
    assert len((tmp_path / "run.csv").read_text().splitlines()) == 13
    missing = accgui("runs", "export", 3, "--out", tmp_path / "run.csv")
    assert (missing.returncode, missing.stderr) == (2, "accgui: there is no run 3 in the archive\n")
