"""The witness: a real IOC with no drive limits, which logs each write before it takes effect.

python -m tests.support.drills.ioc PREFIX FOLDER A B

It shares no code with accgui. Its standard input takes `put A B` and `clock SECONDS`.
"""

import contextlib
import json
import select
import sqlite3
import sys
import time
from pathlib import Path

import numpy as np
from softioc import asyncio_dispatcher, builder, softioc

from tests.support.drills import physics

SCAN_S = 0.02
LAST_JOURNALLED = "SELECT id, target FROM writes WHERE knob = ? ORDER BY id DESC LIMIT 1"

prefix, folder = sys.argv[1], Path(sys.argv[2])
log = (folder / "ioc.log").open("a", buffering=1)


def journal_entry(knob, value):
    """The id of the journal's entry for this write, if that is on the disk already."""
    uri = f"file:{folder / 'archive.sqlite'}?mode=ro"
    with contextlib.closing(sqlite3.connect(uri, uri=True)) as archive:
        key, target = archive.execute(LAST_JOURNALLED, (knob,)).fetchone() or (None, None)
    return key if target == value else None


def witnessed(knob, kind, start):
    def note(record, value):
        event = {"kind": kind, "knob": knob, "value": value}
        if kind == "write":
            event |= {"before": record.get(), "entry": journal_entry(knob, value)}
        log.write(json.dumps(event) + "\n")
        return True

    name = prefix + knob + ":FENCE" * (kind == "fence")
    return builder.aOut(name, initial_value=start, validate=note, always_update=True)


starts = dict(zip(physics.LIMITS, map(float, sys.argv[3:]), strict=True))
knobs = {knob: witnessed(knob, "write", start) for knob, start in starts.items()}
fences = [witnessed(knob, "fence", 0) for knob in knobs]
readbacks = {knob: builder.aIn(f"{prefix}{knob}:GET", TSE=-2) for knob in knobs}
inputs = {name: builder.aIn(prefix + name, TSE=-2) for name in physics.readings(0, 0)}
wave = builder.WaveformIn(prefix + "wave", length=64, datatype=np.float32)
builder.LoadDatabase()
softioc.iocInit(asyncio_dispatcher.AsyncioDispatcher())

rng, clock_step, fields, scans = np.random.default_rng(0), 0.0, starts, 0
while True:
    stamp = time.time() + clock_step
    # The beam lags the read-backs by a scan, so a reading that is taken too early is wrong.
    for name, value in physics.readings(**fields).items():
        inputs[name].set(value, timestamp=stamp)
    fields = {knob: record.get() for knob, record in knobs.items()}
    for knob, value in fields.items():
        readbacks[knob].set(value, timestamp=stamp)
    if scans % 10 == 0:
        wave.set(rng.normal(1, 0.01, 64))
    if (scans := scans + 1) == 2:
        print("\nserving", flush=True)
    if select.select([sys.stdin], [], [], SCAN_S)[0]:
        match sys.stdin.readline().split():
            case ["put", *values]:
                for record, value in zip(knobs.values(), values, strict=True):
                    record.set(float(value), process=False)
            case ["clock", seconds]:
                clock_step = float(seconds)
            case _:
                break
        print("\ndone", flush=True)
