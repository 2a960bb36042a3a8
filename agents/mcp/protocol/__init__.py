"""All that needs the MCP SDK. Import it on first use: the SDK is large.

The SDK defines over 400 models, of which a server of tools uses few. So each is built when it is first used, which saves
a worker about 10 MB. A model that another thread defines meanwhile is only built later too.
"""

from pydantic import BaseModel, TypeAdapter

BaseModel.model_config["defer_build"] = True
# An adapter of a union takes no setting from its members. Should pydantic rename this, they are just built at once.
_usual = vars(TypeAdapter).get("_defer_build")
TypeAdapter._defer_build = True  # type: ignore[method-assign, assignment]
try:
    import mcp.server  # noqa: F401
finally:
    del BaseModel.model_config["defer_build"]
    TypeAdapter._defer_build = _usual  # type: ignore[method-assign, assignment]
