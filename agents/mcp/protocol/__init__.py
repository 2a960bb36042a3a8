"""All that needs the MCP SDK. Import it on first use: the SDK is large.

The SDK defines over 400 models, of which a server of tools uses few. So each is built when it is first used, which saves
a worker about 6 MB. A model that another thread defines meanwhile is only built later too.
"""

from pydantic import BaseModel

BaseModel.model_config["defer_build"] = True
try:
    import mcp.server  # noqa: F401
finally:
    del BaseModel.model_config["defer_build"]
