"""The torch settings that training and exporting need, kept from leaking in or out."""

import contextlib
from collections.abc import Iterator

import torch


@contextlib.contextmanager
def single_precision() -> Iterator[None]:
    """Also a decorator. Importing Xopt makes double the default for the whole process."""
    default = torch.get_default_dtype()
    torch.set_default_dtype(torch.float32)
    torch.set_flush_denormal(True)  # decayed weights would slow every product
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_default_dtype(default)
