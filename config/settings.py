"""Settings, from the environment. With nothing set: SQLite, local workers, this computer only."""

import gc
import os
import re
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
import django_stubs_ext
from csp.constants import NONE, SELF

from apps.db.planner import POSTGRES_OPTIONS
from config.environment import data_folder, secret_key, whole_number

django_stubs_ext.monkeypatch()  # Lets annotations such as ModelForm[User] run.
# By default the collector starts at every 700th new object, and soon scans all of Django again and again.
gc.set_threshold(50_000)

PACKAGE = Path(__file__).resolve().parent
# A checkout keeps templates and static files beside this package; the wheel keeps them inside it.
ASSETS = PACKAGE.parent if (PACKAGE.parent / "manage.py").exists() else PACKAGE

DATA_DIR = data_folder()
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
SECRET_KEY = secret_key(DATA_DIR)
DEBUG = os.environ.get("NANGKHIEU_DEBUG") == "1"

# Network

PUBLIC_URL = os.environ.get("NANGKHIEU_URL", "").rstrip("/")
ALLOWED_HOSTS = ["127.0.0.1", "localhost"]
if PUBLIC_URL:
    if not re.fullmatch(r"https?://[^/\s]+", PUBLIC_URL):
        raise SystemExit(f"NANGKHIEU_URL must be like https://host or http://host:8000, not {PUBLIC_URL}")
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
USES_HTTPS = PUBLIC_URL.startswith("https://")
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = USES_HTTPS
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if USES_HTTPS else 0
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [NONE],
        **{f"{kind}-src": [SELF] for kind in ("script", "style", "font", "img", "connect")},
        "form-action": [SELF],
        "base-uri": [NONE],
        "frame-ancestors": [NONE],
    }
}
WEB_PROCESSES = whole_number("NANGKHIEU_WEB_PROCESSES", default=0)
MAX_REQUEST_BYTES = 128 * 2**20
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000

# Storage and background work

DATABASES: dict[str, Any]
if os.environ.get("DATABASE_URL"):
    DATABASES = {"default": dj_database_url.config(conn_max_age=600, conn_health_checks=True)}
    _options = DATABASES["default"].setdefault("OPTIONS", {})
    _options["options"] = f"{POSTGRES_OPTIONS} {_options.get('options', '')}"
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": DATA_DIR / "nangkhieu.sqlite3",
            "CONN_MAX_AGE": 600,
            "OPTIONS": {
                "transaction_mode": "IMMEDIATE",
                "timeout": 60,
                # secure_delete: an erased student's bytes do not linger in the file's free pages.
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON",
            },
        }
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
REDIS_URL = os.environ.get("REDIS_URL", "")

JOB_LEASE = timedelta(seconds=float(os.environ.get("NANGKHIEU_JOB_LEASE_SECONDS", "30")))
JOB_MAX_ATTEMPTS = 3
JOB_WAIT_FOR_WORKER = 10 * JOB_LEASE
WARM_UP = bool(whole_number("NANGKHIEU_WARM_UP", default=1))
DAILY_BACKUPS = whole_number("NANGKHIEU_DAILY_BACKUPS", default=30)

# Application

INSTALLED_APPS = [
    "apps.ui",
    "apps.schools",
    "apps.jobs",
    "apps.students",
    "apps.imports",
    "apps.modeling",
    "apps.studies",
    "apps.electives",
    "apps.rounds",
    "apps.comparison",
    "apps.privacy",
    "apps.ops",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "django_htmx",
    "django_otp",
    "django_otp.plugins.otp_totp",
    "template_partials.apps.SimpleAppConfig",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "apps.ui.static_files.StaticFilesMiddleware",
    "csp.middleware.CSPMiddleware",
    "apps.ui.middleware.page_defaults",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "apps.schools.access.AccessMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "config.urls"
FORM_RENDERER = "apps.ui.forms.Renderer"
_FILE_LOADERS = ["apps.ui.template_files.Loader", "django.template.loaders.app_directories.Loader"]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "OPTIONS": {
            "loaders": [
                ("template_partials.loader.Loader", [("django.template.loaders.cached.Loader", _FILE_LOADERS)])
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.template.context_processors.i18n",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "apps.home.navigation.navigation",
            ],
            "builtins": [
                "django.templatetags.cache",
                "django.templatetags.i18n",
                "django.templatetags.l10n",
                "django.templatetags.static",
                "template_partials.templatetags.partials",
                "apps.ui.components",
            ],
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
STORAGES = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "apps.ui.static_files.VersionedStorage"},
}
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 0 if DEBUG else 365 * 24 * 3600

# Signing in

AUTH_USER_MODEL = "schools.User"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "apps.schools.backend.StaffBackend"]
# The second checks passwords that were set with version 0.1, which are hashed afresh at their next use.
PASSWORD_HASHERS = ["config.passwords.Argon2Hasher", "django.contrib.auth.hashers.PBKDF2PasswordHasher"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "schools:sign_in"
LOGIN_REDIRECT_URL = "home:home"
SESSION_ENGINE = "apps.schools.sessions"
SESSION_COOKIE_AGE = 12 * 3600
PASSWORD_RESET_TIMEOUT = 7 * 24 * 3600
# A whole school shares one address, so only the account is locked.
AXES_LOCKOUT_PARAMETERS = ["username"]
SILENCED_SYSTEM_CHECKS = ["axes.W006"]
# HSTS covers this host alone: its subdomains, and browsers' preload lists, are for the domain's owner to decide.
SILENCED_SYSTEM_CHECKS += ["security.W005", "security.W021"]
AXES_USERNAME_CALLABLE = "apps.schools.backend.attempted_username"
AXES_FAILURE_LIMIT = 8
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_DISABLE_ACCESS_LOG = True
AXES_LOCKOUT_TEMPLATE = "schools/locked_out.html"
OTP_TOTP_ISSUER = "nangkhieu"

# Language

LANGUAGE_CODE = "vi"
LANGUAGES = [("vi", "Tiếng Việt"), ("en", "English")]
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
LOCALE_PATHS = [PACKAGE / "locale"]
TIME_ZONE = "Asia/Ho_Chi_Minh"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {
            "class": "logging.Formatter" if DEBUG else "config.logs.PrivateFormatter",
            "format": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        }
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {name: {"level": "ERROR", "handlers": []} for name in ("django", "axes", "uvicorn.error")},
}
