from django.urls import path

from apps.studies.views import studies, tables, warnings

app_name = "studies"
urlpatterns = [
    path("", tables.study_list, name="list"),
    path("examples/<slug:name>/", tables.run_example, name="example"),
    path("<int:study_id>/", studies.study_page, name="study"),
    path("<int:study_id>/set-up/", tables.set_up, name="set_up"),
    path("<int:study_id>/reducts/", tables.reducts, name="reducts"),
    path("<int:study_id>/new-cases/", tables.new_cases, name="new_cases"),
    path("<int:study_id>/nodes/<int:node>/", studies.node_page, name="node"),
    path("<int:study_id>/tree.svg", studies.tree_file, {"suffix": "svg"}, name="tree_file"),
    path("<int:study_id>/rules.xlsx", studies.tree_file, {"suffix": "xlsx"}, name="rules_file"),
    path("<int:study_id>/working/", tables.working_file, name="working_file"),
    path("<int:study_id>/share/", studies.share, name="share"),
    path("<int:study_id>/delete/", studies.delete, name="delete"),
    path("warnings/", warnings.warning_list, name="warnings"),
    path("warnings/new/", warnings.new_warning, name="new_warning"),
    path("warnings/<int:study_id>/", warnings.flagged, name="flagged"),
    path("warnings/<int:study_id>/size/", warnings.set_list_size, name="list_size"),
    path("warnings/<int:study_id>/export/", warnings.export, name="export"),
]
