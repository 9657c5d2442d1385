"""The one reader of array files: .npy, .npz, HDF5 and .mat. None of them can run code."""

import math
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from accgui.errors import InputError
from accgui.records.packing import check_ratio, unpacked_size
from accgui.records.text import check_size

MAX_BYTES = 2_000_000_000
"""Of all the arrays in a file, unpacked."""
_HARMLESS_BYTES = 100_000_000
_CHUNK_BYTES = 2000  # the memory that HDF5 needs to keep track of one chunk
_MAT_HEADER_BYTES = 128
_MAT_COMPRESSED = 15

Arrays = dict[str, np.ndarray]


def read_arrays(path: Path) -> Arrays:
    """The numeric arrays in a file, by name. Groups and structs give names such as "rf/pulses".

    The one array of a .npy file takes the file's name. Text and objects are left out.
    """
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise InputError(f"{path}: not an array file ({', '.join(ARRAY_SUFFIXES)})")
    check_size(path, MAX_BYTES)
    try:
        arrays = reader(path)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except MemoryError:
        raise InputError(f"{path}: there is not enough memory to open it") from None
    except Exception as error:  # each library has its own errors for a damaged file
        raise InputError(f"{path}: not a {path.suffix} file, or damaged ({error})") from None
    if not arrays:
        raise InputError(f"{path}: holds no array of numbers (pickled objects are never loaded)")
    return arrays


def _check_total(size_bytes: int, stored_bytes: int) -> None:
    if size_bytes > MAX_BYTES:
        raise InputError(
            f"its arrays take {size_bytes / 1e9:.3g} GB, and the limit is {MAX_BYTES / 1e9:g} GB"
        )
    check_ratio(size_bytes, stored_bytes, _HARMLESS_BYTES)


def _cells(shape: tuple[int, ...]) -> int:
    """An empty axis does not excuse a huge one, which a caller would loop over."""
    return math.prod(max(1, length) for length in shape)


def _numeric(name: str, value: Any) -> Iterator[tuple[str, np.ndarray]]:
    """The numeric arrays in a value, which may be a struct of others."""
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _numeric(f"{name}/{key}", member)
    elif isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object):
        for index, member in enumerate(value):
            yield from _numeric(f"{name}/{index}", member)
    elif (array := np.asarray(value)).dtype.names == ("real", "imag"):  # MATLAB's complex
        yield name, array["real"] + 1j * array["imag"]
    elif array.dtype.names:
        yield from _numeric(name, {field: array[field] for field in array.dtype.names})
    elif array.dtype.kind in "biufc":
        yield name, array.astype(array.dtype.newbyteorder("="), copy=False)


def _npy_arrays(name: str, file: IO[bytes], file_bytes: int) -> Arrays:
    formats = np.lib.format
    is_first_version = formats.read_magic(file) == (1, 0)
    read_header = (
        formats.read_array_header_1_0 if is_first_version else formats.read_array_header_2_0
    )
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        return {}
    _check_total(_cells(shape) * max(1, dtype.itemsize), MAX_BYTES)
    if math.prod(shape) * dtype.itemsize > file_bytes:
        raise ValueError("it is shorter than its header says")
    file.seek(0)
    return dict(_numeric(name, formats.read_array(file, allow_pickle=False)))


def _read_npy(path: Path) -> Arrays:
    with path.open("rb") as file:
        return _npy_arrays(path.stem, file, path.stat().st_size)


def _read_npz(path: Path) -> Arrays:
    arrays: Arrays = {}
    with zipfile.ZipFile(path) as packed:
        members = [member for member in packed.infolist() if member.filename.endswith(".npy")]
        _check_total(unpacked_size(packed), path.stat().st_size)
        for member in members:
            with packed.open(member) as file:
                arrays |= _npy_arrays(member.filename.removesuffix(".npy"), file, member.file_size)
    return arrays


def _read_hdf5(path: Path) -> Arrays:
    import h5py

    datasets = {}

    def collect(name: str, node: Any) -> None:
        # External and virtual datasets would read other files on this computer.
        is_own = isinstance(node, h5py.Dataset) and not node.external and not node.is_virtual
        if is_own and node.shape is not None and not node.dtype.hasobject and name[0] != "#":
            datasets[name] = node

    with h5py.File(path, "r") as file:
        file.visititems(collect)
        stored_bytes = path.stat().st_size
        _check_total(sum(map(_dataset_bytes, datasets.values())), stored_bytes)
        chunks = sum(map(_chunk_count, datasets.values()))
        check_ratio(chunks * _CHUNK_BYTES, stored_bytes, _HARMLESS_BYTES)
        arrays: Arrays = {}
        for name, node in datasets.items():
            matlab_class = node.attrs.get("MATLAB_class")
            if matlab_class is None:
                arrays.update(_numeric(name, node[()]))
            elif matlab_class != b"char":  # MATLAB stores its axes in reverse
                arrays.update(_numeric(name, node[()].T.squeeze()))
    return arrays


def _dataset_bytes(dataset: Any) -> int:
    """A chunk is unpacked whole, and may be larger than its dataset."""
    return int(max(_cells(dataset.shape), _cells(dataset.chunks or ())) * dataset.dtype.itemsize)


def _chunk_count(dataset: Any) -> int:
    if not dataset.chunks:
        return 1
    return math.prod(-(-n // step) for n, step in zip(dataset.shape, dataset.chunks, strict=True))


def _mat_variable_sizes(file: IO[bytes]) -> Iterator[int]:
    """Unpacked, in bytes. scipy tells only a variable's shape, and nothing of a struct's fields."""
    order = {b"IM": "<", b"MI": ">"}.get(file.read(_MAT_HEADER_BYTES)[-2:])  # format 4 has none
    while order and len(tag := file.read(8)) == 8:
        kind, size = struct.unpack(f"{order}II", tag)
        end = file.tell() + size
        if kind == _MAT_COMPRESSED:
            inner_tag = zlib.decompressobj().decompress(file.read(min(size, 4096)), 8)
            size = struct.unpack(f"{order}II", inner_tag)[1]
        yield size
        file.seek(end)


def _read_mat(path: Path) -> Arrays:
    import h5py
    import scipy.io

    if h5py.is_hdf5(path):  # saved with -v7.3
        return _read_hdf5(path)
    with path.open("rb") as file:
        _check_total(sum(_mat_variable_sizes(file)), path.stat().st_size)
    _check_total(sum(8 * _cells(shape) for _, shape, _ in scipy.io.whosmat(path)), MAX_BYTES)
    arrays: Arrays = {}
    for name, value in scipy.io.loadmat(path, simplify_cells=True).items():
        if not name.startswith("__"):
            arrays.update(_numeric(name, value))
    return arrays


_READERS: dict[str, Callable[[Path], Arrays]] = {
    ".npy": _read_npy,
    ".npz": _read_npz,
    ".mat": _read_mat,
    **dict.fromkeys((".h5", ".hdf5", ".hdf", ".nxs"), _read_hdf5),
}
ARRAY_SUFFIXES = tuple(_READERS)
