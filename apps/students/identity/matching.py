"""Which of the school's students each mention in a file is. Any contradiction is a question, never a guess."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from apps.students.classes.names import is_whole_grade
from apps.students.identity.evidence import Evidence, Fact, could_progress, exchange_day_and_month, weigh_evidence
from apps.students.identity.people import Identity, KnownStudent, Mention, code_key

# An answer is one of these, or a `Known.ref`.
NEW = "new"
LEAVE_OUT = "leave_out"
MOST_CANDIDATES = 12

Someone = TypeVar("Someone", bound=Mention)


@dataclass
class Matches(Generic[Someone]):
    students: dict[Someone, KnownStudent] = field(default_factory=dict)  # with no id for one whom the school lacks
    # Those asked about, with whom they may be, the likeliest first. Once answered they are in another field too.
    doubts: dict[Someone, list[KnownStudent]] = field(default_factory=dict)
    left_out: set[Someone] = field(default_factory=set)
    with_taken_code: set[Someone] = field(default_factory=set)  # whose code is another student's
    chosen_twice: dict[Someone, KnownStudent] = field(default_factory=dict)  # answers that another row gave first

    @property
    def open_doubts(self) -> dict[Someone, list[KnownStudent]]:
        return {
            mention: candidates
            for mention, candidates in self.doubts.items()
            if mention not in self.students and mention not in self.left_out
        }

    def find_only_fits(self) -> dict[Someone, KnownStudent]:
        """For answering in bulk: where the name and birth date fit one student, whom they fit in no other row."""
        fits = {mention: _fit_best(mention, candidates) for mention, candidates in self.open_doubts.items()}
        claims = Counter((student, each) for mention in fits for student in fits[mention] for each in mention.lists)
        return {
            mention: students[0]
            for mention, students in fits.items()
            if len(students) == 1 and all(claims[students[0], each] == 1 for each in mention.lists)
        }


def match_students(
    mentions: Collection[Someone], roster: Collection[KnownStudent], answers: Mapping[str, str] | None = None
) -> Matches[Someone]:
    """`answers` are by `Mention.key`, and overrule the evidence. Nothing is written."""
    answers = answers or {}
    matcher = _Matcher(mentions, roster)
    # Answers and proofs go first, so that nobody is asked about a student whom another row plainly is.
    by_ref = {student.ref: student for student in roster} if answers else {}
    for mention in mentions:
        if student := by_ref.get(answers.get(mention.key, "")):
            matcher.take_answer(mention, student)
    matcher.take_proven([mention for mention in mentions if roster and mention.key not in answers])
    for mention in mentions:
        if mention not in matcher.matches.students:
            matcher.settle(mention, answers.get(mention.key))
    matches = matcher.matches
    # In the file's order, which is the order in which new students are stored.
    matches.students = {mention: matches.students[mention] for mention in mentions if mention in matches.students}
    return matches


class _Matcher(Generic[Someone]):
    def __init__(self, mentions: Collection[Someone], roster: Collection[KnownStudent]) -> None:
        self.matches: Matches[Someone] = Matches()
        self.lists_of: defaultdict[KnownStudent, set[Hashable]] = defaultdict(
            set
        )  # on which a student has a row already
        self.chosen: set[KnownStudent] = set()  # by an answer
        self.claimants: set[Someone] = set()  # whose proof has been weighed against the other rows'

        self.by_code = {code: each for each in roster for record in each.merged for code in record.codes}
        self.by_code |= {code: each for each in roster for code in each.codes}
        self.by_clue: defaultdict[Hashable, list[KnownStudent]] = defaultdict(list)
        # By name, then by what is known of them, so that whole groups of a common name are ruled out at once.
        self.by_name: defaultdict[str, defaultdict[tuple[bool, bool, frozenset[int]], list[KnownStudent]]]
        self.by_name = defaultdict(lambda: defaultdict(list))
        for student in roster:
            self._index(student)
        # A student whom the file adds is worth remembering only if their name may come again, on another list.
        places = Counter(name for name, _ in {(each.search_name, each.lists or each.key) for each in mentions})
        self.recurring_names = {name for name, count in places.items() if count > 1}
        # Rows of one list with the same name and class.
        self.twins = Counter(
            place for each in mentions if each.search_name in self.recurring_names for place in _places(each)
        )

    def take_answer(self, mention: Someone, student: KnownStudent) -> None:
        self.matches.doubts[mention] = list(dict.fromkeys([*self._rank(mention), student]))
        if self._is_free(student, mention):
            self.chosen.add(student)
            self._take(mention, student)
        else:
            self.matches.chosen_twice[mention] = student

    def take_proven(self, mentions: Collection[Someone]) -> None:
        """Where rows of one list claim one student, only a row with more evidence than all the others has them."""
        claims: defaultdict[KnownStudent, list[Someone]] = defaultdict(list)
        for mention in mentions:
            if student := self._find_proven(mention):
                claims[student].append(mention)
                self.claimants.add(mention)
        for student, rows in claims.items():
            facts = {row: weigh_evidence(row, student).agrees for row in rows} if len(rows) > 1 else {}
            levels = Counter((each, frozenset(facts[row])) for row in facts for each in row.lists)
            for row in rows:
                is_ahead = all(
                    agrees < facts[row] or (agrees == facts[row] and count == 1)
                    for (each, agrees), count in levels.items()
                    if each in row.lists
                )
                if is_ahead and self._is_free(student, row):
                    self._take(row, student)

    def settle(self, mention: Someone, answer: str | None) -> None:
        """A row that had no proof at first. An earlier row may have added its student, or taken its rival."""
        if answer is None and self._is_plainly_new(mention):
            self._take(mention, self._add(mention))
            return
        student = None if answer or mention in self.claimants else self._find_proven(mention)
        if student and self._is_told_from_twins(mention, student):
            self._take(mention, student)
            return
        candidates = self._rank(mention)
        has_known_code = any(code in self.by_code for code in mention.codes)
        if answer or candidates or has_known_code:
            self.matches.doubts[mention] = candidates
        if answer == LEAVE_OUT:
            self.matches.left_out.add(mention)
        elif answer == NEW or mention not in self.matches.doubts:
            self._take(mention, self._add(mention))
        elif student := next((each for each in candidates if each.ref == answer), None):
            self.take_answer(mention, student)

    def _is_plainly_new(self, mention: Someone) -> bool:
        """A short cut for long lists of new students."""
        return not (
            mention.search_name in self.by_name
            or any(code in self.by_code for code in mention.codes)
            or any(clue in self.by_clue for clue in _clues(mention, mention.search_name))
        )

    def _is_told_from_twins(self, mention: Someone, student: KnownStudent) -> bool:
        has_twin = any(self.twins[place] > 1 for place in _places(mention))
        return not (has_twin and weigh_evidence(mention, student).agrees.isdisjoint({Fact.CODE, Fact.BIRTH_DATE}))

    def _find_proven(self, mention: Someone) -> KnownStudent | None:
        """The one student whom the evidence proves, unless something points to another that does not point to them."""
        found = self._look_up(mention)
        proven = [each for each, evidence in found.items() if evidence.is_proof and self._is_free(each, mention)]
        if not proven:
            return None
        best = max(proven, key=lambda each: len(found[each].agrees))
        facts = found.pop(best).agrees
        if Fact.CODE not in facts and any(code in self.by_code for code in mention.codes):
            return None
        for other, evidence in found.items():
            # Codes get exchanged, so a code does not rule out a namesake whom all else fits.
            is_rival = evidence.differs <= ({Fact.CODE} & facts) and not evidence.agrees < facts
            if is_rival and Fact.NAME in evidence.agrees and self._is_open(other, mention):
                return None
        return best

    def _rank(self, mention: Someone) -> list[KnownStudent]:
        """Every student whom the row may be."""
        found = {student: each for student, each in self._look_up(mention).items() if each.is_plausible}
        for student in self._find_by_name_alone(mention):
            evidence = weigh_evidence(mention, student)
            if Fact.NAME in evidence.agrees and not evidence.differs and could_progress(mention, student):
                found.setdefault(student, evidence)
        ranked = sorted(found, key=lambda each: _likelihood(found[each]), reverse=True)
        return [student for student in ranked if self._is_open(student, mention)][:MOST_CANDIDATES]

    def _look_up(self, mention: Someone) -> dict[KnownStudent, Evidence]:
        students = [self.by_code[code] for code in mention.codes if code in self.by_code]
        clues = list(_clues(mention, mention.search_name))
        if mention.birth_date:
            clues.append((mention.search_name, exchange_day_and_month(mention.birth_date)))
        for clue in clues:
            students += self.by_clue.get(clue, ())
        return {student: weigh_evidence(mention, student) for student in dict.fromkeys(students)}

    def _find_by_name_alone(self, mention: Someone) -> Iterator[KnownStudent]:
        years = _years_in_classes(mention)
        for (has_code, is_dated, their_years), students in self.by_name.get(mention.search_name, {}).items():
            is_told_apart = (has_code and mention.code) or (is_dated and mention.birth_date) or years & their_years
            if not is_told_apart and not _is_placeholder(mention):
                yield from students

    def _add(self, mention: Someone) -> KnownStudent:
        student = KnownStudent.from_mention(mention)
        if code_key(student.code) in self.by_code:
            student.code = ""
        if student.id_hash in self.by_code:
            student.id_hash = ""
        if student.search_name in self.recurring_names:
            self._index(student)
        return student

    def _take(self, mention: Someone, student: KnownStudent) -> None:
        for code in mention.codes:
            if self.by_code.setdefault(code, student) is not student:
                self.matches.with_taken_code.add(mention)
        self.lists_of[student] |= mention.lists
        self.matches.students[mention] = student

    def _is_free(self, student: KnownStudent, mention: Someone) -> bool:
        return mention.lists.isdisjoint(self.lists_of.get(student, ()))

    def _is_open(self, student: KnownStudent, mention: Someone) -> bool:
        """An answer may be a mistake, so the student whom it took is still offered to their other rows."""
        return student in self.chosen or self._is_free(student, mention)

    def _index(self, student: KnownStudent) -> None:
        known = bool(student.code), bool(student.birth_date), _years_in_classes(student)
        for name in {student.search_name, *(record.search_name for record in student.merged)}:
            self.by_name[name][known].append(student)
            for clue in _clues(student, name):
                self.by_clue[clue].append(student)


def _clues(someone: Identity, name: str) -> Iterator[Hashable]:
    """Pairs of facts that few students share."""
    if someone.birth_date:
        yield name, someone.birth_date
    for place in someone.classes.items():
        yield name, place
        if someone.birth_date and not is_whole_grade(place[1]):
            yield someone.birth_date, place  # finds a misspelt name
    for year, entrance in someone.entrances.items():
        yield year, code_key(entrance.candidate_number) or name


def _places(mention: Mention) -> list[Hashable]:
    return [(each, mention.search_name, *mention.classes.items()) for each in mention.lists]


def _years_in_classes(someone: Identity) -> frozenset[int]:
    return frozenset(year for year, name in someone.classes.items() if not is_whole_grade(name))


def _is_placeholder(mention: Mention) -> bool:
    """The HS 3 of one class has nothing to do with the HS 3 of another."""
    return not mention.is_named or mention.search_name.removeprefix("hs ").isdecimal()


def _likelihood(evidence: Evidence) -> tuple[bool, bool, int]:
    agrees = evidence.agrees | evidence.slips
    return Fact.NAME in agrees, Fact.BIRTH_DATE in agrees, len(agrees) - len(evidence.differs)


def _fit_best(mention: Mention, candidates: list[KnownStudent]) -> list[KnownStudent]:
    found = {student: weigh_evidence(mention, student) for student in candidates}
    fitting = [
        student
        for student, evidence in found.items()
        if Fact.NAME in evidence.agrees and evidence.differs.isdisjoint({Fact.BIRTH_DATE, Fact.GENDER})
    ]
    return [student for student in fitting if Fact.BIRTH_DATE in found[student].agrees] or fitting
