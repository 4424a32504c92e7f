from django.urls import path
from django.views.i18n import set_language

from apps.home import views
from apps.schools.access import public

app_name = "home"
urlpatterns = [
    path("", views.home, name="home"),
    path("language/", public(set_language), name="language"),
]
