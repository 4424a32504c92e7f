"""Class, period, kind and subject, as titles, sheet names and cells spell them."""

import re
from collections.abc import Mapping, Sequence
from itertools import dropwhile

from apps.core.periods import Kind, year_label
from apps.core.vietnamese import fold, tidy, words
from apps.imports.gradebook.parts import ADMISSION, Context, Part
from apps.sheets import Cell, Sheet, cell_text
from apps.students.subjects.aliases import find_subject

LONGEST_TITLE = 1000

# These match folded words.
YEAR = re.compile(
    r"(?:\b(?:nam hoc|nh|school year) ?)?(?<!\d)(?=(?:20)?\d\d ?(?:20)?\d\d\b)(?:20)?(\d\d) ?(?:20)?(\d\d)\b"
)
TERM = re.compile(
    r"(?:\bhoc ?k[yi]|hk|\bk(?=ii\b)|\bk[yi]|\bterm|\bsemester|(?<=\b[gc]k)|(?<=\bkt[gc]k)) ?"
    r"(?:(0?[12]|ii?|mot|hai)\b|(0?[3-9]|1[0-6]|iii|iv|vi{0,3})\b(?! \d\d?\b))"
    r"|\b(first|second|1st|2nd) (?:term|semester)\b"
)
WHOLE_YEAR = re.compile(r"\b(ca ?nam|cuoi nam|(whole|full|all) year|annual|year end)\b")
# The year has no test of its own: the one at its end is term 2's.
_LAST_TEST = re.compile(r"\b(thi|kiem tra|kt)( dinh k[yi]| danh gia| chat luong| chung)? cuoi nam\b")
SECOND_LANGUAGE = re.compile(r"\b(ngoai ngu|nn) ?2\b")
_TERM_NUMBERS = {"mot": 1, "first": 1, "1st": 1, "hai": 2, "second": 2, "2nd": 2}
_TERM_NUMBERS |= {roman: at for at, roman in enumerate(("i", "ii", "iii", "iv", "v", "vi", "vii", "viii"), start=1)}
# Thị Thu is a name.
_MOCK = re.compile(
    r"\b(thi thu (lan|dot|thang|lop|khoi|mon|tn|thpt|tot|vao|tuyen|dai hoc|dh)|(^|(ky|ki|diem|qua) )thi thu"
    r"|khao sat|kscl|mock)\b"
)
_KINDS = {
    ADMISSION: re.compile(r"\b(tuyen sinh|trung tuyen|xet tuyen|thi vao( lop)? 10|admissions?|entrance)\b"),
    Kind.MIDTERM: re.compile(r"\b(giua (hoc )?k[yi]|giua hk|(kt|ktdg|ddg)?gh?k|mid ?term)(\b|(?=[12i]))"),
    Kind.EXTERNAL: re.compile(rf"{_MOCK.pattern}|\b(tot nghiep|thi (chon )?(hoc sinh gioi|hsg)|olympic)\b"),
    Kind.FINAL: re.compile(
        r"\b((thi|kiem tra|kt)( dinh k[yi]| danh gia| chat luong| chung)? (cuoi|hoc k[yi]|hk)|(kt|ktdg|ddg)?ck|kthk"
        r"|final exam)(\b|(?=[12i]))"
    ),
    Kind.AVERAGE: re.compile(r"\b(tong hop|tong ket|trung binh|ket qua (giao duc|hoc tap)|ca nam|report card)\b"),
}
_SOME_TEST = re.compile(r"\b((diem|ket qua|bai) (thi|kt)|kiem tra|diem thuong xuyen|thi lai|chi tieu)\b")
_REPORT_MARKS = re.compile(r"\b(ca nam|ket qua hoc tap|hoc ba)\b")
_BEFORE_SUBJECT = re.compile(
    r"\b(?:(?<!bo )mon(?: hoc| thi| kiem tra| khao sat)?|subject|bang diem|so diem) (?=(.{1,99}))"
)
# Without their accents these begin like subjects.
_NO_SUBJECT = re.compile(r"van (hoa|nghe)|sinh hoat|l[yi] luan|an (ninh|toan)|su dung|to chuc|toan (truong|khoi)")
# After a subject's name, these make it another course with marks of its own.
_EXTRA_COURSE = re.compile(r"tang cuong|quoc te|ban ngu|(nguoi )?nuoc ngoai|giao tiep|tich hop|tu duy|ielts|ic3|mos")
_NOTE = re.compile(
    r"^(ghi chu|luu y|chu y|chu thich|huong dan|cach tinh|cong thuc|notes?)\b|\b(vi du|vd|he so \d|trang nay)\b"
)
_FOOTER = re.compile(r"\b(sua chua|(da|duoc|bi) sua|sua \d|chu k[yi]|k[yi] (ten|va|ghi)|xac nhan|thong ke|xem)\b")
_TITLE_START = re.compile(
    r"(bang|so (diem|gd|giao duc|theo doi|goi)|phong|truong|diem (?!tb|trung binh)|ket qua|danh sach|tong hop|hoc k[yi]"
    r"|hk|k[yi] |ca nam|nam hoc|lop|khoi|mon|class|subject|term|\d\d?[a-z]\d*$)"
)
_OTHER_THINGS = re.compile(
    r"\b(hanh kiem|ren luyen|diem danh|chuyen can|(ngay|buoi) nghi|thi dua|conduct|attendance)\b"
)

# These match text as typed.
_GRADE = r"(?:1[0-2]|[1-9])"
_SHORT_CLASS = (
    rf"{_GRADE}(?:(?!\s?(?:hk|[gc]k))(?:[a-zđ]{{1,4}}\d{{0,2}}(?:clc)?|[ -][a-zđ]{{1,3}}\d\d?| [a-zđ])(?:[./]\d)?"
    r"|[/.]\d\d?|-\d)(?![^\W_])"
)
_SPECIALISED_CLASS = (
    rf"{_GRADE} ?(?:chuyên )?(?:to[áa]n|v[ăa]n|anh|l[ýíyi]|h[óo][aá]|sinh|tin"
    r"|s[ửu]|[đd][ịi]a|ph[áa]p|nga|trung|nh[ậa]t)"
    r"(?: ?\d)?(?![^\W_]| bình)"
)
_CLASS_IN_TITLE = re.compile(
    rf"\b(?:l[ớo]p(?: h[ọo]c)?|class)\s*+:?\s*+({_SPECIALISED_CLASS}|{_SHORT_CLASS})", re.IGNORECASE
)
_BARE_CLASS = re.compile(
    rf"(?:(?<![^\W_])|(?<=lop))(?<![/.])(?!\d+ ?(?:st|nd|rd|th|p)\b)({_SHORT_CLASS})", re.IGNORECASE
)
_SEVERAL_CLASSES = re.compile(rf"{_SHORT_CLASS} ?(?:[,;+&–-]|và|đến) ?{_GRADE}[a-z]\d?\b", re.IGNORECASE)
_END_OF_NAME = r"(?=\s*$|\s*[-–—|,;:(.…]|\s+(?:lớp|khối|học k[ìỳ]|hk|năm học|nh|môn|cả năm|giữa|cuối|gv|giáo viên)\b"
_OWN_SUBJECT = re.compile(
    r"(?<!bộ )\bmôn(?: học| thi)?(?::? \||:)? "
    r"(?!(?:học|thi|lớp|khối|(?:[gc]?hk|[gc]k)(?:\d+|i+)?|k[ìỳ]|cả|giữa|cuối|năm|của|trong|và|theo)\b)"
    rf"([^\W\d][\w &]{{1,58}}?){_END_OF_NAME}|\s+\d|\s+hk(?:\d+|i+)\b)",
    re.IGNORECASE,
)
_SUBJECT_AND_GRADE = re.compile(
    r"(?<!đề )(?<!chuyên )(?<!công )\b(toán|(?:ngữ )?văn|vật l[íý]|h(?:óa|oá)(?: học)?|sinh học|tiếng anh"
    r"|lịch sử(?: và địa l[íý])?|địa l[íý]|tin học|công nghệ|khtn|gdcd) (?:1[0-2]|[6-9])\b(?![/.-]\d)",
    re.IGNORECASE,
)
_EXAM = re.compile(
    rf"\b((?:thi thử|khảo sát|kscl|(?:k[ìỳ] )?thi |olympic|mock).{{0,80}}?){_END_OF_NAME})".replace(
        "lớp|", "(?<!vào )lớp|"
    ),
    re.IGNORECASE,
)
# A line to fill in, or a count such as "Môn Toán: 2".
_TALLY = re.compile(r"[.…]{4}|^\W{0,3}môn (?:(?!lớp|khối|k[ìỳ]|hk|năm)[^\W\d]| ){1,30}: ?\d", re.IGNORECASE)
_ROUND = re.compile(r"\b(?:lần|đợt|vòng|tháng) ?(?:thứ )?(?:\d+|i{1,3}\b)", re.IGNORECASE)
_SCHOOL = re.compile(r"(?:trường|truong)(?:\s*+:)?\s++(?:trường\s++)?(.+)", re.IGNORECASE)


def find_year(text: str, *, may_be_short: bool = True) -> str | None:
    for match in YEAR.finditer(words(text)):
        first = int(match[1])
        # Without "20" or "năm học", 11-12 is more likely two grades or a date.
        is_clear = len(match[0]) > 5 or (may_be_short and first > 15)
        if int(match[2]) == first + 1 and is_clear and not re.search(r"^\D*2021$", match[0]):
            return year_label(2000 + first)
    return None


def find_term(text: str) -> str | None:
    """None also where the text names several. A history counts its terms on past 2."""
    folded = _LAST_TEST.sub("hk2", words(text))
    terms = {str(_TERM_NUMBERS.get(name) or int(name)) for name in map("".join, TERM.findall(folded))}
    if WHOLE_YEAR.search(folded):
        terms.add("year")
    return terms.pop() if len(terms) == 1 else None


def read_term_cell(text: str) -> str | None:
    return "year" if words(text) in ("cn", "year", "nam") else find_term(text) or find_term(f"hk {text}")


def find_grade(text: str) -> int | None:
    """As in “HK1 lớp 6”."""
    found = re.search(r"\b(?:lop|khoi|grade|l) ?(1[0-2]|[6-9])\b", words(text))
    return int(found[1]) if found else None


def find_entry_grade(titles: Sequence[str]) -> int:
    """The grade to which an admission list admits, or 0."""
    grades = set(re.findall(r"\b(?:lop|khoi|vao|sinh|grade) (1|6|10)\b", words(" ".join(titles))))
    return int(grades.pop()) if len(grades) == 1 else 0


def tidy_class(text: str) -> str:
    name = re.sub(r"^(l[ớo]p|class)\s*+:?\s*+(?=\d)", "", text, flags=re.IGNORECASE)
    name = re.sub(r"(?<=^\d\d)-(?=[^\W\d])|(?<=^\d)-(?=[^\W\d])", "", name)
    is_short = re.fullmatch(r"\d+ ?[^\W\d]{1,2}[\d.]*|\d+[a-z]+\d*", name, re.IGNORECASE)
    return name.replace(" ", "").upper() if is_short else name


def visible_rows(sheet: Sheet, rows: range | None = None) -> list[list[str]]:
    """Their filled cells, without what is hidden, a program's data, and notes such as how an average is worked out."""
    hidden_rows, hidden_columns = set(sheet.hidden_rows), set(sheet.hidden_columns)
    merged = {(top, left) for top, left, _, right in sheet.merged if right > left} if hidden_columns else set()
    found = []
    for row in range(len(sheet.rows)) if rows is None else rows:
        cells = (cell for at, cell in enumerate(sheet.rows[row]) if at not in hidden_columns or (row, at) in merged)
        texts = [text for cell in cells if (text := cell_text(cell)[:300]) and not text.startswith(("{", "[{"))]
        if row not in hidden_rows and (texts := [text for text in texts if not _NOTE.search(words(text))]):
            found.append(texts)
    return found


def pick_titles(rows: list[list[str]], follows_table: bool) -> list[list[str]]:
    """Between two tables, the footer of the first comes before the titles of the second."""
    if not follows_table:
        return rows
    rows = [row for row in rows if not _FOOTER.search(words(" ".join(row))) and not _TALLY.search(row[0])]
    return list(dropwhile(lambda row: not any(_TITLE_START.match(words(cell)) for cell in row), rows))


def is_about_other_things(titles: Sequence[str]) -> bool:
    """Whether they announce conduct or attendance, and no marks."""
    folded = words(" ".join(titles))
    return bool(_OTHER_THINGS.search(folded)) and not re.search(r"\b(hoc tap|hoc luc|mon)\b", folded)


def name_own_subject(titles: Sequence[str]) -> str | None:
    """What follows “Môn”, for a subject that is not in the catalogue."""
    names = {_uncapitalise(name) for title in titles for name in _OWN_SUBJECT.findall(title)}
    return names.pop() if len(names) == 1 else None


def name_exam(titles: Sequence[str], sheet_name: str) -> str:
    """A name to suggest, such as “Khảo sát chất lượng lần 2”."""
    name = next((found[1] for title in (*titles, sheet_name) if (found := _EXAM.search(title))), "")
    name = re.sub(r"(?<= đầu)$|(?<= cuối)$", " năm", _uncapitalise(name))
    sitting = _ROUND.search(sheet_name) or _ROUND.search(" ".join(titles))
    if sitting:
        name = f"{_ROUND.sub('', name)} {sitting[0].lower()}"
    return _uncapitalise(tidy(name))


def _uncapitalise(name: str) -> str:
    shouted = sum(map(str.isupper, name)) > len(name) / 2
    lowered = name.lower() if shouted and len(name) > 4 else name
    lowered = re.sub(r"\b(thpt|thcs|kscl|hsg|tn)\b", lambda found: found[0].upper(), lowered)
    return lowered[:1].upper() + lowered[1:]


def read_titles(rows: Sequence[Sequence[Cell]], subjects: Mapping[str, str]) -> Context:
    """What the rows above a table say. The nearest row that says a thing is believed."""
    context: Context = {}
    lines = []
    for row in rows:
        cells = [cell_text(cell)[:300] for cell in row if cell != ""]
        line = " ".join(cells)[:LONGEST_TITLE]
        lines.append(words(line))
        named = _CLASS_IN_TITLE.findall(line)
        if not named and ("diem" in lines[-1] or _BARE_CLASS.fullmatch(line)) and "class_name" not in context:
            named = [name for name in _BARE_CLASS.findall(line) if re.fullmatch(r"\d+[^\W\d]\w*", name)]
        if len(set(named)) == 1 and not _SEVERAL_CLASSES.search(line):
            context["class_name"] = tidy_class(named[0])
        if term := find_term(line):
            context["term"] = term
        # Away from a term, 26-27 may be part of a date, a telephone number or a decree's number.
        if year := find_year(line, may_be_short=bool(term)):
            context["year"] = year
        if subject := _find_subject_in(lines[-1], subjects) or _find_subject_apart(line, subjects):
            is_second = subject == "foreign_language" and SECOND_LANGUAGE.search(lines[-1])
            context["subject"] = "second_language" if is_second else subject
        for cell in cells:
            if school := _SCHOOL.fullmatch(cell):
                context["school"] = school[1]
    if kind := find_kind(" / ".join(lines)):
        context["kind"] = kind
    return context


def read_sheet_name(name: str, subjects: Mapping[str, str]) -> Context:
    context: Context = {}
    name = tidy(name)
    rest = fold(name)
    if year := find_year(name):
        context["year"] = year
    if named := _CLASS_IN_TITLE.search(name) or _BARE_CLASS.search(name):
        context["class_name"] = tidy_class(named[1])
        rest = rest.replace(fold(named[1]), " ")
    rest = words(rest)
    if term := find_term(rest):
        context["term"] = term
    if kind := find_kind(rest):
        context["kind"] = kind
    rest = re.sub(r"\b(lop|khoi|bang|diem|gk|ck|\d+)\b", " ", WHOLE_YEAR.sub(" ", TERM.sub(" ", rest))).strip()
    if subject := find_subject(rest, subjects):
        context["subject"] = subject
    if "term" not in context and rest.split()[-1:] == ["cn"]:
        context["term"] = "year"
    return context


def find_kind(folded: str) -> str | None:
    kinds = [kind for kind, pattern in _KINDS.items() if pattern.search(folded)]
    if ADMISSION in kinds and _MOCK.search(folded):
        kinds.remove(ADMISSION)  # a rehearsal of the entrance exam
    if kinds[:2] == [Kind.MIDTERM, Kind.FINAL]:
        return None
    kind = next(iter(kinds), None)
    if kind in (ADMISSION, Kind.EXTERNAL) and _REPORT_MARKS.search(folded):
        return None  # They may be gathered for an admission or a graduation.
    # A summary of some test's marks is no report average, and which test it is has to be asked.
    return None if kind is Kind.AVERAGE and _SOME_TEST.search(folded) else kind


def read_kind_cell(text: str) -> str | None:
    folded = words(text)
    if re.match(r"d?tb|diem tb", folded):
        return Kind.AVERAGE
    if re.search(r"\b((ddg|kt)?tx\d?|thuong xuyen|mieng|15 ?p(hut)?)\b", folded):
        return Part.REGULAR
    return find_kind(folded) or (Kind.FINAL if re.search(r"\b(cuoi (hoc )?k[yi]|final)", folded) else None)


def has_own_title(rows: Sequence[Sequence[Cell]]) -> bool:
    """Whether these rows above a table say what marks it holds, as a page break or a class's name does not."""
    titles = (words(cell[:300]) for row in rows for cell in row if isinstance(cell, str))
    return any(re.match(r"(bang |so )?diem (?!tb|trung binh)|mon ", title) for title in titles)


def _find_subject_in(folded: str, subjects: Mapping[str, str]) -> str | None:
    """None also where the line names several, as a footer does."""
    named = {_find_subject_at(following, subjects) for following in _BEFORE_SUBJECT.findall(folded)} - {None}
    return named.pop() if len(named) == 1 else None


def _find_subject_at(folded: str, subjects: Mapping[str, str]) -> str | None:
    # "Môn Toán học kỳ 1" and "Môn Sinh học kỳ 1" both work, since either reading names the same subject.
    start = [] if _NO_SUBJECT.match(folded) else folded.split()[:8]
    for length in range(len(start), 0, -1):
        if subject := find_subject(" ".join(start[:length]), subjects):
            return None if _EXTRA_COURSE.match(" ".join(start[length:])) else subject
    return None


def _find_subject_apart(line: str, subjects: Mapping[str, str]) -> str | None:
    """One that stands alone between dashes, as in “Bảng điểm - 10B2 - Toán”, on its own line, or before a grade."""
    pieces = re.split(r" ?[-–—_|] ?", line)
    is_title = len(pieces) == 1 or re.search(r"\b(diem|hoc k[yi]|hk|lop)", words(line))
    # Without accents, Vân and Ly are subjects too.
    named = {
        find_subject(piece, subjects) for piece in pieces if is_title and len(piece) > 2 and piece.lower() != "vân"
    }
    named.update(find_subject(name, subjects) for name in _SUBJECT_AND_GRADE.findall(line))
    return named.pop() if len(named := named - {None}) == 1 else None
