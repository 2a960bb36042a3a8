"""The folder that holds one installation's database, secret and media."""

import os
import secrets
import tempfile
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured

DEFAULT_HOME = ".remit"
_SHORTEST_SECRET = 32


def home_folder() -> Path:
    """It may not exist: only the commands that can start an installation make it."""
    home = Path(os.environ.get("REMIT_HOME") or DEFAULT_HOME).resolve()
    if os.path.isfile(home):
        raise ImproperlyConfigured(f"REMIT_HOME must be a folder, and `{home}` is a file.")
    return home


def make_home_folder() -> None:
    home = home_folder()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"REMIT_HOME must be a folder. `{home}`: {error.strerror}.") from None


def old_secret_key() -> str:
    """What it signed is still accepted. Empty if it is not set."""
    return _given_secret("REMIT_OLD_SECRET_KEY")


def secret_key(home: Path) -> str:
    if given := _given_secret("REMIT_SECRET_KEY"):
        return given
    try:
        if not home.exists():
            # Nothing that this process signs outlives it.
            return new_secret()
        stored = _stored_secret(home / "secret")
    except OSError as error:
        raise ImproperlyConfigured(
            f"Cannot keep a secret in REMIT_HOME, `{home}`: {error.strerror}."
        ) from None
    if len(stored) < _SHORTEST_SECRET:
        raise ImproperlyConfigured(f"The secret in `{home / 'secret'}` is damaged. Restore or delete it.")
    return stored


def new_secret() -> str:
    return secrets.token_urlsafe(48)


def _given_secret(variable: str) -> str:
    given = os.environ.get(variable, "")
    if given and len(given) < _SHORTEST_SECRET:
        raise ImproperlyConfigured(f"{variable} must have at least {_SHORTEST_SECRET} characters.")
    return given


def _stored_secret(path: Path) -> str:
    if not path.exists():
        # Linking a finished file lets processes that start together agree on one secret.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
            draft.write(new_secret())
            draft.flush()
            os.fsync(draft.fileno())
            try:
                os.link(draft.name, path)
            except FileExistsError:
                return path.read_text().strip()
    return path.read_text().strip()
