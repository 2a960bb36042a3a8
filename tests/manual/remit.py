"""`remit`, as the manual's shell has it. It imports little, so that it starts at once.

`serve` and `demo` take the test's port and return once they are up, as if they ran in another terminal.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import time


def settings_in(environment):
    wanted = ("REMIT_", "DATABASE_URL")
    return {
        key: value for key, value in environment.items() if key.startswith(wanted) and key != "REMIT_TOKEN"
    }


def start(arguments, streams):
    """Its process id, and a function that waits for its status."""
    loaded = json.loads(os.environ["MANUAL_SETTINGS"])
    if settings_in(os.environ) != loaded and arguments[0] != "--python":
        if os.environ["REMIT_HOME"] != loaded["REMIT_HOME"] and "DATABASE_URL" in loaded:
            # Another home is another installation, which on PostgreSQL needs a database too.
            os.environ["DATABASE_URL"] = os.environ["MANUAL_SPARE_DATABASE"]
        command, (stdin, stdout, stderr) = [sys.executable, "-m", "cms.project", *arguments], streams
        process = subprocess.Popen(command, stdin=stdin, stdout=stdout, stderr=stderr, start_new_session=True)
        return process.pid, process.wait
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(os.environ["MANUAL_FORKS"])
    socket.send_fds(connection, [b"."], streams)
    line = connection.makefile("rw")
    print(json.dumps([["remit", *arguments], os.getcwd(), dict(os.environ)]), file=line, flush=True)
    return int(line.readline()), lambda: int(line.readline())


def stop_server(record, port):
    if not os.path.exists(record):
        return
    with open(record) as file:
        process = int(file.read())
    os.remove(record)
    try:
        os.killpg(process, signal.SIGKILL)
        while True:
            socket.create_connection(("127.0.0.1", port)).close()
            time.sleep(0.02)
    except (ProcessLookupError, ConnectionError):
        return


def serve(arguments):
    record, port = os.environ["MANUAL_SERVER"], os.environ["MANUAL_PORT"]
    stop_server(record, int(port))
    with open(f"{record}.log", "w") as output, open(f"{record}.log") as log:
        process, _ = start([*arguments, "--port", port], [0, output.fileno(), output.fileno()])
        with open(record, "w") as file:
            file.write(str(process))
        said, deadline = "", time.monotonic() + 120
        while "Remit is serving" not in (said := said + log.read()):
            if "Error" in said or time.monotonic() > deadline:
                sys.exit(said)
            time.sleep(0.02)
    print(said)


if __name__ == "__main__":
    if sys.argv[1] in ("serve", "demo"):
        serve(sys.argv[1:])
    else:
        sys.exit(start(sys.argv[1:], [0, 1, 2])[1]())
