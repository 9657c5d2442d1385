from accgui.machine import MachineSpec
from accgui.plugins.epics.ioc import client_spec, served_spec
from tests.support.bench import MACHINE


def test_a_real_machines_stand_in_shares_no_name_with_it():
    real = MachineSpec.model_validate(MACHINE | {"backend": "epics"})
    client = client_spec(served_spec(real, "SIM:"), "127.0.0.1")
    assert client.name != real.name
    assert client.channels() == [f"SIM:{channel}" for channel in real.channels()]
    assert client.knobs["a"].max_step == 2 and client.backend == "epics"
