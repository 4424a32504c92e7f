"""Which students and marks a member of staff may see."""

from dataclasses import dataclass, field

from django.db.models import QuerySet

from apps.schools.models import User
from apps.students.models import Assignment, Enrolment, SchoolClass, Student


@dataclass(frozen=True)
class Reach:
    """A principal reaches the school. A teacher reaches this year's homerooms whole, and their subjects elsewhere."""

    whole_school: bool = False
    homerooms: set[int] = field(default_factory=set)  # class ids
    subjects: dict[int, set[str]] = field(default_factory=dict)  # subject keys by class id

    @property
    def class_ids(self) -> set[int]:
        return self.homerooms | self.subjects.keys()

    def classes(self) -> QuerySet[SchoolClass]:
        return SchoolClass.objects.all() if self.whole_school else SchoolClass.objects.filter(pk__in=self.class_ids)

    def students(self) -> QuerySet[Student]:
        """Those whose names may be seen. `subjects_of` says which of their marks."""
        return self._students_in(self.class_ids)

    def homeroom_students(self) -> QuerySet[Student]:
        """Those of whom all may be seen: every mark, and so the advice and seat that rest on them."""
        return self._students_in(self.homerooms)

    def may_mark(self, class_id: int, subject: str) -> bool:
        return self.whole_school or class_id in self.homerooms or subject in self.subjects.get(class_id, ())

    def subjects_of(self, student: Student) -> set[str] | None:
        """The subjects in which this student's marks may be seen. None stands for all."""
        if self.whole_school:
            return None
        class_ids = set(student.enrolments.values_list("school_class", flat=True))
        if class_ids & self.homerooms:
            return None
        return {subject for class_id in class_ids for subject in self.subjects.get(class_id, ())}

    def _students_in(self, class_ids: set[int]) -> QuerySet[Student]:
        if self.whole_school:
            return Student.objects.all()
        return Student.objects.filter(pk__in=Enrolment.objects.filter(school_class__in=class_ids).values("student"))


def reach_of(user: User) -> Reach:
    if user.school is None:
        return Reach()
    reach = Reach(whole_school=user.is_principal)
    if user.is_teacher:
        assignments = Assignment.objects.filter(teacher=user, school_class__year=user.school.year)
        for class_id, subject in assignments.values_list("school_class", "subject"):
            if subject:
                reach.subjects.setdefault(class_id, set()).add(subject)
            else:
                reach.homerooms.add(class_id)
    return reach
