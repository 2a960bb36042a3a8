from tests.agents.tasks.conftest import writer  # noqa: F401
