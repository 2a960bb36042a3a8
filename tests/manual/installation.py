"""An installation that each page starts from anew, on the tests' kind of database, with its forking process."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import psycopg

from tests.manual.remit import settings_in, stop_server
from tests.servers import ROOT, free_port

REMIT = [sys.executable, "-I", str(Path(__file__).with_name("remit.py"))]
PROGRAMS = ("bash", "cat", "cp", "curl", "env", "jq")


class Installation:
    def __enter__(self):
        # Short, since a socket's path has to be.
        self.root = Path(tempfile.mkdtemp(prefix="manual-")).resolve()
        self.folder, self.port = self.root / "reader", free_port()
        self._server = (
            os.environ.get("DATABASE_URL", "") if "postgres" in os.environ.get("DATABASE_URL", "") else ""
        )
        settings = {"REMIT_HOME": str(self.folder / ".remit"), "REMIT_SETTINGS": "tests.server_settings"}
        settings |= {"DATABASE_URL": self._url("now")} if self._server else {}
        kept = {key: value for key, value in os.environ.items() if key not in settings_in(os.environ)}
        self.environment = kept | settings
        self.environment |= {
            "DJANGO_SETTINGS_MODULE": "cms.project.settings",
            "HOME": str(self.folder),
            "PATH": str(self._programs()),
            "PYTHONPATH": os.pathsep.join(map(str, [ROOT, Path(__file__).with_name("at_start")])),
            "PYTHONDONTWRITEBYTECODE": "",
            "no_proxy": "*",
            "MANUAL_SETTINGS": json.dumps(settings),
            "MANUAL_FORKS": str(self.root / "forks"),
            "MANUAL_SERVER": str(self.root / "server"),
            "MANUAL_PORT": str(self.port),
            "MANUAL_SPARE_DATABASE": self._url("spare"),
        }
        command = [sys.executable, "-m", "tests.manual.forking", self.environment["MANUAL_FORKS"]]
        self._forks = subprocess.Popen(command, env=self.environment, stdout=subprocess.PIPE, text=True)
        assert self._forks.stdout.readline() == "Ready\n"
        shutil.copytree(ROOT / "docs/examples", self.folder / "docs/examples")
        self._copy_database("spare", None)
        self._copy_database("now", None)
        # Making the tables costs as much as all the examples, so it is done once.
        subprocess.run([*REMIT, "migrate"], env=self.environment, check=True, capture_output=True)
        self.keep_as("empty")
        return self

    def __exit__(self, *_):
        self.stop_server()
        self._forks.kill()
        self._forks.communicate()
        self._run(
            *(
                f'DROP DATABASE IF EXISTS "{self._name(each)}" WITH (FORCE)'
                for each in ("now", "empty", "sample", "spare")
            )
        )
        shutil.rmtree(self.root)

    def keep_as(self, state):
        self.stop_server()
        shutil.copytree(self.folder, self.root / state)
        self._copy_database(state, "now")

    def begin_as(self, state):
        self.stop_server()
        shutil.rmtree(self.folder)
        shutil.copytree(self.root / state, self.folder)
        self._copy_database("now", state)

    def stop_server(self):
        stop_server(self.environment["MANUAL_SERVER"], self.port)

    def _programs(self):
        """Only these, so that a block which lacks its excuse fails, and installs or starts nothing."""
        (folder := self.root / "bin").mkdir()
        for name in PROGRAMS:
            (folder / name).symlink_to(shutil.which(name))
        (folder / "python").write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
        (folder / "python").chmod(0o755)
        return folder

    def _name(self, use):
        return f"{urlsplit(self._server).path[1:20]}_manual_{os.getpid()}_{use}"

    def _url(self, use):
        return urlsplit(self._server)._replace(path=f"/{self._name(use)}").geturl()

    def _copy_database(self, use, source):
        template = f' TEMPLATE "{self._name(source)}"' if source else ""
        name = self._name(use)
        self._run(f'DROP DATABASE IF EXISTS "{name}" WITH (FORCE)', f'CREATE DATABASE "{name}"{template}')

    def _run(self, *statements):
        if self._server:
            with psycopg.connect(self._server, autocommit=True) as connection:
                for statement in statements:
                    connection.execute(statement)
