from django.urls import path

from apps.imports.views import correcting, flow, identifying, outcome, overview, upload

app_name = "imports"
urlpatterns = [
    path("", upload.upload, name="upload"),
    path("template/", upload.template, name="template"),
    path("assignments/", upload.assignments, name="assignments"),
    path("history/", overview.history, name="history"),
    path("coverage/", overview.coverage, name="coverage"),
    path("<int:import_id>/", flow.show, name="import"),
    path("<int:import_id>/confirm/", flow.confirm, name="confirm"),
    path("<int:import_id>/hand-over/", outcome.hand_over, name="hand_over"),
    path("<int:import_id>/discard/", flow.discard, name="discard"),
    path("<int:import_id>/undo/", outcome.undo, name="undo"),
    path("<int:import_id>/cells/", correcting.cells, name="cells"),
    path("<int:import_id>/students/", identifying.students, name="students"),
    path("<int:import_id>/sheets/<int:index>/", correcting.sheet, name="sheet"),
    path("<int:import_id>/tables/<slug:key>/", correcting.table, name="table"),
    path("<int:import_id>/tables/<slug:key>/rows/<int:number>/", identifying.row, name="row"),
]
