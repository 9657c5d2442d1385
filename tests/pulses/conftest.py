import numpy as np
import pytest

from accgui.paths import RESOURCES
from accgui.pulses.dataset import simulate_profiles, training_count
from accgui.pulses.model import KIND, NAME, load_pulse_model


@pytest.fixture(scope="session")
def model():
    return load_pulse_model(RESOURCES / "models" / KIND / f"{NAME}.safetensors")


@pytest.fixture(scope="session")
def held_out(model):
    """Indices into the atlas, and their profiles, simulated afresh."""
    indices = training_count(len(model.atlas.latents)) + np.arange(200)
    return indices, simulate_profiles(model.atlas.settings[indices]).profiles
