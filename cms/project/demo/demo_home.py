"""Where the demo keeps its data when REMIT_HOME does not say. This runs before Django is set up."""

import sqlite3
from contextlib import closing
from pathlib import Path

from cms.project.home_folder import DEFAULT_HOME

DEMO_HOME = ".remit-demo"
_BEGAN_AS_THE_DEMO = """
    SELECT (SELECT slug FROM core_site ORDER BY id LIMIT 1) = 'demo'
       AND (SELECT username FROM auth_user ORDER BY id LIMIT 1) = 'demo'
       AND EXISTS (SELECT 1 FROM credentials_credential WHERE name = 'demo-price-bot')"""


def demo_home() -> str:
    """Remit 0.1 kept the demo in the default home, and one that is there is opened."""
    return DEFAULT_HOME if not Path(DEMO_HOME).exists() and _holds_a_demo(Path(DEFAULT_HOME)) else DEMO_HOME


def _holds_a_demo(home: Path) -> bool:
    address = f"{(home / 'remit.sqlite3').resolve().as_uri()}?mode=rw"
    try:
        with closing(sqlite3.connect(address, uri=True)) as database:
            return bool(database.execute(_BEGAN_AS_THE_DEMO).fetchone()[0])
    except sqlite3.Error:
        return False
