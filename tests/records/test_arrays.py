import h5py
import numpy as np
import pytest
import scipy.io

from accgui.errors import InputError
from accgui.records.arrays import read_arrays

PULSES = np.arange(24.0).reshape(2, 3, 4)


def test_numpy_files(tmp_path):
    np.save(tmp_path / "pulses.npy", np.asfortranarray(PULSES.astype(">f8")))
    np.savez_compressed(tmp_path / "all.npz", pulses=PULSES, names=["a"], objects=np.array([{}]))
    for name in ("pulses.npy", "all.npz"):
        arrays = read_arrays(tmp_path / name)
        np.testing.assert_equal(arrays, {"pulses": PULSES})
        assert arrays["pulses"].dtype.isnative


def test_hdf5_groups_are_read_and_other_files_are_not(tmp_path):
    (tmp_path / "other.bin").write_bytes(bytes(8))
    with h5py.File(tmp_path / "rf.h5", "w") as file:
        file["rf/pulses"], file["title"] = PULSES, "text"
        file.create_dataset("outside", (1,), "f8", external=[(tmp_path / "other.bin", 0, 8)])
    np.testing.assert_equal(read_arrays(tmp_path / "rf.h5"), {"rf/pulses": PULSES})


def test_both_matlab_formats_give_the_same_arrays(tmp_path):
    wave = np.array([1 + 2j, 3 - 4j])
    scipy.io.savemat(tmp_path / "old.mat", {"rf": {"pulses": PULSES}, "wave": wave, "text": "x"})
    with h5py.File(tmp_path / "new.mat", "w", userblock_size=512) as file:
        file["rf/pulses"] = PULSES.T
        file["wave"] = wave.view([("real", "f8"), ("imag", "f8")])[:, None]
        file["text"] = np.array([120], "u2")
        for name, kind in (("rf/pulses", "double"), ("wave", "double"), ("text", "char")):
            file[name].attrs["MATLAB_class"] = np.bytes_(kind)
    for name in ("old.mat", "new.mat"):
        np.testing.assert_equal(read_arrays(tmp_path / name), {"rf/pulses": PULSES, "wave": wave})


def test_pickled_objects_are_never_loaded(tmp_path):
    np.save(tmp_path / "objects.npy", np.array([{"a": 1}]))
    with pytest.raises(InputError, match="pickled objects are never loaded"):
        read_arrays(tmp_path / "objects.npy")


def test_a_small_file_that_declares_a_huge_array_is_refused(tmp_path):
    with (tmp_path / "huge.npy").open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
        np.lib.format.write_array_header_1_0(file, header)
    with h5py.File(tmp_path / "huge.h5", "w") as file:
        file.create_dataset("zeros", (10**6, 10**6), "f8", chunks=(10, 10))
    for name in ("huge.npy", "huge.h5"):
        with pytest.raises(InputError, match="the limit is 2 GB"):
            read_arrays(tmp_path / name)


@pytest.mark.parametrize("suffix", [".npy", ".npz", ".h5", ".mat", ".bin"])
@pytest.mark.parametrize("content", [b"", b"time,value\n1,2\n" * 20])
def test_a_damaged_file_is_named(tmp_path, suffix, content):
    (path := tmp_path / f"bad{suffix}").write_bytes(content)
    with pytest.raises(InputError, match=f"bad{suffix}: not a"):
        read_arrays(path)


def test_large_packed_data_that_is_no_bomb_opens(tmp_path, monkeypatch):
    monkeypatch.setattr("accgui.records.arrays._HARMLESS_BYTES", 0)
    pulses = np.random.default_rng(0).integers(0, 4, (100, 256)).astype(float)
    np.savez_compressed(tmp_path / "a.npz", pulses=pulses)
    scipy.io.savemat(tmp_path / "a.mat", {"pulses": pulses, "text": "x"}, do_compression=True)
    scipy.io.savemat(tmp_path / "b.mat", {"pulses": pulses}, format="4")
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("pulses", data=pulses, chunks=(1, 256), compression="gzip")
    for path in tmp_path.iterdir():
        np.testing.assert_equal(read_arrays(path), {"pulses": pulses})
