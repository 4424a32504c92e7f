"""Matching a file's rows to a round's students, and saying what importing them would change."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from django.conf import settings
from django.utils import timezone, translation

from apps.core.messages import BadInput, Message
from apps.rounds.roster import Member, Roster
from apps.rounds.wishes.answers import Answer, is_outdated
from apps.rounds.wishes.file_layout import OptionFinder, Row, read_rows, words
from apps.rounds.wishes.file_times import Times, read_times
from apps.sheets import Limits, read_sheets
from apps.sheets.limits import MEGABYTE
from apps.students.subjects.names import subject_names

LIMITS = Limits(file_bytes=10 * MEGABYTE, rows=60_000, cells=2_000_000, seconds=30)


@dataclass
class Preview:
    answers: list[Answer] = field(default_factory=list)
    problems: list[tuple[Row, Message]] = field(default_factory=list)
    unchanged: int = 0
    outdated: int = 0  # a later answer, in the file or already stored, counts instead
    unread_sheets: list[str] = field(default_factory=list)


def preview_file(roster: Roster, data: bytes) -> Preview:
    rows, unread_sheets = read_rows(read_sheets(data, LIMITS), _option_finder(roster))
    preview, students = Preview(unread_sheets=unread_sheets), _StudentFinder(roster)
    rows_of: defaultdict[int, list[int]] = defaultdict(list)
    for index, row in enumerate(rows):
        found = students.find(row)
        if isinstance(found, Message):
            preview.problems.append((row, found))
        else:
            rows_of[found.pk].append(index)

    now, wished_at = timezone.now(), dict(roster.entries.values_list("pk", "wished_at"))
    times, *other_readings = read_times([row.time or "" for row in rows], timezone.get_current_timezone(), now)
    for member in roster.everyone:
        if not (indexes := rows_of.get(member.pk)):
            continue
        latest = _latest(indexes, times)
        row, at = rows[latest], times[latest]
        if any(rows[_latest(indexes, other)].wishes != row.wishes for other in other_readings):
            raise BadInput(
                "In row {row}, {time} could be read with the day or the month first. Download the answers as .xlsx.",
                row=row.place,
                time=row.time or "",
            )
        if problem := _find_problem(roster, row, [(rows[index], times[index]) for index in indexes]):
            preview.problems.append((row, problem))
            continue
        assert isinstance(row.wishes, list)
        preview.outdated += len(indexes) - 1
        if row.wishes == member.wishes or not row.wishes:
            preview.unchanged += 1
        elif is_outdated(at, wished_at.get(member.pk)):
            preview.outdated += 1
        else:
            # A row with no time dates from the preview, so it cannot replace an answer that the preview did not show.
            preview.answers.append(Answer(member.pk, row.wishes, min(at or now, now)))
    order = {row.place: index for index, row in enumerate(rows)}
    preview.problems.sort(key=lambda problem: order[problem[0].place])
    return preview


def _latest(indexes: Sequence[int], times: Times) -> int:
    return max(indexes, key=lambda index: (time.timestamp() if (time := times[index]) else 0, index))


def _find_problem(roster: Roster, latest: Row, answers: Sequence[tuple[Row, datetime | None]]) -> Message | None:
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
    return OptionFinder(dict(spellings))


class _StudentFinder:
    def __init__(self, roster: Roster) -> None:
        self.roster = roster
        self.by_code: defaultdict[str, list[Member]] = defaultdict(list)
        self.by_number: defaultdict[str, list[Member]] = defaultdict(list)
        self.by_name: defaultdict[str, list[Member]] = defaultdict(list)
        for member in roster.everyone:
            self.by_code[_code(member.code)].append(member)
            self.by_number[_code(roster.admitted(member).candidate_number)].append(member)
            self.by_name[words(member.full_name)].append(member)

    def find(self, row: Row) -> Member | Message:
        """A mistyped code must not hand one child's wishes to another, so all that the row says has to agree."""
        code, number = _code(row.code), _code(row.candidate_number)
        coded = (self.by_code[code] if code else []) or (self.by_number[number or code] if number or code else [])
        named = self.by_name[words(row.name)] if row.name else []
        found = [member for member in coded if not row.name or member in named]
        if coded and not found:
            return Message("The code belongs to a student with another name.")
        if not coded:
            if (code and all(each.code for each in named)) or not named:
                return Message("No student in this round matches this row.")
            found = named
        if len(found) > 1 or not (coded and row.name):
            found = [member for member in found if self._agrees(row, member)]
        if len(found) > 1:
            found = [member for member in found if member.full_name.casefold() == row.name.casefold()] or found
        if not found:
            return Message("A student has this name or code, but another date of birth, class or candidate number.")
        if len(found) > 1:
            return Message("Several students match this row. Add the code or the date of birth.")
        return found[0]

    def _agrees(self, row: Row, member: Member) -> bool:
        class_name = self.roster.class_names.get(member.student_id, "")
        pairs = [
            (row.birth_date, member.birth_date and member.birth_date.isoformat()),
            (_code(row.class_name).removeprefix("lop"), _code(class_name)),
            (_code(row.candidate_number), _code(self.roster.admitted(member).candidate_number)),
        ]
        return all(given == known for given, known in pairs if given and known)


def _code(text: str) -> str:
    """Spreadsheets drop leading zeros."""
    return words(text).replace(" ", "").lstrip("0")
