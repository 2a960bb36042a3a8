import os
from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from cms.core.commands import RemitCommand
from cms.project.demo import SLUG
from cms.project.management.commands.serve import integer_between
from cms.project.serving.server import resolve_free_address, serve


class Command(RemitCommand):
    help = "Serve a sample shop and its website, with agents and a change set to review."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=integer_between(1, 65535), default=8000, help="The port (8000).")

    def handle(self, *args: Any, **options: Any) -> None:
        from cms.project.demo.example_server import ExampleServer
        from cms.project.demo.seeding import link_to_example_site, prepare_demo
        from cms.project.demo.welcome_message import welcome_message

        port = options["port"]
        # Before the secrets are replaced: a demo that already runs on this port must keep its own.
        resolve_free_address("127.0.0.1", port)
        example = ExampleServer.near(port + 1)
        demo = prepare_demo()
        link_to_example_site(example.origin)
        # Request lines would scroll the tour away. A worker that is not forked reads its settings anew.
        settings.REMIT_REQUEST_LOG = os.environ["REMIT_REQUEST_LOG"] = "none"

        def announce(url: str) -> None:
            example.start(f"{url}/api/v1/delivery/{SLUG}/")
            self.stdout.write(welcome_message(demo, url, example.origin))
            self.stdout.flush()

        serve(port=port, on_ready=announce)
