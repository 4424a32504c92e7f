from django.urls import path

from apps.ops.views import health, setup

app_name = "ops"
urlpatterns = [
    path("setup/", setup.setup, name="setup"),
    path("health/", health.health, name="health"),
]
