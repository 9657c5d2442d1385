"""The default tuner beside the stored peer runs, on the same instances.

python -m benchmarks.tuner.compare [--plot FILE]
"""

import argparse
from collections.abc import Iterator

import numpy as np
import pandas as pd
import torch
from matplotlib.figure import Figure

from accgui.tuning.generators.default import DefaultGenerator
from benchmarks.tuner.peers import Rows, play, stored_runs, vocs
from benchmarks.tuner.problems import FAMILIES, HELD_OUT, Problem, Setting

OURS = "accgui"
STOCK = ("Xopt UCB", "Xopt EI", "Xopt EI TuRBO")


def run_ours(problem: Problem, seed: int) -> dict[str, list]:
    generator = DefaultGenerator(vocs=vocs(problem), seed=seed)

    def propose(*_: object) -> Iterator[Setting]:
        while True:
            yield generator.generate(1)[0]

    def leave_at(_: Problem, rows: Rows) -> int:
        generator.data = pd.DataFrame(rows)
        return generator.best_row()

    return play(problem, propose, seed, leave_at)


def trace(run: dict) -> np.ndarray:
    """The true loss where each budget would leave the machine. A violation earns no gain."""
    loss, left_at = np.array(run["loss"]), run["left_at"]
    return np.where(
        np.array(run["violates"])[left_at], max(loss[0], loss[left_at].max()), loss[left_at]
    )


def rough_share(run: dict) -> float:
    """Evaluations that are worse than the start, or violate a constraint."""
    return np.mean((np.array(run["loss"]) > run["loss"][0]) | np.array(run["violates"], bool))


def gather(family: str) -> dict[str, list[dict]]:
    """Only the instances on which every stock configuration has run."""
    runs = [run for run in stored_runs() if run["family"] == family]
    seeds = set.intersection(*({r["seed"] for r in runs if r["peer"] == peer} for peer in STOCK))
    by_peer = {OURS: [run_ours(FAMILIES[family](seed), seed) for seed in sorted(seeds)]}
    for run in runs:
        if run["seed"] in seeds:
            by_peer.setdefault(run["peer"], []).append(run)
    return by_peer


def plot(results: dict[str, dict[str, list[dict]]], path: str) -> None:
    figure = Figure(figsize=(12, 6), layout="constrained")
    *axes, key = figure.subplots(2, 4).flat
    peers = list(dict.fromkeys(peer for by_peer in results.values() for peer in by_peer))
    for axis, (family, by_peer) in zip(axes, results.items(), strict=False):
        for peer, runs in by_peer.items():
            low, median, high = np.quantile([trace(run) for run in runs], [0.25, 0.5, 0.75], axis=0)
            steps, colour = np.arange(1, len(median) + 1), f"C{peers.index(peer)}"
            axis.plot(steps, median, colour, lw=2.5 if peer == OURS else 1, label=peer)
            axis.fill_between(steps, low, high, color=colour, alpha=0.12, lw=0)
        title = f"{family} (n = {len(by_peer[OURS])})"
        axis.set(title=title, yscale="log", xlabel="evaluations", ylabel="true loss")
    key.legend(*axes[0].get_legend_handles_labels(), loc="center", frameon=False)
    key.axis("off")
    figure.savefig(path, dpi=80)


def report(results: dict[str, dict[str, list[dict]]]) -> None:
    print("family | n | best stock | ours at a third | half | full | rough: ours, UCB, EI")
    shares = np.linspace(0.05, 1, 96)
    ratios, curves, finals = [], [], {}
    for family, by_peer in results.items():
        median = {
            peer: np.median([trace(r) for r in runs], axis=0) for peer, runs in by_peer.items()
        }
        finals[family] = {p: f"{m[-1]:.3g} (n={len(by_peer[p])})" for p, m in median.items()}
        best, budget = min(STOCK, key=lambda peer: median[peer][-1]), len(median[OURS])
        ours = median[OURS][[budget // part - 1 for part in (3, 2, 1)]]
        ratios.append(ours / median[best][-1])
        curves.append(median[OURS][(shares * budget).astype(int) - 1] / median[best][-1])
        rough = [np.mean([rough_share(r) for r in by_peer[p]]) for p in (OURS, *STOCK[:2])]
        cells = [family + " (held out)" * (family in HELD_OUT), len(by_peer[OURS])]
        cells += [f"{median[best][-1]:.3g} ({best})", *(f"{value:.3g}" for value in ours)]
        print(*cells, ", ".join(f"{share:.1%}" for share in rough), sep=" | ")
    print("ours / best stock, geometric mean:", np.exp(np.log(ratios).mean(0)).round(2))
    is_behind = np.log(curves).mean(0) > 0
    print(f"level from {shares[is_behind].max(initial=0) + 0.01:.0%} of the budget on")
    print(pd.DataFrame(finals).to_string())


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--plot")
    path = parser.parse_args().plot
    torch.set_num_threads(1)
    results = {family: gather(family) for family in FAMILIES}
    report(results)
    if path:
        plot(results, path)


if __name__ == "__main__":
    main()
