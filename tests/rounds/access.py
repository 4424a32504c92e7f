from apps.rounds.publishing.late_changes import request_change
from tests.rounds.support import Scene
from tests.support.access import ALL_STAFF, ANYONE, HOMEROOM, PRINCIPAL, PRINCIPALS, Rule


def opened(cast):
    return Scene(cast).open({cast.student: "TH1 TH2", cast.student_9b: "TH1"})


def open_round(cast):
    return [opened(cast).round.pk]


def published_round(cast):
    return [opened(cast).seat().publish().round.pk]


def entry(cast):
    return [opened(cast).seat().entry(cast.student).pk]


def student_in_a_round(cast):
    opened(cast)
    return [cast.student.pk]


def entry_and_class(cast):
    found = opened(cast).seat().split().entry(cast.student)
    return [found.pk, found.section_id]


def change(cast):
    scene = opened(cast).seat().publish()
    return [request_change(scene.entry(cast.student), scene.options["TH2"], "Xin chuyển", cast.principal).pk]


def rules(names, who, arguments):
    return {f"rounds:{name}": Rule(who, arguments) for name in names.split()}


RULES = {
    "rounds:list": Rule(ALL_STAFF),
    "rounds:new": Rule(PRINCIPALS),
    **rules("round wishes download_wishes wish_forms notice", HOMEROOM, open_round),
    **rules(
        "open close typists return_to_offer update_students delete import_wishes seats",
        PRINCIPAL,
        open_round,
    ),
    **rules("offer add_option add_usual_options rule admission_groups", PRINCIPAL, open_round),
    **rules("decisions accept_all classes split lists print_lists export late_admission", PRINCIPAL, published_round),
    **rules("option delete_option", PRINCIPAL, lambda cast: [Scene(cast).options["TH1"].pk]),
    **rules("allocation choose", PRINCIPAL, lambda cast: [opened(cast).run().pk]),
    **rules("decide give_score move ask_for_change switch_link", PRINCIPAL, entry),
    "rounds:what_if": Rule(PRINCIPAL, lambda cast: [opened(cast).run().outcomes.first().pk, 2]),
    "rounds:student": Rule(HOMEROOM, student_in_a_round),
    "rounds:type_wishes": Rule(HOMEROOM, entry),
    "rounds:move_to_class": Rule(PRINCIPAL, entry_and_class),
    "rounds:change": Rule(PRINCIPAL, change),
    "rounds:family": Rule(ANYONE, lambda cast: [opened(cast).entry(cast.student).token], shows_student_to_anyone=True),
}
