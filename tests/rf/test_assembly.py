import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from accgui.machine.waveforms import ArrayUpdate, WaveformSpec
from accgui.rf.assembly import Assembler
from accgui.rf.states import State


def assembler(**layout):
    return Assembler(WaveformSpec(signals=["I", "Q"], samples=2, **layout))


def update(channel, *values, stamp=1e9):
    return ArrayUpdate(channel, np.array(values, float), stamp)


def test_one_combined_array_is_one_pulse():
    pulses = assembler(channel="A").add([update("A", 1, 2, 3, 4)])
    assert pulses.values.tolist() == [[[1, 2], [3, 4]]]


@given(
    st.sets(st.integers(0, 300), min_size=1), st.integers(1, 9), st.sampled_from([0, 2**24 - 99])
)
def test_every_gap_in_the_ids_is_counted_across_batches_and_the_wrap(kept, batch, start):
    rows = [[(start + number) % 2**24, 1, 2, 3, 4] for number in sorted(kept)]
    joiner = assembler(channel="A", pulse_id=True)
    arrays = [update("A", *np.ravel(rows[i : i + batch])) for i in range(0, len(rows), batch)]
    assert sum(joiner.add([array]).number for array in arrays) == len(kept)
    assert joiner.lost == max(kept) - min(kept) + 1 - len(kept)


def test_a_restarted_source_loses_nothing():
    joiner = assembler(channel="A", pulse_id=True)
    joiner.add([update("A", 5000, 1, 2, 3, 4), update("A", 0, 1, 2, 3, 4)])
    assert joiner.lost == 0


@pytest.mark.parametrize("values", [(), (1,), (1, 2, 3), (1, 2, 3, 4, 5)])
def test_a_wrong_length_is_a_state_and_keeps_its_place(values):
    good = update("A", 1, 2, 3, 4)
    pulses = assembler(channel="A").add([good, update("A", *values), good])
    assert list(pulses.states) == [0, State.WRONG_LENGTH, 0]


def test_a_record_that_was_never_processed_is_no_pulse():
    assert assembler(channel="A").add([update("A", 0, 0, 0, 0, stamp=631152000)]) is None


@given(st.sets(st.integers(0, 40)), st.sets(st.integers(0, 40)), st.booleans())
def test_separate_channels_pair_only_their_own_pulses(with_i, with_q, has_ids):
    joiner = assembler(channels=["I", "Q"], pulse_id=has_ids, rate=100)
    updates = [
        update(channel, *[n] * (2 + has_ids), stamp=1e9 + n / 100 + delay)
        for channel, numbers, delay in (("I", with_i, 0), ("Q", with_q, 0.002))
        for n in numbers
    ]
    parts = [joiner.add([each]) for each in sorted(updates, key=lambda each: each.stamp)]
    found = [part.values.ravel().tolist() for part in parts if part is not None]
    assert found == [[n] * 4 for n in sorted(with_i & with_q)]


def test_pairing_recovers_from_a_restart_that_one_channel_missed():
    joiner = assembler(channels=["I", "Q"], pulse_id=True)
    updates = [update("I", 900, 1, 1), *(update(c, n, 1, 1) for n in range(5) for c in "IQ")]
    parts = [joiner.add([each]) for each in updates]
    assert [part.ids[0] for part in parts if part is not None] == [0, 1, 2, 3, 4]
