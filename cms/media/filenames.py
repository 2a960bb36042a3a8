"""An uploaded file's name: as its owner sees it, but without a path, or characters that hide or reorder others."""

import html
import os
import re
from collections.abc import Callable
from typing import Any

from django.http import HttpResponseBase
from django.http.multipartparser import MultiPartParser

from cms.core.invisible_characters import HIDDEN

_LONGEST_FILENAME = 255
_NOT_IN_A_NAME = re.compile(r"[\t\r\n\ud800-\udfff]")


def clean_filename(name: str) -> str:
    return _visible_name(name) or "file"


def _visible_name(path: str) -> str:
    name = HIDDEN.sub("", _NOT_IN_A_NAME.sub("", re.split(r"[/\\]", path)[-1])).strip()
    stem, extension = os.path.splitext(name)
    return stem[: _LONGEST_FILENAME - len(extension[:16])] + extension[:16]


class FilenameKeepingParser(MultiPartParser):
    def sanitize_file_name(self, file_name: str) -> str | None:
        """Django's own drops all that Python does not call printable, such as the space in a macOS screenshot's name."""
        name = _visible_name(html.unescape(file_name))
        return None if name in ("", ".", "..") else name


def keep_filenames_middleware(
    get_response: Callable[[Any], HttpResponseBase],
) -> Callable[[Any], HttpResponseBase]:
    """Django has no setting for the parser, and the CSRF check reads an admin form before its view does."""

    def middleware(request: Any) -> HttpResponseBase:
        if request.content_type == "multipart/form-data":
            request.parse_file_upload = lambda meta, body: FilenameKeepingParser(
                meta, body, request.upload_handlers, request.encoding
            ).parse()
        return get_response(request)

    return middleware
