from apps.site.records.models import Retention, SetAside  # noqa: F401 (Django finds an app's models here)
