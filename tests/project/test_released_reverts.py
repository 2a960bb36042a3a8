"""Release 1 made `reverts-backup.zip`. Each product started at 23.

- Undone: an agent set 6, then 1, and the 1 was undone.
- Overlapped, Beside and Dropped: "A" set 10, and "B" set Overlapped to 5. "A" was reverted without the row of Dropped.
  "Later" then set Beside and Dropped to 5.
- Twice: "Twice" set 10, was reverted, and that revert was reverted.
- Waiting: "First" set 10 and "Second" 5, whose revert waits.
"""

import json
import subprocess
import sys
import zipfile

from tests.servers import ROOT, remit_environment


def test_reverts_and_undos_of_release_1_count_as_strikes(empty_installation, tmp_path):
    with zipfile.ZipFile(ROOT / "tests/released/0.1/reverts-backup.zip") as backup:
        backup.extract("secret", empty_installation.env["REMIT_HOME"])
        database = backup.extract("database.sqlite3", tmp_path)
    done = subprocess.run(
        [sys.executable, "-m", "tests.project.released_reverts", database],
        env=remit_environment(empty_installation.env) | {"DJANGO_SETTINGS_MODULE": "cms.project.settings"},
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    back = dict.fromkeys(("Undone", "Overlapped", "Beside", "Twice", "Waiting"), 23)
    assert json.loads(done.stdout.splitlines()[-1]) == back | {"Dropped": 10}
