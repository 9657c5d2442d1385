"""Trains the model that ships with accgui: python -m benchmarks.rf.ship"""

import numpy as np

from accgui.plugins.simulator.cavity import CavitySource
from accgui.records.models import SHIPPED, ModelStore, save_model
from accgui.rf.layout import Options
from accgui.rf.library import SHIPPED_NAME
from accgui.rf.training import train
from benchmarks.rf.faults import SPEC

if __name__ == "__main__":
    pulses = CavitySource(SPEC, np.random.default_rng(0)).pulses(12_000, [])
    model = train(pulses, Options(source="simulated pulses"))
    save_model(model, ModelStore("rf").path(SHIPPED_NAME, SHIPPED))
    print(model.card.model_dump_json(indent=2))
