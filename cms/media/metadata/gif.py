_EXTENSION, _IMAGE, _END = 0x21, 0x2C, b";"
# A frame's timing, the number of loops, and the colour profile.
_KEPT = (b"\xf9", b"\xff\x0bNETSCAPE2.0", b"\xff\x0bANIMEXTS1.0", b"\xff\x0bICCRGBG1012")


def without_metadata(content: bytes) -> bytes:
    position = 13 + _palette_size(content[10])
    kept = [content[:position]]
    while position < len(content) and not content.startswith(_END, position):
        start = position
        if content[start] == _IMAGE and start + 10 < len(content):
            position = _after_blocks(content, start + 11 + _palette_size(content[start + 9]))
            kept.append(content[start:position])
        elif content[start] == _EXTENSION:
            position = _after_blocks(content, start + 2)
            if content.startswith(_KEPT, start + 1):
                kept.append(content[start:position])
        else:
            position += 1  # Decoders skip stray bytes too.
    return b"".join([*kept, _END])


def _palette_size(flags: int) -> int:
    return 3 << ((flags & 7) + 1) if flags & 0x80 else 0


def _after_blocks(content: bytes, position: int) -> int:
    while position < len(content) and content[position]:
        position += content[position] + 1
    return position + 1
