"""Each import contract can fail."""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_each_contract_catches_a_forbidden_import(tmp_path):
    only_code = shutil.ignore_patterns("__pycache__", "docs", "resources")
    shutil.copytree(ROOT / "accgui", tmp_path / "accgui", ignore=only_code)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    for folder, module in {
        "machine": "PySide6",
        "tuning": "accgui.plugins.epics",
        "shell": "torch",
        "panels/rf": "accgui.panels.pulses",
    }.items():
        (tmp_path / "accgui" / folder / "offender.py").write_text(f"import {module}\n")
    command = [Path(sys.executable).with_name("lint-imports"), "--no-cache"]
    linted = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "0 kept, 4 broken" in linted.stdout
