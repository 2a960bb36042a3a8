"""Running a `remit` command in this process. `run_remit` starts a real one."""

from io import StringIO

from django.core.management import call_command


def remit(*arguments):
    """What it prints on standard output."""
    output = StringIO()
    call_command(*map(str, arguments), stdout=output, stderr=StringIO())
    return output.getvalue()
