import struct

# Resolution, the colour profile and the lack of one, transparency, channel names and colours, and version.
_KEPT = {1005, 1039, 1041, 1046, 1047, 1006, 1045, 1053, 1077, 1057}


def without_metadata(content: bytes) -> bytes:
    """Metadata is among the image resources, which come after the header and the colour table."""
    start = 30 + int.from_bytes(content[26:30])
    end = start + 4 + struct.unpack_from(">I", content, start)[0]
    kept, position = bytearray(), start + 4
    while position < end:
        resource, name_size = struct.unpack_from(">4xHB", content, position)
        size_at = position + 6 + (name_size + 2) // 2 * 2
        size = struct.unpack_from(">I", content, size_at)[0]
        block = content[position : (position := size_at + 4 + size + size % 2)]
        if resource in _KEPT:
            kept += block
    return content[:start] + len(kept).to_bytes(4) + kept + content[end:]
