"""A real IOC with every kind of awkward record. It logs each set-point that reaches it.

python awkward_ioc.py PREFIX LOG
"""

import asyncio
import os
import sys
import time
from pathlib import Path

from softioc import asyncio_dispatcher, builder, imports, softioc

prefix, log_path = sys.argv[1], Path(sys.argv[2])
builder.SetDeviceName(prefix.rstrip(":"))
log = log_path.open("a", buffering=1)


def logged(make, name, **fields):
    def note(record, value):
        print(name, value, file=log)
        return True

    return make(name, validate=note, always_update=True, **{"initial_value": 0} | fields)


async def slowly(value):
    await asyncio.sleep(4)


a = logged(builder.aOut, "A", DRVL=-5, DRVH=5, EGU="A")
b = logged(builder.aOut, "B")
logged(builder.aOut, "LOCKED", DISP=1)
logged(builder.aOut, "DENIED", ASG="READONLY")
logged(builder.aOut, "SLOW", on_update=slowly, blocking=True)
logged(builder.longOut, "WHOLE")
logged(lambda name, **fields: builder.mbbOut(name, "out", "in", **fields), "MODE")
builder.records.ao("DISABLED", PINI="YES", VAL=0, DISV=1)
builder.records.ai("UNPROCESSED", VAL=4)
builder.aIn("STUCK", initial_value=0)
builder.stringIn("TEXT", initial_value="ready")
builder.WaveformIn("ARRAY", [1.0, 2.0, 3.0])
clock_step = builder.aOut("CLOCK_STEP", initial_value=0)
inputs = {name: builder.aIn(name, TSE=-2) for name in ("A:GET", "SIZE", "CONSTANT", "NAN", "BAD")}

rules = log_path.with_suffix(".acf")
rules.write_text("ASG(DEFAULT) { RULE(1, WRITE) }\nASG(READONLY) { RULE(1, READ) }\n")
imports.dbCore.asSetFilename(os.fsencode(rules))
builder.LoadDatabase()
softioc.iocInit(asyncio_dispatcher.AsyncioDispatcher())

parent = os.getppid()
announced = False
while os.getppid() == parent:
    stamp = time.time() + clock_step.get()
    inputs["A:GET"].set(a.get(), timestamp=stamp)
    inputs["SIZE"].set(1 + (a.get() - 3) ** 2 + (b.get() + 2) ** 2, timestamp=stamp)
    inputs["CONSTANT"].set(7, timestamp=stamp)
    inputs["NAN"].set(float("nan"), timestamp=stamp)
    inputs["BAD"].set(1, severity=3, alarm=1, timestamp=stamp)
    time.sleep(0.01)
    announced = announced or not print("serving", flush=True)
