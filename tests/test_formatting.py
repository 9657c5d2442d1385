import pytest

from accgui.formatting import quantity, setpoint


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (13.19, "13.2"),
        (0.8, "0.800"),
        (9.996, "10.0"),
        (-1234.5, "−1234"),
        (0, "0"),
        (3e-7, "3.00e−07"),
    ],
)
def test_quantities_have_sensible_digits(value, text):
    assert quantity(value) == text


def test_a_setpoint_resolves_its_range_whatever_its_offset():
    assert setpoint(499_680_012.34, (499.68e6, 499.6801e6), "Hz") == "499680012.34 Hz"
    assert setpoint(-1e-9, (-15, 15), "m-2") == "0.000 m-2"
    assert setpoint(float("nan"), (0, 1)) == "–"
