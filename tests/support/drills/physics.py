"""The drill machine. Its readings have no noise, so a stored one can be checked exactly."""

LIMITS = {"a": (-5, 5), "b": (-5, 5)}
MAX_STEP = {"a": 2, "b": 3}
SCHEME = {"a": "", "b": "pva://"}
TIMEOUT_S = 1.0


def readings(a, b):
    return {"size": 1 + (a - 1) ** 2 + (b + 1) ** 2, "loss": a, "beam": float(b > -4)}


def machine_file(prefix):
    knobs = {
        name: {
            "channel": f"{SCHEME[name]}{prefix}{name}",
            "readback": f"{SCHEME[name]}{prefix}{name}:GET",
            "tolerance": 1e-9,
            "limits": list(LIMITS[name]),
            "max_step": MAX_STEP[name],
        }
        for name in LIMITS
    }
    fences = {  # listed, so that the console is connected to them
        f"fence_{name}": {"channel": f"{SCHEME[name]}{prefix}{name}:FENCE", "on_change": True}
        for name in LIMITS
    }
    measured = {"size": {"channel": f"{prefix}size"}, "loss": {"channel": f"pva://{prefix}loss"}}
    return {
        "name": "drill",
        "backend": "epics",
        "timeout": TIMEOUT_S,
        "knobs": knobs,
        "readings": measured | fences,
        "permits": {"beam": {"channel": f"{prefix}beam", "above": 0.5}},
        "waveforms": {"cavity": {"channel": f"{prefix}wave", "samples": 64}},
    }


def routine_file(rng, name):
    """Some cross a critical constraint, and some lose the beam."""
    points = [{knob: rng.uniform(*LIMITS[knob]) for knob in LIMITS} for _ in range(3)]
    vocs = {
        "variables": {k: list(v) for k, v in LIMITS.items()},
        "objectives": {"size": "MINIMIZE"},
    }
    routine = {"name": name, "machine": "machine.yaml", "vocs": vocs, "budget": 6, "settle": 0.03}
    if rng.random() < 0.3:
        vocs["constraints"], routine["critical"] = {"loss": ["LESS_THAN", 3]}, ["loss"]
    return routine | {"initial": {"points": points}}
