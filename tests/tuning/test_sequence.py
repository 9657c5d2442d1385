import time

import pytest

from accgui.machine import Station, load_machine
from accgui.records.archive import Archive
from accgui.tuning.decay import DecayChain
from accgui.tuning.routine import load_routine
from accgui.tuning.run import Run
from accgui.tuning.sequence import Sequence, SequenceRun


def test_a_stopped_sequence_is_taken_up_where_it_was(bench):
    sections = [
        {
            "name": knob,
            "vocs": {"variables": {knob: [-8, 8]}, "objectives": {"size": "MINIMIZE"}},
            "formulas": {"transmission": "1 / size"},
            "budget": 12,
            "settle": 0,
        }
        for knob in "ab"
    ]
    sequence = Sequence(name="line", good_tune={"a": 2, "b": 1}, sections=sections)
    parts = sequence, bench.station, bench.archive, bench.advisor

    def stop_in_the_second_section():
        if sum(channel == "B" for channel, *_ in bench.writes) == 3:
            bench.gate.disarm("Stop")

    bench.backend.after_write = stop_in_the_second_section
    first, second = SequenceRun(*parts).execute(seed=0)
    assert first.record.start == {"a": 2} and (first.is_done, second.is_done) == (True, False)
    bench.backend.after_write, written = bool, len(bench.writes)
    bench.gate.arm()
    again = SequenceRun(*parts)
    assert again.can_resume
    results = again.execute(resume=True, seed=0)
    assert {channel for channel, *_ in bench.writes[written:]} == {"B"}
    assert results[1].record.id == second.record.id and len(results[1].record.evaluations) == 12
    assert results[1].transmission() == pytest.approx(1, abs=0.2)
    assert not SequenceRun(*parts).can_resume


def test_the_net_rate_of_the_ion_line_is_its_implantation_rate(advisor, monkeypatch):
    fit = DecayChain.fit_beam_off  # slow, as its first import is on a busy computer
    monkeypatch.setattr(DecayChain, "fit_beam_off", lambda *data: (time.sleep(2), fit(*data))[1])
    archive = Archive()
    routine = load_routine("ion-section-1").changed(
        budget=3,
        settle=1,
        initial={"points": [{"S1_X1": 100, "S1_Q1": 400}, {"S1_X1": 0, "S1_Q1": 700}]},
    )
    line = load_machine("ion-line")
    # The same 10 s of decay on a slower clock, where a busy computer's delays count for little.
    slower = line.simulator.model_copy(update={"clock_speed": 10})
    with Station(line.model_copy(update={"simulator": slower}), archive.journal) as station:
        station.gate.arm()
        found, spoiled, back = Run(routine, station, archive, advisor).execute().record.evaluations
    assert [w.target for w in archive.journal.writes() if w.knob == "shutter"] == [2000, 0]
    assert found["rate0_net"] == pytest.approx(5000, rel=0.05)
    assert spoiled["rate1_net"] < 0.7 * found["rate1_net"]
    assert back["rate1_net"] == pytest.approx(found["rate1_net"], rel=0.05)
