"""The manual's examples run as they are printed."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[1] / "docs"


@pytest.mark.parametrize(("page", "printed"), [("python", "finished {'Q1'"), ("tuner", "Name: ")])
def test_the_first_python_example_runs_without_qt(tmp_path, page, printed):
    code = re.search(r"```python\n(.*?)```", (DOCS / f"{page}.md").read_text(), re.S)[1]
    script = tmp_path / "example.py"
    script.write_text(f"{code}\nimport sys\nassert 'PySide6' not in sys.modules\n")
    assert printed in subprocess.check_output([sys.executable, script], text=True)
