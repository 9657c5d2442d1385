"""Writes a folder of Badger plugins, as a site would have them."""

import textwrap

INTERFACE = """
    import json, pathlib
    from badger import interface

    LOG = pathlib.Path(__file__).parents[2] / "writes.log"

    class Interface(interface.Interface):
        name = "file"

        @interface.log
        def get_values(self, channel_names):
            state = dict(map(json.loads, LOG.read_text().splitlines()))
            return {name: state.get(name, 0.0) for name in channel_names}

        @interface.log
        def set_values(self, channel_inputs):
            with LOG.open("a") as log:
                for write in channel_inputs.items():
                    print(json.dumps(write), file=log)
"""
ENVIRONMENT = """
    import threading, time
    from badger import environment
    from badger.stats import mean

    class Environment(environment.Environment):
        name = "bowl"
        variables = {"a": [-5, 5], "b": []}
        observables = ["size"]
        floor: float = 0

        def get_observables(self, observable_names):
            a, b = self.get_variables(["a", "b"]).values()
            return {"size": [mean([self.floor]) + (a - 3) ** 2 + (b + 2) ** 2] * 3}
"""


def write_site(root, extra_methods="", configs="interface: [file]"):
    """Returns the machine file's content."""
    methods = textwrap.indent(textwrap.dedent(extra_methods), "    ")
    for folder, code, text in (
        ("interfaces/file", textwrap.dedent(INTERFACE), "name: file"),
        ("environments/bowl", textwrap.dedent(ENVIRONMENT) + methods, configs),
    ):
        (root / folder).mkdir(parents=True)
        (root / folder / "__init__.py").write_text(code)
        (root / folder / "configs.yaml").write_text(text)
    (root / "writes.log").touch()
    return {
        "name": "site",
        "backend": "badger",
        "badger": {"plugins": str(root), "environment": "bowl", "params": {"floor": 1}},
        "knobs": {
            "a": {"channel": "a", "limits": [-10, 10], "max_step": 1},
            "b": {"channel": "b", "limits": [-10, 10]},
        },
        "readings": {"size": {"channel": "size"}},
    }
