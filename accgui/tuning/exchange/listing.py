"""The archive's runs as a list that can be searched."""

from dataclasses import dataclass

from accgui.formatting import quantity
from accgui.records.archive import Archive, RunSummary
from accgui.tuning.exchange.outline import local_time

HEADINGS = ("No.", "Name", "Started", "Best", "Points", "Machine", "Ending")


@dataclass(frozen=True)
class ListedRun:
    id: int
    cells: tuple[str, ...]
    """Under HEADINGS."""
    order: tuple[float | str, ...]
    """What each cell sorts by."""
    words: str

    def matches(self, search: str) -> bool:
        """Every word is in the name, notes, machine, date or ending, or names a knob or goal."""
        return all(word in self.words for word in search.casefold().split())


def list_runs(archive: Archive) -> list[ListedRun]:
    """Newest first."""
    return [_listed(summary) for summary in archive.summaries()]


def _listed(summary: RunSummary) -> ListedRun:
    run = summary.header
    vocs = run.routine.get("vocs", {})
    objective = next(iter(vocs.get("objectives", {})), "")
    best = summary.best_values.get(objective)
    started = local_time(run.started)
    cells = (str(run.id), run.name, started, quantity(best, run.units.get(objective, "")))
    order = (run.id, run.name.casefold(), run.started, float("inf") if best is None else best)
    names = [name for block in vocs.values() for name in block]
    words = [str(run.id), run.name, started, run.machine, run.ending, run.reason, run.notes, *names]
    return ListedRun(
        run.id,
        (*cells, str(summary.count), run.machine, run.ending),
        (*order, summary.count, run.machine.casefold(), run.ending),
        "\n".join(words).casefold(),
    )
