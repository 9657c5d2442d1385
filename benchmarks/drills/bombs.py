"""How soon files made to exhaust a reader are refused: python -m benchmarks.drills.bombs"""

import os
import sys
import tempfile
from pathlib import Path

from tests.support.bombs import BOMBS, open_all_under_a_cap


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ACCGUI_HOME"] = folder
        results = open_all_under_a_cap(Path(folder))
    print("| File | Time | CPU time |")
    wrong = 0
    for name, (said, wall_s, cpu_s) in results.items():
        print(f"| {name} | {1000 * wall_s:.0f} ms | {1000 * cpu_s:.0f} ms |")
        if BOMBS[name][2] not in said:
            wrong += 1
            print(f"Not refused as it should be: {said[:300]}", file=sys.stderr)
    return int(bool(wrong))


if __name__ == "__main__":
    sys.exit(main())
