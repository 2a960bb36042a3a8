from tests.signin.provider import oidc_server, provider  # noqa: F401
