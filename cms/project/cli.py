"""The `remit` command."""

import gc
import os
import sys
from contextlib import redirect_stdout
from difflib import get_close_matches
from importlib import import_module
from importlib.metadata import version
from tempfile import TemporaryDirectory

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands, load_command_class
from django.db import InternalError, OperationalError

from cms.core.creating_commands import may_create_installation
from cms.core.errors import Problem
from cms.project.demo.demo_home import demo_home
from cms.project.home_folder import make_home_folder
from cms.project.private_files import keep_files_private

_FIRST = ["demo", "serve", "worker", "user", "token", "credential", "import", "export", "mcp", "run"]


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "cms.project.settings")
    arguments = sys.argv[1:]
    if arguments in (["--version"], ["version"]):
        print(f"Remit {version('remit')}")
        return
    try:
        _run(arguments)
    except ImproperlyConfigured as error:
        sys.exit(f"remit: {error}")
    except Problem as problem:
        sys.exit(f"remit: {problem.detail}")
    # The second is how PostgreSQL says that it is read-only.
    except (OperationalError, InternalError) as error:
        if "--traceback" in arguments:
            raise
        sys.exit(f"remit: The database failed: {str(error).splitlines()[0]}")
    except KeyboardInterrupt:
        sys.exit(130)


def prepare_for_settings(arguments: list[str]) -> None:
    """Settings that are read before the home folder is there get a secret that does not last."""
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "cms.project.settings")
    if arguments[:1] == ["demo"] and not os.environ.get("REMIT_HOME"):
        os.environ["REMIT_HOME"] = demo_home()
    if may_create_installation(arguments):
        make_home_folder()


def _run(arguments: list[str]) -> None:
    if arguments in ([], ["-h"], ["--help"], ["help"]):
        # Asking for help leaves no home folder behind.
        with TemporaryDirectory() as os.environ["REMIT_HOME"]:
            django.setup()
            print(_overview())
        return
    prepare_for_settings(arguments)
    may_create = may_create_installation(arguments)
    # Standard output is for a token or for MCP, whatever a team's settings or apps print as they load.
    with redirect_stdout(sys.stderr):
        _set_up_django()
    if arguments[0] not in (*get_commands(), "help"):
        guess = get_close_matches(arguments[0], _own_commands(), n=1)
        advice = f"Did you mean `{guess[0]}`?" if guess else "`remit --help` lists them."
        sys.exit(f"remit: There is no command `{arguments[0]}`. {advice}")
    # Django's other commands write source files and static files, which others must be able to read.
    if may_create or arguments[0] in _own_commands():
        keep_files_private()
    if arguments[0] == "migrate" and may_create:
        _migrate(arguments)
    else:
        execute_from_command_line(["remit", *arguments])


def _set_up_django() -> None:
    """What is loaded here lasts as long as the process, so the collector need never look at it."""
    gc.disable()
    try:
        # By itself, since OpenTelemetry swallows a bad setting's error and leaves Django with empty settings.
        import_module(os.environ["DJANGO_SETTINGS_MODULE"])
        django.setup()
    finally:
        gc.freeze()
        gc.enable()
    from agents.tools.registry import check_write_tools_setting

    check_write_tools_setting()


def _migrate(arguments: list[str]) -> None:
    """Django's own command, which then says where a new installation is."""
    from cms.core.database_setup import changing_tables
    from cms.core.db.new_database import create_tables_if_new
    from cms.core.installation import installation_exists, new_installation_notice

    existed = installation_exists()
    with changing_tables():
        if arguments == ["migrate"]:
            create_tables_if_new()
        execute_from_command_line(["remit", *arguments])
    if not existed and installation_exists():
        print(new_installation_notice(), file=sys.stderr)


def _own_commands() -> list[str]:
    own = [name for name, app in get_commands().items() if app.partition(".")[0] in ("cms", "agents")]
    return [name for name in _FIRST if name in own] + sorted(set(own) - set(_FIRST))


def _overview() -> str:
    about = {name: load_command_class(get_commands()[name], name).help for name in _own_commands()}
    width = max(map(len, about))
    return "\n".join(
        [
            "Remit: a content platform that a team can safely hand to AI agents.",
            "",
            "Usage: remit COMMAND [options]",
            "",
            *(f"  {name:{width}}  {text.partition('. ')[0].rstrip('.')}" for name, text in about.items()),
            "",
            "`remit COMMAND --help` describes one. `remit help --commands` lists Django's too.",
            "Data is kept in REMIT_HOME (./.remit), or in PostgreSQL if DATABASE_URL is set.",
        ]
    )
