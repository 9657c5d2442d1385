"""Small files that would exhaust a careless reader, and a process that opens them under a cap.

python -m tests.support.bombs FOLDER
"""

import io
import json
import resource
import struct
import subprocess
import sys
import time
import zipfile
import zlib
from pathlib import Path

import h5py
import numpy as np
import openpyxl
import psutil
import scipy.io

from accgui.errors import InputError
from accgui.machine import load_machine
from accgui.records.arrays import read_arrays
from accgui.records.models import load_model
from accgui.records.tables import read_table
from accgui.tuning.exchange.importing import import_path
from accgui.tuning.routine import load_routine

HEADROOM_BYTES = 200_000_000
"""What the process may take beyond its libraries."""
MB = 1_000_000
VOCS = "vocs: {variables: {a: [0, 1]}, objectives: {f0: MINIMIZE}}\n"
LAUGHS = "l0: &l0 [x]\n" + "".join(f"l{n + 1}: &l{n + 1} [{f'*l{n},' * 9}]\n" for n in range(20))
MERGES = "m0: &m0 {a: 1}\n" + "".join(
    f"m{n + 1}: &m{n + 1} {{<<: [*m{n}, *m{n}]}}\n" for n in range(35)
)
LONG_TEXT = f"x: &x {'x' * 100_000}\ndescription: [{'*x,' * 50_000}]\n"
SUM = "max(" + "a," * 1990 + "a)"


def npy_header(shape):
    header = io.BytesIO()
    fields = {"descr": "|u1", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(header, fields)
    return header.getvalue()


def npz(megabytes, method=zipfile.ZIP_DEFLATED, claimed_megabytes=0):
    def write(path):
        with zipfile.ZipFile(path, "w", method) as packed, packed.open("x.npy", "w") as member:
            member.write(npy_header(((claimed_megabytes or megabytes) * MB,)))
            for _ in range(megabytes):
                member.write(bytes(MB))

    return write


def hdf5(shape, packed_chunks=0, **layout):
    def write(path):
        with h5py.File(path, "w") as file:
            dataset, zeros = (
                file.create_dataset("x", shape, "u1", **layout),
                zlib.compress(bytes(MB)),
            )
            for index in range(packed_chunks):
                dataset.id.write_direct_chunk((index * MB,), zeros)

    return write


def mat_struct(path):
    scipy.io.savemat(path, {"rf": {"pulses": np.zeros(220 * MB, "u1")}}, do_compression=True)


def xlsx(rows, sheets=1, preamble=""):
    def write(path):
        book, plain = openpyxl.Workbook(), io.BytesIO()
        for _ in range(sheets - 1):
            book.create_sheet()
        book.save(plain)
        space = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
        head = f'<worksheet xmlns="{space}"><dimension ref="A1"/>'
        sheet = f"{preamble}{head}<sheetData>{rows()}</sheetData></worksheet>"
        with zipfile.ZipFile(plain) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
            for name in old.namelist():
                new.writestr(name, sheet if "worksheets/" in name else old.read(name))

    return write


def far_cells():
    return "".join(f'<row r="{n}"><c r="XFD{n}"><v>1</v></c></row>' for n in range(1, 500))


def model(count, stored_bytes):
    def write(path):
        tensor = {"dtype": "U8", "shape": [count], "data_offsets": [0, count]}
        header = json.dumps({"w": tensor}).encode()
        with path.open("wb") as file:
            file.write(struct.pack("<Q", len(header)) + header)
            file.truncate(file.tell() + stored_bytes)  # a sparse file, which takes no room

    return write


def formulas(texts):
    return VOCS + "formulas:\n" + "".join(f"  f{n}: {text}\n" for n, text in enumerate(texts))


ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
# By file name: the reader, the content or what writes it, and words of the refusal.
BOMBS = {
    "1 TB in the header.npy": (read_arrays, npy_header((10**12,)), "limit is 2 GB"),
    "1.9 GB in the header.npy": (read_arrays, npy_header((1900 * MB,)), "shorter than its header"),
    "endless empty rows.npy": (read_arrays, npy_header((10**12, 0)), "limit is 2 GB"),
    "1.9 GB in the header.npz": (read_arrays, npz(0, claimed_megabytes=1900), "shorter than"),
    "220 MB of zeros.npz": (read_arrays, npz(220), "would unpack"),
    "bzip2.npz": (read_arrays, npz(10, zipfile.ZIP_BZIP2), "only deflate"),
    "1 TB in the header.h5": (read_arrays, hdf5((10**12,), chunks=(MB,)), "limit is 2 GB"),
    "1.5 GB of zeros.h5": (
        read_arrays, hdf5((1500 * MB,), 1500, chunks=(MB,), compression="gzip"), "would unpack",
    ),
    "one chunk of 1.9 GB.h5": (
        read_arrays, hdf5((1,), chunks=(1900 * MB,), maxshape=(None,)), "would unpack",
    ),
    "50 million chunks.h5": (read_arrays, hdf5((50 * MB,), chunks=(1,)), "would unpack"),
    "220 MB in a struct.mat": (read_arrays, mat_struct, "would unpack"),
    "10 million empty cells.xlsx": (
        read_table, xlsx(lambda: f"<row>{'<c/>' * 10 * MB}</row>"), "would unpack",
    ),
    "far columns on 30 sheets.xlsx": (read_table, xlsx(far_cells, sheets=30), "10,000,000 cells"),
    "row 2 billion.xlsx": (read_table, xlsx(lambda: '<row r="2000000000"/>'), "1,048,576 rows"),
    "XML entities.xlsx": (
        read_table,
        xlsx(lambda: "&e10;", preamble=f'<!DOCTYPE x [<!ENTITY e0 "{"x" * 100}">{ENTITIES}]>'),
        "damaged",
    ),
    "1 TB in the header.safetensors": (load_model, model(10**12, 0), "damaged"),
    "5 GB.safetensors": (load_model, model(5000 * MB, 5000 * MB), "larger than the limit"),
    "machine of aliases.yaml": (load_machine, LAUGHS, "aliases expand"),
    "machine of merges.yaml": (load_machine, MERGES, "aliases expand"),
    "machine with a number in base 60.yaml": (load_machine, f"timeout: 1{':1' * 400_000}", "long"),
    "routine of aliases.yaml": (load_routine, VOCS + LAUGHS, "aliases expand"),
    "Badger template of aliases.yaml": (import_path, VOCS + LAUGHS, "aliases expand"),
    "Badger template of one long text.yaml": (import_path, VOCS + LONG_TEXT, "aliases expand"),
    "Xopt run of aliases.yaml": (import_path, f"{VOCS}{LAUGHS}data: *l20", "aliases expand"),
    "formula of 900,000 characters.yaml": (load_routine, formulas(["a+" * 450_000]), "longer than"),
    "formula nested 1,900 deep.yaml": (
        load_routine, formulas(["(" * 1900 + "a" + ")" * 1900]), "not arithmetic",
    ),
    "formula repeated by aliases.yaml": (
        load_routine, formulas([f"&f '{SUM}'", *["*f"] * 450]), "longer than",
    ),
    "formulas in a chain of 20,000.yaml": (
        load_routine, formulas(f"f{n + 1}" for n in range(20_000)), "more than 1,000",
    ),
}  # fmt: skip


def open_all_under_a_cap(folder):
    """For each bomb, how it was refused and the seconds that took."""
    for name, (_, content, _) in BOMBS.items():
        if callable(content):
            content(folder / name)
        else:
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    command = [sys.executable, "-m", __name__, folder]
    root = Path(__file__).parents[2]
    return json.loads(subprocess.run(command, cwd=root, stdout=subprocess.PIPE, check=True).stdout)


def refusal(read, path):
    try:
        read(path)
    except InputError as error:
        return str(error)
    return "it was opened"


if __name__ == "__main__":
    cap = psutil.Process().memory_info().vms + HEADROOM_BYTES
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    results = {}
    for name, (read, _, _) in BOMBS.items():
        began, cpu_began = time.perf_counter(), time.process_time()
        said = refusal(read, Path(sys.argv[1], name))
        results[name] = said, time.perf_counter() - began, time.process_time() - cpu_began
    print(json.dumps(results))
