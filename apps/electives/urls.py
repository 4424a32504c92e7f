from django.urls import URLPattern

app_name = "electives"
urlpatterns: list[URLPattern] = []
