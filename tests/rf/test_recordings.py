import h5py
import numpy as np
import pandas as pd
import pytest

from accgui.errors import InputError
from accgui.rf.recordings import read_recording
from tests.rf.support import bells

PULSES = bells(6, 2, 20)
FLAT = PULSES.reshape(6, -1)


def test_array_files(tmp_path):
    np.save(tmp_path / "real.npy", PULSES)
    np.save(tmp_path / "complex.npy", PULSES[:, 0] + 1j * PULSES[:, 1])
    np.savez(tmp_path / "named.npz", labels=np.arange(6), shots=PULSES)
    np.savez(tmp_path / "apart.npz", Q=PULSES[:, 1], I=PULSES[:, 0])
    with h5py.File(tmp_path / "grouped.h5", "w") as file:
        file["rf/pulses"], file["rf/other"] = PULSES, 2 * PULSES
    for path in tmp_path.iterdir():
        np.testing.assert_array_equal(read_recording(path).pulses, PULSES, path.name)


def test_one_of_several_arrays_must_be_chosen(tmp_path):
    np.savez(tmp_path / "two.npz", a=PULSES, b=2 * PULSES)
    with pytest.raises(InputError, match="--array from a, b"):
        read_recording(tmp_path / "two.npz")
    assert read_recording(tmp_path / "two.npz", array="b").pulses[0, 0, 0] == 2 * PULSES[0, 0, 0]


def test_flat_rows_are_split_by_option_model_or_headings(tmp_path):
    plain, headed = tmp_path / "plain.csv", tmp_path / "headed.csv"
    np.savetxt(plain, FLAT, delimiter=",")
    headings = ",".join(["time", *(f"{signal}{n}" for signal in "IQ" for n in range(20))])
    np.savetxt(headed, np.c_[np.arange(6) / 10, FLAT], delimiter=",", header=headings, comments="")
    assert read_recording(plain).pulses.shape == (6, 1, 40)
    for found in (read_recording(plain, signals=2), read_recording(plain, (2, 20))):
        np.testing.assert_allclose(found.pulses, PULSES)
    np.testing.assert_allclose(read_recording(headed).pulses, PULSES)
    assert read_recording(headed).signals == ["I", "Q"]


def test_a_leading_label_is_no_sample(tmp_path):
    np.savetxt(tmp_path / "beats.tsv", np.c_[[1, 1, 2, 1, 3, 1], FLAT], delimiter="\t")
    for shape in (None, (1, 40)):
        found = read_recording(tmp_path / "beats.tsv", shape)
        np.testing.assert_allclose(found.pulses[:, 0], FLAT)
        assert "column 1" in found.notes[0]


def test_sample_numbers_above_the_rows_are_no_pulse(tmp_path):
    pd.DataFrame(FLAT).to_csv(tmp_path / "indexed.csv")
    np.savetxt(tmp_path / "from one.csv", np.vstack([np.arange(1, 41), FLAT]), delimiter=",")
    for path in tmp_path.iterdir():
        np.testing.assert_allclose(read_recording(path).pulses[:, 0], FLAT)


def test_a_bad_cell_spoils_only_its_pulse(tmp_path):
    (tmp_path / "p.csv").write_text("1.5,2.5,3.5,4.5\n1.5,oops,3.5,4.5\n1.5,2.5,3.5,4.5\n")
    pulses = read_recording(tmp_path / "p.csv").pulses
    assert np.isfinite(pulses).all(axis=(1, 2)).tolist() == [True, False, True]


def test_a_capture_is_cut_into_windows(tmp_path):
    rows = np.c_[np.arange(200) * 0.5 - 64, np.arange(200), -np.arange(200)]
    np.savetxt(tmp_path / "cw.txt", rows, delimiter="\t", header="Time (ms)\tG\tP", comments="")
    found = read_recording(tmp_path / "cw.txt")
    assert (found.pulses.shape, found.signals) == ((3, 2, 64), ["G", "P"])
    assert found.pulses[1, :, 0].tolist() == [64, -64]
    assert (found.times.tolist(), found.rate_hz) == ([-64, -32, 0], pytest.approx(1 / 0.032))
    assert read_recording(tmp_path / "cw.txt", window=50).pulses.shape == (4, 2, 50)


def test_a_wrong_shape_names_the_file_and_both_shapes(tmp_path):
    np.save(tmp_path / "p.npy", PULSES)
    with pytest.raises(InputError, match=r"p\.npy: .* 2 signals × 20 samples, but 2 signals × 256"):
        read_recording(tmp_path / "p.npy", (2, 256))
