"""Rounds at each stage, made with the product's own functions."""

from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import translation

from apps.rounds.models import Entry, Round
from apps.rounds.publishing.classes import publish, split_into_classes
from apps.rounds.roster import Roster
from apps.rounds.seating.decisions import accept_suggestions, suggestions_for
from apps.rounds.seating.runs import RunInputs, RunSettings, choose_run, solve, store_run
from apps.rounds.seating.student_state import StudentState
from apps.rounds.stages import open_wishes, start_round
from apps.rounds.wishes.answers import Answer, save_wishes
from tests.imports.support import past_reading
from tests.support.cast import YEAR

SUBJECTS = {
    "TH1": ["physics", "chemistry", "biology", "informatics"],
    "TH2": ["physics", "geography", "economics_law", "technology"],
    "TH3": ["geography", "economics_law", "music", "fine_arts"],
}


class Scene:
    """A round in which the cast's grade 9 chooses for grade 10."""

    def __init__(self, cast, size=2, **fields):
        self.principal = cast.principal
        usual = {"name": "Lớp 10", "kind": "classes", "year": YEAR + 1, "grade": 10, "years_ahead": 1}
        self.round = start_round(Round(school=cast.school, **usual | fields), self.principal)
        self.options = {option.name: option for option in self.round.options.all()} or {
            name: self.round.options.create(
                school=cast.school, name=name, subjects=subjects, classes=1, least_size=1, greatest_size=size
            )
            for name, subjects in SUBJECTS.items()
        }

    def entry(self, student):
        return Entry.objects.get(round=self.round, student=student)

    def reasons(self, student):
        roster = Roster.of_entry(self.entry(student))
        with translation.override("en"):
            return " ".join(StudentState(roster, roster.everyone[0]).reasons)

    def wishes(self, student):
        return [wish.option.name for wish in self.entry(student).wishes.all()]

    def seats(self):
        return dict(self.round.entries.values_list("student", "seat__name"))

    def change_option(self, name, **fields):
        self.round.options.filter(name=name).update(**fields)
        self.options[name].refresh_from_db()

    def open(self, wishes=None):
        """`wishes` are like {student: "TH1 TH2"}."""
        open_wishes(self.round, self.principal, None)
        answers = [
            Answer(self.entry(student).pk, [self.options[name].pk for name in names.split()])
            for student, names in (wishes or {}).items()
        ]
        save_wishes(self.round, answers, Entry.Source.STAFF, self.principal)
        return self

    def run(self, **plan):
        inputs = RunInputs(self.round)
        return store_run(inputs, RunSettings(**plan), solve(inputs, RunSettings(**plan)), self.principal)

    def seat(self, **plan):
        choose_run(self.run(**plan), self.principal)
        self.round.refresh_from_db()
        return self

    def split(self):
        suggested = {pk: option.pk for pk, option in suggestions_for(Roster(self.round)).items()}
        accept_suggestions(self.round, self.principal, suggested)
        split_into_classes(self.round, self.principal)
        return self

    def publish(self):
        publish(self.split().round, self.principal)
        return self


def preview_wishes(client, round, content):
    file = SimpleUploadedFile("nv.csv", content.encode() if isinstance(content, str) else content)
    sent = client.post(reverse("rounds:import_wishes", args=[round.pk]), {"files": file}, follow=True)
    return past_reading(client, sent)


def confirm_wishes(client, run_jobs, page, **choices):
    """Press the preview's button, if it has one, and return the page that it ends on."""
    if not page.context.get("seen"):
        return page
    url = client.post(
        reverse("imports:confirm", args=[page.context["upload"].pk]), {"seen": page.context["seen"], **choices}
    ).url
    run_jobs()
    return client.get(url, follow=True)
