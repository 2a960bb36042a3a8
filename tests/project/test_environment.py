import os
import stat
import subprocess

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.db import connection

from cms.project import environment
from cms.project.home_folder import home_folder, secret_key
from cms.project.logs import logging_settings
from tests.servers import REMIT, ROOT, free_port


@pytest.fixture
def remit(tmp_path):
    """Runs `remit` in an empty folder, with nothing of the tests' settings."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("REMIT", "DJANGO", "DATABASE"))
    }

    def run(*arguments, **env):
        env = inherited | {"PYTHONPATH": str(ROOT)} | env
        return subprocess.run([*REMIT, *arguments], cwd=tmp_path, env=env, capture_output=True, text=True)

    return run


@pytest.mark.parametrize(
    ("name", "value", "read"),
    [
        ("REMIT_THREADS", "many", lambda: environment.whole_number("REMIT_THREADS", 4)),
        ("REMIT_THREADS", "0", lambda: environment.whole_number("REMIT_THREADS", 4)),
        ("REMIT_PUBLIC_URL", "cms.example.com", environment.public_url),
        ("REMIT_PUBLIC_URL", "https://example.com/cms", environment.public_url),
        ("REMIT_OUTBOUND_ALLOW", "builder,10.0.0.0/99", environment.outbound_allowlist),
        ("REMIT_LOG_LEVEL", "loud", logging_settings),
        ("REMIT_ALLOWED_HOSTS", "https://a.example.com", lambda: environment.allowed_hosts("")),
        ("REMIT_ALLOWED_HOSTS", ".example.com,a.example.com:8000", lambda: environment.allowed_hosts("")),
        ("REMIT_SETTINGS", "no_such_module", environment.custom_settings),
        ("REMIT_SECRET_KEY", "hunter2", lambda: secret_key(ROOT)),
        ("REMIT_HOME", __file__, home_folder),
        ("DATABASE_URL", "mysql://a:hunter2@db/remit", lambda: environment.database(ROOT)),
        ("DATABASE_URL", "postgres://a:hunter2@db:port/remit", lambda: environment.database(ROOT)),
        ("DATABASE_URL", "hunter2", lambda: environment.database(ROOT)),
    ],
)
def test_a_bad_setting_is_named_in_one_line_without_secrets(monkeypatch, name, value, read):
    monkeypatch.setenv(name, value)
    with pytest.raises(ImproperlyConfigured, match=f"^{name} [^\n]+$") as refusal:
        read()
    assert "hunter2" not in str(refusal.value)


def test_the_generated_secret_is_private_and_kept(tmp_path, monkeypatch):
    monkeypatch.delenv("REMIT_SECRET_KEY", raising=False)
    assert secret_key(tmp_path) == secret_key(tmp_path) == (tmp_path / "secret").read_text()
    assert stat.S_IMODE((tmp_path / "secret").stat().st_mode) == 0o600


def test_an_emptied_secret_is_refused(tmp_path, monkeypatch):
    monkeypatch.delenv("REMIT_SECRET_KEY", raising=False)
    (tmp_path / "secret").touch()
    with pytest.raises(ImproperlyConfigured, match="is damaged"):
        secret_key(tmp_path)


@pytest.mark.parametrize(
    ("name", "value", "line"),
    [
        ("REMIT_THREADS", "many", "REMIT_THREADS must be a whole number of at least 1, not `many`."),
        ("REMIT_LOG_FORMAT", "xml", "REMIT_LOG_FORMAT must be one of json, text, not `xml`."),
        ("REMIT_LLM_MODEL", "gpt", "`REMIT_LLM_MODEL` must be `anthropic:NAME` or `openai:NAME`."),
    ],
)
def test_a_bad_setting_reaches_the_operator_as_one_line(remit, name, value, line):
    result = remit("user", "list", **{name: value})
    assert (result.returncode, result.stderr) == (1, f"remit: {line}\n")


@pytest.mark.skipif(connection.vendor == "sqlite", reason="Only PostgreSQL has read-only sessions.")
def test_a_database_that_cannot_be_written_is_one_line(remit, empty_installation):
    result = remit(
        "user", "add", "ada", **empty_installation.env, PGOPTIONS="-c default_transaction_read_only=on"
    )
    [line] = result.stderr.splitlines()
    assert "read-only" in line


def test_an_unreachable_database_is_one_line(remit):
    result = remit("worker", DATABASE_URL=f"postgres://remit:hunter2@127.0.0.1:{free_port()}/remit")
    [line] = result.stderr.splitlines()
    assert result.returncode == 1
    assert "Cannot open the database `remit` at 127.0.0.1" in line
    assert "hunter2" not in line


def test_an_https_public_url_is_all_that_the_deployment_checks_need(remit):
    result = remit("check", "--deploy", "--fail-level", "WARNING", REMIT_PUBLIC_URL="https://cms.example.com")
    assert result.returncode == 0, result.stderr


def test_help_lists_only_remits_commands_and_leaves_nothing_behind(remit, tmp_path):
    overview = remit("--help").stdout
    assert "  serve " in overview
    assert "makemigrations" not in overview
    assert list(tmp_path.iterdir()) == []
