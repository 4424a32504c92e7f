from django.urls import path

from apps.electives.views import groups, offer, overview, slips, students, trials

app_name = "electives"
urlpatterns = [
    path("", overview.overview, name="overview"),
    path("new/", overview.give_advice, name="give"),
    path("try/", trials.try_marks, name="try"),
    path("offer/", offer.offers, name="offers"),
    path("offer/<int:grade>/", offer.edit_offer, name="offer"),
    path("map/", offer.edit_links, name="links"),
    path("groups/<slug:key>/", groups.group_list, name="group"),
    path("groups/<slug:key>/accept/", groups.accept_many, name="accept"),
    path("groups/<slug:key>/export/", groups.export, name="export"),
    path("groups/<slug:key>/slips/", slips.slips, name="slips"),
    path("classes/<int:class_id>/comments/", overview.class_comments, name="class_comments"),
    path("students/<int:student_id>/", students.student_page, name="student"),
    path("students/<int:student_id>/slip/", slips.slip, name="slip"),
]
