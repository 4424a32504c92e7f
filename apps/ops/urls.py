from django.urls import path

from apps.ops import views

app_name = "ops"
urlpatterns = [
    path("setup/", views.setup, name="setup"),
    path("health/", views.health, name="health"),
]
