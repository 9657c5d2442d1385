import numpy as np
import pandas as pd
import pytest

from accgui.errors import InputError
from accgui.pulses.profile_files import read_profiles

TIME = np.linspace(-20, 20, 200)
NARROW, WIDE = (0.5 ** ((2 * TIME / width) ** 2) for width in (4, 8))


def widths(path, **options):
    return pytest.approx([p.fwhm_ps for p in read_profiles(path, **options).pulses], rel=5e-3)


@pytest.mark.parametrize(
    ("heading", "per_ps"),
    [("t", 1), ("Time (fs)", 1e3), ("delay_ns", 1e-3), ("t [µs]", 1e-6), ("t", 1e-12), ("x", 1)],
)
def test_time_units_come_from_the_heading_or_the_size(tmp_path, heading, per_ps):
    path = tmp_path / "scan.csv"
    pd.DataFrame({heading: per_ps * TIME, "a": NARROW, "total": WIDE}).to_csv(path, index=False)
    assert widths(path) == [4, 8]


def test_each_profile_takes_its_own_time_column_of_its_own_length(tmp_path):
    short = pd.DataFrame({"t2": 2 * TIME[::2], "b": WIDE[::2]})
    pd.DataFrame({"t1": TIME, "a": NARROW}).join(short).to_csv(tmp_path / "p.csv", index=False)
    assert widths(tmp_path / "p.csv") == [4, 16]
    assert widths(tmp_path / "p.csv", time_unit="ns") == [4000, 16000]


def test_arrays_and_bare_tables_in_their_usual_forms(tmp_path):
    both, pair = np.array([NARROW, WIDE]), np.column_stack([TIME, NARROW])
    np.save(tmp_path / "rows.npy", both)
    np.save(tmp_path / "pair.npy", pair)
    np.savez(tmp_path / "timed.npz", time_fs=1e3 * TIME, shots=both.T)
    np.savetxt(tmp_path / "rows.txt", both)
    np.savetxt(tmp_path / "pair.dat", pair[::-1])
    for name in ("rows.npy", "rows.txt"):
        assert widths(tmp_path / name, step_ps=TIME[1] - TIME[0]) == [4, 8]
        assert not read_profiles(tmp_path / name).pulses[0].is_timed
    assert widths(tmp_path / "timed.npz") == [4, 8]
    assert widths(tmp_path / "pair.npy") == [4]
    assert widths(tmp_path / "pair.dat") == [4]


def test_bad_profiles_are_named_and_the_others_load(tmp_path):
    holed = np.where(np.arange(200) == 90, np.nan, WIDE)
    columns = {
        "t": TIME,
        "dark": 0,
        "good": NARROW,
        "blank": np.nan,
        "words": "off",
        "holed": holed,
    }
    pd.DataFrame(columns).to_csv(tmp_path / "p.csv", index=False)
    loaded = read_profiles(tmp_path / "p.csv")
    assert [pulse.name for pulse in loaded.pulses] == ["good", "holed"]
    assert loaded.indices == [1, 4]
    assert loaded.problems == [
        "p.csv: dark is all zero",
        "p.csv: blank is empty",
        "p.csv: words is not numeric: it holds 'off'",
        "p.csv: holed: missing values were bridged (1)",
    ]


@pytest.mark.parametrize(
    ("array", "complaint"),
    [
        (np.zeros((2, 50)), r"p\[0\] is all zero"),
        (np.zeros((0, 50)), "holds no profile"),
        (np.zeros((2, 3, 50)), "has shape"),
        (NARROW + 0j, "is complex"),
        (np.zeros((100_001, 5), np.uint8), "the limits are"),
    ],
)
def test_a_file_without_a_usable_profile_is_refused(tmp_path, array, complaint):
    np.save(tmp_path / "p.npy", array)
    with pytest.raises(InputError, match=complaint):
        read_profiles(tmp_path / "p.npy")


def test_only_the_profiles_asked_for_are_prepared(tmp_path):
    bell = np.exp(-(np.linspace(-4, 4, 200) ** 2))
    np.save(path := tmp_path / "p.npy", [bell, 0 * bell, bell**2])
    assert read_profiles(path, only={2})[1:] == ([2], [])
    dark = read_profiles(path, only={1})
    assert dark.pulses == [] and "is all zero" in dark.problems[0]
