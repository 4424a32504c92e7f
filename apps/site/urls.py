from django.urls import include, path
from django.views.i18n import set_language

from apps.schools.access import public
from apps.site.views import health, home, setup

app_name = "site"
urlpatterns = [
    path("", home.home, name="home"),
    path("setup/", setup.setup, name="setup"),
    path("health/", health.health, name="health"),
    path("language/", public(set_language), name="language"),
    path("", include("apps.site.records.urls")),
]
