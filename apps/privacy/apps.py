from django.apps import AppConfig


class PrivacyConfig(AppConfig):
    name = "apps.privacy"
    label = "site"  # It names this app's tables, in databases and in backups.
