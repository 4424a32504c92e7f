"""Which of a file's rows and marks its uploader may import. A principal may import all."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from apps.core.messages import Message
from apps.core.periods import year_label
from apps.imports.preview.people import Person
from apps.schools.models import User
from apps.students.identity.matching import Matches
from apps.students.identity.people import KnownStudent
from apps.students.models import SchoolClass
from apps.students.visibility import reach_of


class Permit:
    def __init__(self, user: User, classes: Mapping[tuple[int, str], SchoolClass]) -> None:
        assert user.school
        reach = reach_of(user)
        self.is_unlimited = reach.whole_school
        self.year = user.school.year
        self.existing = {name for year, name in classes if year == self.year}
        # By class name; None stands for every subject.
        self.subjects: dict[str | None, set[str] | None] = {
            name: None if each.pk in reach.homerooms else reach.subjects[each.pk]
            for (_, name), each in classes.items()
            if each.pk in reach.class_ids
        }

    def refuse_rows(self, people: Collection[Person]) -> dict[Person, Message]:
        if self.is_unlimited:
            return {}
        # By class, since one row may lack the teacher's subject only because its cell is blank or mistyped.
        given: defaultdict[str | None, set[str]] = defaultdict(set)
        for person in people:
            given[person.classes.get(self.year)].update(*(record.marks for record in person.records))
        return {person: reason for person in people if (reason := self._refuse_row(person, given))}

    def _refuse_row(self, person: Person, given: Mapping[str | None, set[str]]) -> Message | None:
        if not self.subjects:
            return Message("You have not been assigned a class this year.")
        if person.entrances:
            return Message("Only the principal imports an admission list.")
        for record in person.records:
            for year in (record.year, record.class_year):
                if year != year_label(self.year):
                    return Message("The marks are of {year}, not of this school year.", year=str(year))
        name = person.classes.get(self.year)
        if name is None:
            return None
        if name not in self.existing:
            return Message("The school has no class {name} yet.", name=name)
        if name not in self.subjects:
            return Message("You are not assigned to class {name}.", name=name)
        allowed = self.subjects[name]
        if allowed is not None and given[name] and given[name].isdisjoint(allowed):
            return Message("You do not teach these subjects in class {name}.", name=name)
        return None

    def withhold_strangers(self, matches: Matches[Person], withheld: dict[Person, Message]) -> None:
        """Take out the rows that are, or may be, students outside the uploader's classes, and say nothing of those."""
        if self.is_unlimited:
            return
        for person, candidates in list(matches.doubts.items()):
            own = [each for each in candidates if self._is_own(each)]
            is_chosen = matches.students.get(person) in own
            matches.doubts[person] = own
            is_settled = person in matches.left_out or is_chosen
            if own != candidates and not is_settled and (not own or person in matches.students):
                self._withhold(person, matches, withheld)
        for person, student in list(matches.students.items()):
            if not self._is_own(student):
                self._withhold(person, matches, withheld)

    def subjects_for(self, person: Person, student: KnownStudent) -> set[str] | None:
        """None stands for all. The class that the student really has decides, whatever the file says."""
        if self.is_unlimited:
            return None
        return self.subjects.get(student.classes.get(self.year) or person.classes.get(self.year), set())

    def may_mark_all(self, student: KnownStudent, subjects: Iterable[str]) -> bool:
        allowed = None if self.is_unlimited else self.subjects.get(student.classes.get(self.year), set())
        return allowed is None or allowed.issuperset(subjects)

    def _is_own(self, student: KnownStudent) -> bool:
        return student.id is None or student.classes.get(self.year) in self.subjects

    @staticmethod
    def _withhold(person: Person, matches: Matches[Person], withheld: dict[Person, Message]) -> None:
        matches.students.pop(person, None)
        matches.doubts.pop(person, None)
        withheld[person] = Message("The school may already have this student outside your classes.")
