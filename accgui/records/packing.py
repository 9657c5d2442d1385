"""Refuses a file that would unpack to too much, before anything is unpacked."""

import zipfile

from accgui.errors import InputError

MAX_RATIO = 200
"""Measurements pack about 2 to 20 times, and a compression bomb 1,000 times or more."""


def check_ratio(unpacked_bytes: int, packed_bytes: int, harmless_bytes: int) -> None:
    if unpacked_bytes > max(harmless_bytes, MAX_RATIO * packed_bytes):
        raise InputError(
            f"it would unpack to {unpacked_bytes / 1e6:,.0f} MB, which is more than {MAX_RATIO} "
            "times its size. If it is real data, save it uncompressed"
        )


def unpacked_size(packed: zipfile.ZipFile) -> int:
    """In bytes. Only for the usual two methods does zipfile keep to the size that is declared."""
    members = packed.infolist()
    if {member.compress_type for member in members} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        raise InputError("it is packed with bzip2 or LZMA, and only deflate is read")
    return sum(member.file_size for member in members)
