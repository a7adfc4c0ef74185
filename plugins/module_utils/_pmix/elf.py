"""Reads the strings of a shared library without loading it."""

import struct
from typing import List

_MAGIC = b"\x7fELF\x02\x01"  # 64 bits, little-endian: x86-64, Arm and POWER


def section_strings(image: bytes, section: str) -> List[str]:
    """Return the strings in one section, such as .rodata; none if the file is of another kind."""
    if not image.startswith(_MAGIC):
        return []
    try:
        table, size, count, names_index = struct.unpack_from("<40xQ10xHHH", image)
        headers = [struct.unpack_from("<I20xQQ", image, table + index * size) for index in range(count)]
        names = headers[names_index][1]
    except (struct.error, IndexError, OverflowError):
        return []
    for name, start, length in headers:
        if image.startswith(section.encode() + b"\0", names + name):
            return [text for text in image[start : start + length].decode(errors="replace").split("\0") if text]
    return []
