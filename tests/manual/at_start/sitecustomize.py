"""Python loads this into every process that an example starts. None may look up a host but loopback and the database."""

import os
import sys
from urllib.parse import urlsplit

_OWN = {None, "127.0.0.1", "::1", "localhost", urlsplit(os.environ["MANUAL_SPARE_DATABASE"]).hostname}


def _keep_to_loopback(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] not in _OWN:
        raise PermissionError(f"An example tried to reach {arguments[0]}.")


sys.addaudithook(_keep_to_loopback)
