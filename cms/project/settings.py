"""Django settings, from the environment."""

from pathlib import Path
from typing import Any

from cms.core import limits
from cms.project import environment
from cms.project.home_folder import home_folder, old_secret_key, secret_key
from cms.project.logs import logging_settings
from cms.project.sign_in_settings import oidc_provider

REMIT_HOME = home_folder()
SECRET_KEY = secret_key(REMIT_HOME)
REMIT_OLD_SECRET_KEY = old_secret_key()
SECRET_KEY_FALLBACKS = [REMIT_OLD_SECRET_KEY] if REMIT_OLD_SECRET_KEY else []
DEBUG = False

REMIT_PUBLIC_URL = environment.public_url()
ALLOWED_HOSTS = environment.allowed_hosts(REMIT_PUBLIC_URL)
CSRF_TRUSTED_ORIGINS = [REMIT_PUBLIC_URL] if REMIT_PUBLIC_URL else []
# Remit speaks plain HTTP, so an https address means that a proxy stands in front of it.
_https = REMIT_PUBLIC_URL.startswith("https:")
REMIT_PROXIES = environment.whole_number("REMIT_PROXIES", int(_https), least=0)
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _https
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if _https else None
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if _https else 0
# HSTS for subdomains, and preloading, bind hosts that are not Remit's: the domain's owner decides those.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

LOGGING = logging_settings()
REMIT_REQUEST_LOG = environment.one_of("REMIT_REQUEST_LOG", ["all", "errors", "none"], "all")
REMIT_METRICS_TOKEN = environment.text("REMIT_METRICS_TOKEN")

INSTALLED_APPS = [
    "cms.project",
    "unfold.apps.BasicAppConfig",
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "axes",
    "cms.signin.apps.AllauthAccountConfig",
    "cms.signin.apps.AllauthMfaConfig",
    "cms.signin.apps.AllauthSocialAccountConfig",
    "rest_framework",
    "drf_spectacular_sidecar",
    "django_prose_editor",
    "oauth2_provider",
    "django_tasks",
    "django_tasks_db",
    "cms.jobs",
    "cms.core",
    "cms.people",
    "cms.signin",
    "cms.schema",
    "cms.entries",
    "cms.entries.paths",
    "cms.changesets",
    "cms.media",
    "cms.notifications",
    "cms.approvals",
    "cms.checks",
    "cms.search",
    "cms.audit",
    "cms.delivery",
    "cms.webhooks",
    "cms.transfer",
    "cms.admin",
    "cms.roles",
    "cms.editing",
    "cms.erasure",
    "agents.credentials",
    "agents.calls",
    "agents.mcp",
    "agents.oauth",
    "agents.incidents",
    "agents.access_requests",
    "agents.gateway",
    "agents.runner",
    "agents.tasks",
    "agents.automations",
    "agents.admin",
    "agents",
]

MIDDLEWARE = [
    "cms.project.serving.health_checks.health_check_middleware",
    "cms.project.lock_wait_middleware.LockWaitMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "cms.api.middleware.ApiMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "cms.media.filenames.keep_filenames_middleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "agents.oauth.browser_clients.keep_opener_middleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
    "agents.permissions.middleware.record_calls",
]

MESSAGE_STORAGE = "cms.project.message_storage.LazyFallbackStorage"

ROOT_URLCONF = "cms.project.urls"
WSGI_APPLICATION = "cms.project.wsgi.application"

DATABASES: dict[str, Any] = {"default": environment.database(REMIT_HOME)}
DATABASES |= environment.side_databases(DATABASES["default"])
DATABASE_ROUTERS = ["cms.core.db.side_database.SideRouter"] if "side" in DATABASES else []
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# A view that says nothing of its own takes a token, and is closed to agents.
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "agents.permissions.authentication.AgentAuthentication",
        "cms.api.authentication.PersonAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": [
        "cms.api.permissions.RolePermission",
        "agents.permissions.permission_classes.ToolPermission",
        "agents.permissions.permission_classes.ScopePermission",
    ],
    "DEFAULT_FILTER_BACKENDS": ["agents.permissions.filters.ReadableFilter"],
    "DEFAULT_RENDERER_CLASSES": ["cms.api.renderers.JsonRenderer"],
    "DEFAULT_SCHEMA_CLASS": "cms.api.openapi.RouteSchema",
    "EXCEPTION_HANDLER": "cms.api.json_http.handle_exception",
    "UNAUTHENTICATED_USER": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Remit",
    "DESCRIPTION": "Agents and people alike send `Authorization: Bearer TOKEN`. Errors are RFC 9457 problems.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "APPEND_COMPONENTS": {"securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}}},
    "POSTPROCESSING_HOOKS": [],
}

# Migrations that refer to the toolkit's models need these spelled out.
OAUTH2_PROVIDER_APPLICATION_MODEL = "oauth2_provider.Application"
OAUTH2_PROVIDER_ACCESS_TOKEN_MODEL = "oauth2_provider.AccessToken"
OAUTH2_PROVIDER_GRANT_MODEL = "oauth2_provider.Grant"
OAUTH2_PROVIDER: dict[str, Any] = {
    "OIDC_ISS_ENDPOINT": REMIT_PUBLIC_URL,
    "SCOPES": {"mcp": "Act as one credential"},
    "OAUTH2_VALIDATOR_CLASS": "agents.oauth.validator.ConsentValidator",
    "OAUTH2_GRANT_TYPES_SUPPORTED": ["authorization_code", "refresh_token"],
    "OAUTH2_TOKEN_ENDPOINT_AUTH_METHODS_SUPPORTED": ["none", "client_secret_basic", "client_secret_post"],
    "OAUTH2_PROTECTED_RESOURCE_NAME": "Remit",
    "ACCESS_TOKEN_GENERATOR": "agents.oauth.access_tokens.new_access_token",
    "REFRESH_TOKEN_GENERATOR": "agents.oauth.access_tokens.new_refresh_token",
    "ACCESS_TOKEN_EXPIRE_SECONDS": 3600,
    "REFRESH_TOKEN_EXPIRE_SECONDS": 30 * 24 * 3600,
    "REFRESH_TOKEN_REUSE_PROTECTION": True,
    "ALLOWED_REDIRECT_URI_SCHEMES": ["https", "http", "cursor", "vscode", "vscode-insiders"],
    "ALLOW_LOCALHOST_LOOPBACK": True,
    "DCR_ENABLED": True,
    "DCR_REGISTRATION_PERMISSION_CLASSES": ["oauth2_provider.dcr.AllowAllDCRPermission"],
    "CIMD_ENABLED": True,
    "CIMD_METADATA_FETCHER": "agents.oauth.client_registration.ClientMetadataFetcher",
    "CIMD_REGISTRATION_PERMISSION_CLASSES": ["agents.oauth.client_registration.FetchOnlyOnConsentPage"],
    "COMPLIANT_BCP_RFC9700_IMPLICIT_GRANT": True,
    "COMPLIANT_BCP_RFC9700_PASSWORD_GRANT": True,
    "COMPLIANT_BCP_RFC9700_PKCE_METHOD": True,
    "COMPLIANT_BCP_RFC9700_ACCESS_TOKEN_TRANSPORT": True,
    "COMPLIANT_BCP_RFC9700_AUTHZ_RESPONSE_ISS": True,
    "COMPLIANT_BCP_RFC9700_TOKEN_STORAGE": True,
}
# It warns of http redirects, which `agents.oauth.client_registration` allows only on loopback.
SILENCED_SYSTEM_CHECKS += ["oauth2_provider.W008"]

TASKS = {"default": {"BACKEND": "django_tasks_db.DatabaseBackend", "QUEUES": ["default", "slow"]}}
REMIT_JOB_THREADS = environment.whole_number("REMIT_JOB_THREADS", 4)
REMIT_PARALLEL_RUNS = environment.whole_number("REMIT_PARALLEL_RUNS", 8)
REMIT_THREADS = environment.whole_number("REMIT_THREADS", 4)
REMIT_LOCK_WAIT_SECONDS = environment.whole_number("REMIT_LOCK_WAIT_SECONDS", 3)
REMIT_SHUTDOWN_SECONDS = environment.whole_number("REMIT_SHUTDOWN_SECONDS", 25)
REMIT_CALL_LOG_DAYS = environment.whole_number("REMIT_CALL_LOG_DAYS", 90, least=0)
REMIT_MCP_ORIGINS = environment.mcp_origins()
REMIT_OUTBOUND_ALLOW = environment.outbound_allowlist()

REMIT_EMBEDDING_MODEL = environment.text("REMIT_EMBEDDING_MODEL")
REMIT_EMBEDDING_BASE_URL = environment.text("REMIT_EMBEDDING_BASE_URL")
REMIT_EMBEDDING_API_KEY = environment.text("REMIT_EMBEDDING_API_KEY")
REMIT_EMBEDDING_VISITOR_QUESTIONS = environment.whole_number(
    "REMIT_EMBEDDING_VISITOR_QUESTIONS", 10_000, least=0
)
REMIT_LLM_MODEL = environment.text("REMIT_LLM_MODEL")
REMIT_LLM_BASE_URL = environment.text("REMIT_LLM_BASE_URL")
REMIT_LLM_API_KEY = environment.text("REMIT_LLM_API_KEY")
REMIT_LLM_PRICE = environment.text("REMIT_LLM_PRICE")
REMIT_LLM_MAX_TOKENS = environment.whole_number("REMIT_LLM_MAX_TOKENS", 4096)
REMIT_LLM_TIMEOUT = environment.whole_number("REMIT_LLM_TIMEOUT", 120)

# A wheel carries the templates inside this package; a checkout has them at its top.
_packaged_templates = Path(__file__).parent / "templates"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [
            _packaged_templates if _packaged_templates.is_dir() else Path(__file__).parents[2] / "templates"
        ],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
MEDIA_ROOT = REMIT_HOME / "media"
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700
STORAGES = {
    "default": environment.file_storage(),
    "staticfiles": {
        "BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage",
        "OPTIONS": {"file_permissions_mode": 0o644, "directory_permissions_mode": 0o755},
    },
}

USE_I18N = False
USE_TZ = True
TIME_ZONE = "UTC"

# The form of a type with 500 fields, in several locales, sends many more than Django expects.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 50_000
DATA_UPLOAD_MAX_MEMORY_SIZE = limits.REQUEST_BYTES
FILE_UPLOAD_HANDLERS = [
    "django.core.files.uploadhandler.MemoryFileUploadHandler",
    "cms.project.upload_handler.SelfCleaningUploadHandler",
]

globals().update(environment.mail_server(REMIT_PUBLIC_URL))

LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = 0.25  # hours
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_LOCKOUT_CALLABLE = "cms.admin.sign_in.urls.locked_out"
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_ENABLE_ADMIN = AXES_VERBOSE = False

REMIT_REQUIRE_2FA = environment.switch("REMIT_REQUIRE_2FA", default=False)
REMIT_PASSWORDS = environment.switch("REMIT_PASSWORDS", default=True)
REMIT_OIDC = oidc_provider(passwords=REMIT_PASSWORDS)
ACCOUNT_ADAPTER = "cms.signin.adapters.AccountAdapter"
MFA_ADAPTER = "cms.signin.adapters.MfaAdapter"
SOCIALACCOUNT_ADAPTER = "cms.admin.sign_in.provider.SocialAccountAdapter"
# `login_failed` counts wrong codes, and wrong passwords of someone who is signed in; django-axes counts the others.
# `login` counts starts of single sign-on.
ACCOUNT_RATE_LIMITS = {
    "login": "60/m/ip",
    "login_failed": "5/15m/key",
    "reset_password": "20/15m/ip,3/15m/key",
}
MFA_RECOVERY_CODE_COUNT = 10
MFA_TOTP_TOLERANCE = 1
# In the database, so that limits hold across processes. A full cache would forget them, so a job empties it instead.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "signin_cacheentry",
        "OPTIONS": {"MAX_ENTRIES": 10**9},
    }
}

AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]

# The write tools of a team's own apps that agents may reach.
REMIT_WRITE_TOOLS: list[str] = []

# A team's own settings come last. Its apps are added to ours.
if _theirs := environment.custom_settings():
    _theirs["INSTALLED_APPS"] = list(dict.fromkeys([*INSTALLED_APPS, *_theirs.get("INSTALLED_APPS", [])]))
    globals().update(_theirs)
