from django.urls import path

from apps.comparison.views import data, electives, marks, models

app_name = "comparison"
urlpatterns = [
    path("", marks.compare, {"tab": "marks"}, name="marks"),
    *(path(f"{tab.replace('_', '-')}/", marks.compare, {"tab": tab}, name=tab) for tab in marks.TABS if tab != "marks"),
    path("own-school/", marks.own_school, name="own_school"),
    path("own-school/aggregates/", marks.aggregates, name="aggregates"),
    path("electives/", electives.electives, name="electives"),
    path("models/", models.models, name="models"),
    path("models/grade/<int:grade>/test/", models.start_cross_test, name="start_cross_test"),
    path("models/tests/<int:test_id>/", models.cross_test, name="cross_test"),
    path("models/pool/", models.pool, name="pool"),
    path("models/pooled/<int:pooled_id>/", models.pooled_model, name="pooled_model"),
    path("models/pooled/<int:pooled_id>/offer/", models.offer_model, name="offer_model"),
    path("models/pooled/<int:pooled_id>/adopt/", models.adopt_model, name="adopt_model"),
    path("data/", data.data, name="data"),
    path("data/schools/", data.import_schools, name="import_schools"),
    path("data/schools/<int:school_id>/remove/", data.remove_school, name="remove_school"),
    path("data/aggregates/", data.import_aggregates, name="import_aggregates"),
    path("data/aggregates/<int:school_id>/remove/", data.drop_aggregates, name="drop_aggregates"),
    path("data/exams/", data.upload_exam_list, name="upload_exam_list"),
    path("data/exams/<int:list_id>/", data.exam_list, name="exam_list"),
    path("data/exams/<int:list_id>/remove/", data.remove_exam_list, name="remove_exam_list"),
]
