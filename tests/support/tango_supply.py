"""A real Tango device server with no database: python tango_supply.py PORT"""

import sys

from tango import AttrWriteType
from tango.server import Device, attribute


class Supply(Device):
    values = {"a": 0.0, "b": 0.0}

    a = attribute(dtype=float, access=AttrWriteType.READ_WRITE, min_value=-5, max_value=5, unit="A")
    b = attribute(dtype=float, access=AttrWriteType.READ_WRITE)
    size = attribute(dtype=float)

    def read_a(self):
        return self.values["a"]

    def write_a(self, value):
        self.values["a"] = value

    def read_b(self):
        return self.values["b"]

    def write_b(self, value):
        self.values["b"] = value

    def read_size(self):
        return 1 + (self.values["a"] - 3) ** 2 + (self.values["b"] + 2) ** 2


def start_at_zero():
    from tango import Util

    device = Util.instance().get_device_by_name("test/supply/1")
    for name in "ab":
        device.get_device_attr().get_w_attr_by_name(name).set_write_value(0.0)


endpoint = f"giop:tcp:127.0.0.1:{sys.argv[1]}"
arguments = ["test", "-nodb", "-dlist", "test/supply/1", "-ORBendPoint", endpoint]
Supply.run_server(arguments, post_init_callback=start_at_zero)
