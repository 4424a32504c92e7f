from django.urls import URLPattern, URLResolver, include, path

from apps.rounds.views import changes, classes, decisions, entries, family, offer, printing, rounds, seats, wishes

app_name = "rounds"

of_a_round = [
    path("", rounds.round_home, name="round"),
    path("open/", rounds.open_wishes, name="open"),
    path("close/", rounds.close_wishes, name="close"),
    path("return-to-offer/", rounds.return_to_offer, name="return_to_offer"),
    path("update-students/", rounds.update_students, name="update_students"),
    path("delete/", rounds.delete_round, name="delete"),
    path("offer/", offer.offer_page, name="offer"),
    path("offer/add/", offer.add_option, name="add_option"),
    path("offer/add-usual/", rounds.add_usual_options, name="add_usual_options"),
    path("offer/rule/", offer.edit_rule, name="rule"),
    path("offer/admission-groups/", offer.admission_groups, name="admission_groups"),
    path("offer/print/", printing.notice, name="notice"),
    path("wishes/", wishes.wishes_page, name="wishes"),
    path("wishes/typists/", rounds.typists, name="typists"),
    path("wishes/download/", wishes.download_wishes, name="download_wishes"),
    path("wishes/import/", wishes.import_wishes, name="import_wishes"),
    path("wishes/print/", printing.wish_forms, name="wish_forms"),
    path("seats/", seats.seats_page, name="seats"),
    path("decisions/", decisions.decisions_page, name="decisions"),
    path("decisions/accept/", decisions.accept_all, name="accept_all"),
    path("classes/", classes.classes_page, name="classes"),
    path("classes/split/", classes.split, name="split"),
    path("lists/", classes.lists_page, name="lists"),
    path("lists/print/", printing.print_lists, name="print_lists"),
    path("lists/export/", classes.export, name="export"),
    path("lists/late/", changes.late_admission, name="late_admission"),
]
for_staff: list[URLPattern | URLResolver] = [
    path("", rounds.round_list, name="list"),
    path("new/", rounds.new_round, name="new"),
    path("<int:round_id>/", include(of_a_round)),
    path("options/<int:option_id>/", offer.edit_option, name="option"),
    path("options/<int:option_id>/delete/", offer.delete_option, name="delete_option"),
    path("runs/<int:allocation_id>/", seats.allocation_page, name="allocation"),
    path("runs/<int:allocation_id>/choose/", seats.choose, name="choose"),
    path("outcomes/<int:outcome_id>/what-if/<int:classes>/", seats.what_if, name="what_if"),
    path("students/<int:student_id>/", entries.student_page, name="student"),
    path("entries/<int:entry_id>/wishes/", entries.type_wishes, name="type_wishes"),
    path("entries/<int:entry_id>/score/", entries.give_score, name="give_score"),
    path("entries/<int:entry_id>/seat/", entries.decide_seat, name="decide"),
    path("entries/<int:entry_id>/move/", decisions.move, name="move"),
    path("entries/<int:entry_id>/class/<int:section_id>/", classes.move_to_class, name="move_to_class"),
    path("entries/<int:entry_id>/request/", entries.ask_for_change, name="ask_for_change"),
    path("entries/<int:entry_id>/link/", entries.switch_link, name="switch_link"),
    path("requests/<int:change_id>/", changes.change_page, name="change"),
]
urlpatterns = [
    path("rounds/", include(for_staff)),
    path("p/w/<slug:token>/", family.family_page, name="family"),
]
