"""Stores the demo as this code makes it, for `test_released.py`.

uv run python -m tests.project.store_release VERSION
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.servers import REMIT, ROOT

SEED = "from cms.project.demo.seeding import prepare_demo; prepare_demo()"


def keep(folder):
    folder.mkdir()
    with tempfile.TemporaryDirectory() as home:
        env = os.environ | {
            "REMIT_HOME": home,
            "DATABASE_URL": "",
            "DJANGO_SETTINGS_MODULE": "cms.project.settings",
        }
        for command in (
            ("migrate",),
            ("shell", "--command", SEED),
            ("backup", folder / "backup.zip"),
            ("export", "--site", "demo", "--output", folder / "export.zip"),
            ("export", "--site", "demo", "--type", "product", "--output", folder / "products.jsonl"),
        ):
            subprocess.run([*REMIT, *command], env=env, cwd=ROOT, check=True)


if __name__ == "__main__":
    keep(Path(ROOT, "tests/released", sys.argv[1]))
