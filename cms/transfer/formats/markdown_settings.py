"""The settings files of Hugo, Jekyll and Hexo."""

import tomllib
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

import yaml

_HUGO_FILES = [
    f"{folder}{name}.{suffix}"
    for folder in ("", "config/_default/")
    for name in ("hugo", "config")
    for suffix in ("toml", "yaml", "yml", "json")
]
# What people import in place of the whole project.
_CONTENT_FOLDERS = ("content", "source", "_posts", "_drafts")


class GeneratorSettings:
    """Each is None where the project has no such file. Names are in lower case."""

    def __init__(self, root: Path) -> None:
        root = root.resolve()
        project = root.parent if root.name in _CONTENT_FOLDERS else root
        self._inside = PurePosixPath(root.relative_to(project))
        self.hugo = next(filter(None, (_read(project / name) for name in _HUGO_FILES)), None)
        shared = _read(project / "_config.yml")
        is_hexo = (project / "source/_posts").is_dir() and "source" not in (shared or {})
        self.jekyll = None if is_hexo else shared
        self.hexo = shared if is_hexo else None

    def in_project(self, file: str) -> PurePosixPath:
        """From its path in the imported folder."""
        return self._inside / file


def as_list(setting: Any) -> list[Any]:
    return setting if isinstance(setting, list) else [setting] if setting else []


def _read(path: Path) -> dict[str, Any] | None:
    # Settings that the generator could not read either say nothing.
    with suppress(OSError, ValueError, AttributeError, RecursionError, yaml.YAMLError):
        text = path.read_text("utf-8-sig")
        settings = tomllib.loads(text) if path.suffix == ".toml" else yaml.load(text, yaml.BaseLoader)
        return {key.lower(): value for key, value in (settings or {}).items()}
    return None
