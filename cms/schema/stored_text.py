"""What these tables hold, for erasure."""

from cms.core.stored_text import StoredText, declare_stored_text

_WORDING = ("label", "help", "section", "default")

declare_stored_text(
    StoredText("schema.ContentType", free=["name"]),
    StoredText(
        "schema.Revision",
        "Definitions",
        erased=["definition", "reshape"],
        members={"definition": _WORDING, "reshape": _WORDING},
        site="content_type__site",
    ),
)
