"""The arithmetic of a prediction, written once for numpy and torch: `xp` is either module.

Errors are judged on a warped output, z = asinh((y − centre) / scale). It is logarithmic for a
size that spans decades, and nearly linear for anything else.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

Arrays = Mapping[str, Any]

NETWORK = ("entry", "layers", "head", "noise")
COMPONENTS = 6
"""A size is the length of a vector with this many components."""
TREE_DEPTH = 12
_FARTHEST = 8.0
"""Standardised inputs are clipped here, so that any setting gets a finite answer."""


class Moments(NamedTuple):
    """Of the warped outputs: the mean, and two variances."""

    mean: Any
    epistemic: Any
    aleatoric: Any


MomentsOf = Callable[[Arrays, Any, Any], Moments]


def standardise(arrays: Arrays, settings: Any) -> Any:
    return ((settings - arrays["x_centre"]) * arrays["x_gain"]).clip(-_FARTHEST, _FARTHEST)


def asinh(value: Any, xp: Any) -> Any:
    """Spelled out, because onnxruntime has none for doubles."""
    return xp.sign(value) * xp.log(abs(value) + (value * value + 1) ** 0.5)


def features(weights: Arrays, x: Any, gated: Callable[[Any, Any], Any], xp: Any) -> Any:
    """The last hidden layer, as (members, settings, width).

    Each layer is multiplied by a linear function of the inputs. Beam optics is a product of
    matrices that are each nearly linear in one knob, and a plain network learns products slowly.
    """
    with_bias = xp.concatenate([x, xp.ones_like(x[..., :1])], axis=-1)
    hidden, *from_inputs = with_bias @ weights["entry"]
    for number, layer in enumerate(weights["layers"]):
        drive, gate = from_inputs[2 * number : 2 * number + 2]
        hidden = hidden + gated(hidden @ layer + drive, gate)
    return hidden


def network_mean(weights: Arrays, hidden: Any, xp: Any) -> Any:
    """(y − centre) / scale. A size is a root of a sum of squares, whose minima can be sharp."""
    parts = (hidden @ weights["head"]).reshape(*hidden.shape[:-1], -1, COMPONENTS + 1)
    vector = parts[..., 1:] + COMPONENTS**-0.5
    length = xp.sqrt((vector * vector).sum(-1) + 1e-12)
    size = weights["typical_size"] * length * xp.exp(parts[..., 0].clip(-8, 8))
    return xp.where(weights["typical_size"] > 0, size, parts[..., 0])


def network_log_noise(weights: Arrays, hidden: Any, xp: Any) -> Any:
    noise = weights["noise"]
    local = xp.tanh(hidden) @ noise[:, 1:] * hidden.shape[-1] ** -0.5
    return (local + 3 * noise[:, :1] - 1).clip(-12, 3)


def ensemble_moments(arrays: Arrays, x: Any, xp: Any) -> Moments:
    def gated(drive: Any, gate: Any) -> Any:
        drive *= 0.5  # SiLU, in place to spare numpy its temporaries
        result = xp.tanh(drive)
        result += 1
        result *= drive
        result *= gate
        return result

    hidden = features(arrays, x, gated, xp)
    members = asinh(network_mean(arrays, hidden, xp), xp)
    count = members.shape[0]
    mean = members.sum(0) / count
    spread = ((members - mean) ** 2).sum(0) / (count - 1)
    return Moments(mean, spread, xp.exp(2 * network_log_noise(arrays, hidden, xp).sum(0) / count))


def process_moments(arrays: Arrays, x: Any, xp: Any) -> Moments:
    """A Gaussian process with a Matérn 5/2 kernel for each output."""
    scaled, known = x / arrays["gp_lengths"], arrays["gp_points"] / arrays["gp_lengths"]
    squares = (scaled**2).sum(-1)[..., None] + (known**2).sum(-1)[:, None] - 2 * scaled @ known.mT
    distance = (5 * squares.clip(min=0)) ** 0.5
    kernel = (1 + distance + distance**2 / 3) * xp.exp(-distance)
    mean = (kernel * arrays["gp_weights"]).sum(-1).T + arrays["gp_level"]
    explained = ((kernel @ arrays["gp_whitener"]) ** 2).sum(-1).T
    variance = arrays["gp_variance"] * (1 - explained).clip(min=1e-12)
    return Moments(mean, variance, arrays["gp_noise"] + 0 * mean)


def forest_moments(arrays: Arrays, x: Any, xp: Any) -> Moments:
    """Walks all trees at once. Their leaves say nothing of noise, so that is the process's."""
    rows = xp.arange(x.shape[0])[:, None, None]
    nodes = arrays["tree_roots"] + 0 * rows
    for _ in range(TREE_DEPTH):
        goes_right = x[rows, arrays["tree_inputs"][nodes]] > arrays["tree_thresholds"][nodes]
        nodes = arrays["tree_children"][2 * nodes + xp.where(goes_right, 1, 0)]
    values = arrays["tree_values"][nodes]
    count = values.shape[-1]  # not .mean(), whose node in ONNX would take our output's name
    mean = values.sum(-1) / count
    spread = ((values - mean[..., None]) ** 2).sum(-1) / count
    return Moments(mean, spread, arrays["gp_noise"] + 0 * mean)


def blend(models: Sequence[Moments], shares: Any) -> Moments:
    """`shares` is (models, outputs). Where the models disagree, that is uncertainty too."""

    def mixed(parts: Iterable[Any]) -> Any:
        return sum(share * part for share, part in zip(shares, parts, strict=True))

    mean = mixed(model.mean for model in models)
    epistemic = mixed(model.epistemic + (model.mean - mean) ** 2 for model in models)
    return Moments(mean, epistemic, mixed(model.aleatoric for model in models))


def unwarp(arrays: Arrays, z: Any, xp: Any) -> tuple[Any, Any]:
    """y, and the slope dy/dz."""
    growth = xp.exp(z)
    sinh, cosh = (growth - 1 / growth) / 2, (growth + 1 / growth) / 2
    y = xp.maximum(arrays["y_centre"] + arrays["y_scale"] * sinh, arrays["y_floor"])
    return xp.minimum(y, arrays["y_ceiling"]), arrays["y_scale"] * cosh


def calibrated(arrays: Arrays, moments: Moments, xp: Any) -> tuple[Any, Any, Any]:
    """The mean, and the epistemic and aleatoric deviations, in the outputs' units."""
    mean, slope = unwarp(arrays, moments.mean, xp)
    epistemic_gain, aleatoric_gain, floor = arrays["calibration"]
    return (
        mean,
        slope * (epistemic_gain * moments.epistemic) ** 0.5,
        slope * (aleatoric_gain * moments.aleatoric + floor) ** 0.5,
    )


def estimate(arrays: Arrays, settings: Any, xp: Any) -> tuple[Any, Any, Any]:
    x = standardise(arrays, settings)
    moments = ensemble_moments(arrays, xp.asarray(x, dtype=arrays["entry"].dtype), xp)
    if "shares" in arrays:
        helpers = process_moments(arrays, x, xp), forest_moments(arrays, x, xp)
        moments = blend([moments, *helpers], arrays["shares"])
    return calibrated(arrays, moments._replace(mean=xp.asarray(moments.mean, dtype=x.dtype)), xp)
