"""All that needs the MCP SDK. Import it on first use: the SDK is large."""
