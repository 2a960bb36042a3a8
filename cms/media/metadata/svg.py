"""SVG. Parts are cut from the text, since writing the XML anew could change how it is drawn."""

import base64
import re
from collections.abc import Callable

from cms.media.text_encodings import utf16_codec

# Each also ends at the end of the file, so that one which is never closed is not searched for again and again.
_PRIVATE = re.compile(
    rb"""(?P<kept><!\[CDATA\[.*?(?:\]\]>|\Z))
    | <!--.*?(?:-->|\Z)
    | <\?xpacket.*?(?:\?>|\Z)
    | <(?P<name>(?:svg:)?metadata|rdf:RDF|x:xmpmeta|i:(?:ai)?pgf)(?=[\s/>])[^<>]*?(?:/>|>.*?(?:</(?P=name)\s*>|\Z))
    | \s(?:sodipodi:(?:docname|docbase|absref)|inkscape:export-filename)\s*=\s*(?:"[^"<]*"|'[^'<]*')
    """,
    re.S | re.X,
)
_EMBEDDED = re.compile(rb"(data:image/[\w.+-]+;base64,)((?:[\w+/=\s]|&#(?:10|13|x[aAdD]);)++)")
_LINE_BREAK = re.compile(rb"&#\w+;")


def without_metadata(content: bytes, clean_embedded: Callable[[bytes], bytes]) -> bytes:
    if codec := utf16_codec(content):
        return _cleaned(content.decode(codec).encode(), clean_embedded).decode().encode(codec)
    return _cleaned(content, clean_embedded)


def _cleaned(content: bytes, clean_embedded: Callable[[bytes], bytes]) -> bytes:
    def embedded(found: re.Match[bytes]) -> bytes:
        # Browsers accept too little padding, and Python too much.
        picture = base64.b64decode(_LINE_BREAK.sub(b"", found[2]) + b"==")
        return found[1] + base64.b64encode(clean_embedded(picture))

    return _EMBEDDED.sub(embedded, _PRIVATE.sub(lambda found: found["kept"] or b"", content))
