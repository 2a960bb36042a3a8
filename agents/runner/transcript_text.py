"""Making a model's words fit to store."""

from agents.gateway.config import ModelConfig

_LONGEST_LINE = 100_000


def storable(config: ModelConfig, text: str) -> str:
    text = config.scrub(text).encode(errors="replace").decode().replace("\x00", "\ufffd")
    return (
        text if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]}… ({len(text):,} characters in all)"
    )
