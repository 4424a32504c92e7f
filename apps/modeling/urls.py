from django.urls import path

from apps.modeling.views import aptitudes, models, outlooks, training

app_name = "modeling"
urlpatterns = [
    path("", models.model_list, name="list"),
    path("train/", training.train, name="train"),
    path("aptitudes/", aptitudes.aptitudes, name="aptitudes"),
    path("outlooks/<int:outlook_id>/", outlooks.outlook_page, name="outlook"),
    path("<int:model_id>/", models.model_page, name="model"),
    path("<int:model_id>/use/", models.use, name="use"),
    path("<int:model_id>/tree.svg", models.tree_file, {"suffix": "svg"}, name="tree_file"),
    path("<int:model_id>/rules.xlsx", models.tree_file, {"suffix": "xlsx"}, name="rules_file"),
    path("<int:model_id>/nodes/<int:node>/", models.node_page, name="node"),
]
