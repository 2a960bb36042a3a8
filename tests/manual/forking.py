"""Loads Remit once, then forks for each command that `remit.py` sends: a start costs a tenth of a real one."""

import gc
import json
import os
import runpy
import signal
import socket
import sys
import traceback
from importlib import import_module

import django
from django.urls import get_resolver

from cms.project import cli

LOADED_LATE = ["agents.mcp.protocol.exchange", "cms.project.serving.server", "cms.transfer.actions"]


def run(connection):
    os.setsid()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    _, streams, *_ = socket.recv_fds(connection, 1, 3)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    with connection.makefile("rw") as line:
        sys.argv, folder, environment = json.loads(line.readline())
        os.chdir(folder)
        os.environ.update(environment)
        print(os.getpid(), file=line, flush=True)
        status = _status()
        sys.stdout.flush()
        sys.stderr.flush()
        print(status, file=line, flush=True)


def _status():
    try:
        if sys.argv[1] == "--python":
            runpy.run_path(sys.argv[2], run_name="__main__")
        else:
            cli.main()
    except SystemExit as stop:
        if not isinstance(stop.code, str):
            return stop.code or 0
        print(stop.code, file=sys.stderr)
        return 1
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


def main(address):
    django.setup()
    get_resolver().url_patterns  # noqa: B018
    for name in LOADED_LATE:
        import_module(name)
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with socket.create_server(address, family=socket.AF_UNIX) as listener:
        print("Ready", flush=True)
        while True:
            connection, _ = listener.accept()
            if os.fork() == 0:
                try:
                    run(connection)
                finally:
                    os._exit(0)
            connection.close()


if __name__ == "__main__":
    main(sys.argv[1])
