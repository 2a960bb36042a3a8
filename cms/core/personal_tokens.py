from cms.people.tokens import create_token  # noqa: F401
