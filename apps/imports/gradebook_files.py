"""Gradebooks and admission lists, as a kind of file."""

from typing import Any

from django.db.models import Max
from django.http import HttpResponse, QueryDict

from apps.imports.drafts import read_draft
from apps.imports.flow import FileKind, answering, file_kind
from apps.imports.gradebook.parts import Gradebook
from apps.imports.models import GRADEBOOK, Draft, GradebookAnswers, Import
from apps.imports.preview.page import show_plan
from apps.imports.preview.plan import GradebookPlan, make_plan
from apps.imports.storing.apply import apply_plan
from apps.imports.storing.student_details import find_changes
from apps.schools.access import STAFF, UserRequest
from apps.schools.models import User
from apps.students.models import Student


@file_kind
class Gradebooks(FileKind[GradebookPlan]):
    name = GRADEBOOK
    roles = STAFF
    takes_several = True

    def load(self, draft: Draft) -> Gradebook:
        return read_draft(draft)

    def plan(self, draft: Draft, content: Gradebook, user: User) -> GradebookPlan:
        return make_plan(draft, content, user)

    def effects(self, plan: GradebookPlan) -> object:
        if not plan.is_ready:
            return None
        # A new class's teachers upload at the same time, and it is all one who of them adds the students.
        who = {
            student: (student.id if student.id and student.id < plan.first_new_id else None, student.name_key)
            for student in plan.matches.students.values()
        }
        replaced_details = [
            (who[student], key, pair)
            for student, change in find_changes(plan).items()
            for part in (change.fields, change.entrances)
            for key, pair in part.items()
            if pair[0] or key == "left_on"
        ]
        return (
            [(person.key, who[student], person.label) for person, student in plan.matches.students.items()],
            [(who[student], period, marks) for (student, period), marks in plan.marks.items()],
            [(who[student], *change) for student, *change in plan.changed_marks],
            plan.new_marks,
            replaced_details,
        )

    def show(self, request: UserRequest, draft: Draft, plan: GradebookPlan, context: dict[str, Any]) -> HttpResponse:
        return show_plan(request, draft, plan, context)

    def stays_pending(self, plan: GradebookPlan, draft: Draft) -> bool:
        return draft.upload.state == Import.State.HANDED_OVER and bool(plan.withheld or plan.withheld_subjects)

    def apply(self, plan: GradebookPlan, draft: Draft, user: User, choices: QueryDict) -> str:
        upload = draft.upload
        if self.stays_pending(plan, draft):
            # The teacher's part is an import of its own. Those whom she called new are new no longer.
            upload = Import.objects.create(school=draft.school, uploader=user, file_names=upload.file_names)
            with answering(draft, GradebookAnswers) as answers:
                answers.students = {key: answer for key, answer in answers.students.items() if answer.isdecimal()}
        apply_plan(plan, draft, upload, user)
        return upload.get_absolute_url()


def next_student_id() -> int:
    return (Student.objects.aggregate(last=Max("pk"))["last"] or 0) + 1
