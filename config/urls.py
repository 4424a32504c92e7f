from django.urls import include, path

handler400 = "apps.imports.flow.receiving.bad_request"
handler500 = "apps.ui.errors.server_error"
urlpatterns = [
    path("", include("apps.home.urls")),
    path("", include("apps.ops.urls")),
    path("", include("apps.privacy.urls")),
    path("", include("apps.schools.urls")),
    path("jobs/", include("apps.jobs.urls")),
    path("", include("apps.students.urls")),
    path("imports/", include("apps.imports.urls")),
    path("models/", include("apps.modeling.urls")),
    path("studies/", include("apps.studies.urls")),
    path("advice/", include("apps.electives.urls")),
    path("", include("apps.rounds.urls")),
    path("compare/", include("apps.comparison.urls")),
]
