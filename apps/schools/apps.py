from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class SchoolsConfig(AppConfig):
    name = "apps.schools"

    def ready(self) -> None:
        autodiscover_modules("log_events")
