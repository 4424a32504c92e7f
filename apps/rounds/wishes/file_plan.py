"""Matching a file's rows to a round's students, and saying what importing them would change."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from django.conf import settings
from django.utils import timezone, translation

from apps.core.messages import BadInput, Message
from apps.rounds.roster import Member, Roster
from apps.rounds.wishes.answers import CheckCode, is_outdated
from apps.rounds.wishes.file_layout import WishFile, WishRow, read_wish_file
from apps.rounds.wishes.file_times import Times, read_times
from apps.rounds.wishes.option_names import OptionFinder
from apps.sheets import Sheet
from apps.students.classes.names import class_key
from apps.students.identity.evidence import Evidence, Fact, weigh_evidence
from apps.students.identity.matching import match_students
from apps.students.identity.people import Entrance, KnownStudent, Mention, code_key, load_roster
from apps.students.models import Student
from apps.students.subjects.names import subject_names

BY_NAME_ALONE = Evidence({Fact.NAME}, set(), set())


class FileAnswer(NamedTuple):
    member: Member
    wishes: list[int]
    at: datetime | None


@dataclass
class WishPlan:
    roster: Roster
    file: WishFile
    answers: list[FileAnswer] = field(default_factory=list)
    # They would replace stored wishes, and nothing says that they are the later ones.
    undated: list[FileAnswer] = field(default_factory=list)
    repeats: list[FileAnswer] = field(default_factory=list)  # what is stored, given again at a known time
    problems: list[tuple[WishRow, Message]] = field(default_factory=list)
    doubts: dict[Mention, list[KnownStudent]] = field(default_factory=dict)  # whom a row may be about
    unchanged: int = 0
    outdated: int = 0  # a later answer, in the file or already stored, counts instead


def plan_import(roster: Roster, sheets: Sequence[Sheet], chosen: Mapping[str, str]) -> WishPlan:
    """`chosen` are the principal's answers about doubtful rows, as the matcher takes them."""
    plan = WishPlan(roster, read_wish_file(sheets, _option_finder(roster)))
    rows, rows_of = plan.file.rows, _match_rows(plan, chosen)
    now, wished_at = timezone.now(), dict(roster.entries.values_list("pk", "wished_at"))
    times, *other_readings = read_times([row.time for row in rows], timezone.get_current_timezone(), now)
    for member in roster.everyone:
        if not (indexes := rows_of.get(member.student_id)):
            continue
        latest = _latest(indexes, times)
        row, at = rows[latest], times[latest]
        if any(rows[_latest(indexes, other)].wishes != row.wishes for other in other_readings):
            raise BadInput(
                "In row {row}, {time} could be read with the day or the month first. Download the answers as .xlsx.",
                row=row.place,
                time=row.time,
            )
        if problem := _find_problem(roster, member, row, [(rows[index], times[index]) for index in indexes]):
            plan.problems.append((row, problem))
            continue
        plan.outdated += len(indexes) - 1
        stored_at = wished_at.get(member.pk)
        # A time that is yet to come, or that is before the stored answer's in one reading only, tells nothing.
        is_unclear = any(
            is_outdated(other[latest], stored_at) != is_outdated(at, stored_at) for other in other_readings
        )
        _place_answer(plan, member, row, None if is_unclear or (at and at > now) else at, stored_at)
    order = {row.place: index for index, row in enumerate(rows)}
    plan.problems.sort(key=lambda problem: order[problem[0].place])
    return plan


def _place_answer(
    plan: WishPlan, member: Member, row: WishRow, at: datetime | None, stored_at: datetime | None
) -> None:
    assert isinstance(row.wishes, list)
    answer = FileAnswer(member, row.wishes, at)
    downloaded = row.check_code if row.check_code and row.check_code.entry_id == member.pk else None
    if row.wishes == member.wishes or not row.wishes:
        plan.unchanged += 1
        if at and row.wishes:
            plan.repeats.append(answer)
    elif is_outdated(at, stored_at) or (downloaded and downloaded.wishes == row.wishes):
        plan.outdated += 1
    elif at or stored_at is None or downloaded == CheckCode.of(member.pk, stored_at, member.wishes):
        plan.answers.append(answer)
    else:
        plan.undated.append(answer)


def _match_rows(plan: WishPlan, chosen: Mapping[str, str]) -> dict[int, list[int]]:
    """The indexes of each student's rows, by student id. The other rows become problems."""
    round, known = plan.roster.round, load_roster(Student.objects.filter(pk__in=plan.roster.student_ids))
    codes = {code for student in known for record in (student, *student.merged) for code in record.codes}
    classes = {class_key(name): name for name in plan.roster.class_names.values()}
    distinct: dict[tuple[str | None, ...], Mention] = {}
    own, shared = [], []  # for each row: its own mention, and that of the first row which says the same
    for row in plan.file.rows:
        code, number, class_name = row.code, row.candidate_number, class_key(row.class_name).removeprefix("lop")
        if round.is_for_admitted and not number and code_key(code) not in codes:
            code, number = "", code  # An admitted student has no code yet, and gives their candidate number.
        mention = Mention(
            key=row.place,
            name=row.name,
            code=code,
            birth_date=row.birth_date,
            classes={round.group.year: classes.get(class_name, class_name)} if class_name and classes else {},
            entrances={round.year: Entrance(number)} if number else {},
        )
        own.append(mention)
        shared.append(distinct.setdefault((row.name, code, number, row.birth_date, class_name), mention))
    # Rows that say the same are one student's answers, unless they fit namesakes, who may each have answered.
    repeated = [mention for mention, count in Counter(shared).items() if count > 1]
    doubts = match_students(repeated, known).doubts if repeated else {}
    of_namesakes = {mention for mention, candidates in doubts.items() if sum(bool(each.id) for each in candidates) > 1}
    mentions = [mine if first in of_namesakes else first for mine, first in zip(own, shared, strict=True)]
    matches = match_students(list(dict.fromkeys(mentions)), known, chosen)
    students = {mention: student.id for mention, student in matches.students.items()}
    for mention, candidates in matches.doubts.items():
        candidates = [each for each in candidates if each.id]
        # Forms often ask for nothing but a name, which is enough where just one student of the round has it.
        if (
            len(candidates) == 1
            and mention.key not in chosen
            and weigh_evidence(mention, candidates[0]) == BY_NAME_ALONE
        ):
            students[mention] = candidates[0].id
        elif candidates:
            plan.doubts[mention] = candidates
    rows_of = defaultdict(list)
    for index, (row, mention) in enumerate(zip(plan.file.rows, mentions, strict=True)):
        if student_id := students.get(mention):
            rows_of[student_id].append(index)
        elif mention in plan.doubts:
            plan.problems.append((row, Message("It is not clear which student this is. Choose them above.")))
        else:
            plan.problems.append((row, Message("No student in this round matches this row.")))
    return rows_of


def _latest(indexes: Sequence[int], times: Times) -> int:
    return max(indexes, key=lambda index: (time.timestamp() if (time := times[index]) else 0, index))


def _find_problem(
    roster: Roster, member: Member, latest: WishRow, answers: Sequence[tuple[WishRow, datetime | None]]
) -> Message | None:
    if not member.takes_part:
        return Message("The student takes no seat in this round.")
    if isinstance(latest.wishes, Message):
        return latest.wishes
    if any(time is None for _, time in answers) and any(row.wishes != latest.wishes for row, _ in answers):
        rows = ", ".join(row.place for row, _ in answers[:10])
        return Message("Rows {rows} give this student different wishes, with no time to tell the latest.", rows=rows)
    if len(latest.wishes) > roster.round.most_wishes:
        return Message("A student may give at most {limit} wishes.", limit=roster.round.most_wishes)
    return None


def _option_finder(roster: Roster) -> OptionFinder:
    spellings = {option.pk: [option.name] for option in roster.options}
    for language, _ in settings.LANGUAGES:
        with translation.override(language):
            names = subject_names(roster.round.school)
            for option in roster.options:
                spellings[option.pk].append(" ".join(names[subject] for subject in option.subjects))
    return OptionFinder(spellings, {option.pk: option.subjects for option in roster.options})
