from django.urls import path

from apps.electives.views import groups, offer, overview, students, trials

app_name = "electives"
urlpatterns = [
    path("advice/", overview.overview, name="overview"),
    path("advice/new/", overview.give_advice, name="give"),
    path("advice/try/", trials.try_marks, name="try"),
    path("advice/offer/", offer.offers, name="offers"),
    path("advice/offer/<int:grade>/", offer.edit_offer, name="offer"),
    path("advice/map/", offer.edit_links, name="links"),
    path("advice/map/entrance/", offer.adopt_entrance_links, name="entrance_links"),
    path("advice/groups/<slug:key>/", groups.group_list, name="group"),
    path("advice/groups/<slug:key>/accept/", groups.accept_many, name="accept"),
    path("advice/groups/<slug:key>/export/", groups.export, name="export"),
    path("advice/groups/<slug:key>/slips/", groups.slips, name="slips"),
    path("advice/students/<int:student_id>/", students.student_page, name="student"),
    path("advice/students/<int:student_id>/slip/", students.slip, name="slip"),
    path("advice/students/<int:student_id>/changes/", trials.changes, name="changes"),
    path("advice/students/<int:student_id>/what-if/", trials.what_if, name="what_if"),
]
