"""`remit serve`: granian's web workers, a job worker and heavy processes, under one parent."""

import copy
import gc
import multiprocessing
import os
import socket
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module

from django.conf import settings
from django.core.servers.basehttp import get_internal_wsgi_application
from django.db import connections
from django.urls import get_resolver
from granian.constants import HTTPModes, Interfaces
from granian.http import HTTP1Settings
from granian.log import LogLevels
from granian.server import MPServer

from cms.core.database_setup import prepare_database
from cms.core.errors import Unavailable
from cms.core.scratch_folders import scratch_folder, sweep_scratch_folders
from cms.project.serving.child_processes import JobProcess, load_application
from cms.project.serving.heavy_processes import HeavyProcesses
from cms.project.serving.heavy_queues import new_queues
from cms.signin.encryption import reencrypt_second_factors

# Above a load balancer's usual 60, or it would send a request down a connection that is just being closed.
IDLE_SECONDS = 75


def serve(
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    workers: int = 1,
    jobs: bool = True,
    on_ready: Callable[[str], None] | None = None,
) -> None:
    """Serves until SIGTERM or SIGINT. `on_ready` gets the base URL once the port takes connections."""
    address = resolve_free_address(host, port)
    # Python 3.14 would put a fork server between the workers and us. On macOS, forking is not safe.
    multiprocessing.set_start_method("spawn" if sys.platform == "darwin" else "fork", force=True)
    prepare_database()
    reencrypt_second_factors(settings.SECRET_KEY_FALLBACKS)
    sweep_scratch_folders()
    # Each worker counts in a file of its own here, and whichever is asked for /metrics adds them up.
    with scratch_folder() as metrics:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(metrics)
        _load_before_forking()
        server = _web_server(address, port, workers)
        queues = new_queues()
        heavy_processes = HeavyProcesses(queues, most=max(settings.REMIT_THREADS, workers))
        server.on_startup(heavy_processes.start)
        server.on_shutdown(heavy_processes.stop)
        if jobs:
            job_process = JobProcess(stopping=lambda: server.interrupt_signal)
            server.on_startup(job_process.start)
            server.on_shutdown(job_process.stop)
        if on_ready:
            threading.Thread(target=_announce, args=(address, port, on_ready), daemon=True).start()
        server.serve(target_loader=partial(load_application, queues), wrap_loader=False)


def _web_server(address: str, port: int, workers: int) -> MPServer:
    return MPServer(
        "cms.project.wsgi:application",
        address=address,
        port=port,
        interface=Interfaces.ASGINL,
        http=HTTPModes.http1,
        websockets=False,
        workers=workers,
        # It also bounds the wait for a connection's next request.
        http1_settings=HTTP1Settings(header_read_timeout=IDLE_SECONDS * 1000),
        backpressure=1024,
        respawn_failed_workers=True,
        workers_kill_timeout=settings.REMIT_SHUTDOWN_SECONDS,
        log_level=LogLevels.error,
        log_dictconfig=copy.deepcopy({"loggers": {}} | settings.LOGGING),
    )


def resolve_free_address(host: str, port: int) -> str:
    """The IP address of `host`, if the port is free there: granian would share a taken one in silence."""
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, _, _, _, address = min(found, key=lambda candidate: candidate[0] != socket.AF_INET)
        socket.create_server(address[:2], family=family).close()
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise Unavailable(
            f"Cannot listen on {host}:{port}: {reason}. Choose another --host or --port."
        ) from None
    return str(address[0])


def _load_before_forking() -> None:
    """Workers then start at once, and share the memory of the code."""
    get_internal_wsgi_application()
    get_resolver().url_patterns  # noqa: B018
    import_module("cms.project.serving.asgi_bridge")
    connections.close_all()
    gc.collect()
    gc.freeze()


def _announce(address: str, port: int, on_ready: Callable[[str], None]) -> None:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    while True:
        time.sleep(0.1)
        with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
            if probe.connect_ex((host, port)) == 0:
                break
    on_ready(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")
