"""What the text of one header cell means."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from apps.core.vietnamese import squeeze, words
from apps.imports.gradebook.parts import Part
from apps.imports.gradebook.titles import SECOND_LANGUAGE, TERM, WHOLE_YEAR, YEAR, find_term, find_year
from apps.sheets.vocabulary import LONGEST_HEADING, Role, find_role
from apps.students.subjects.aliases import SUBJECT_NAMES

# Patterns for words within a header.
PART_PATTERNS = {
    Part.AVERAGE: r"d? ?tb ?m?|trung binh|tong ket|tk|average|avg|mean",
    Part.REGULAR: r"(ddg|dg|kt|kttx|ktdg)? ?(tx|thuong xuyen) ?\d?|mieng ?\d?|15 ?(p|ph|phut)?( \d)?"
    r"|regular ?\d?|quiz ?\d?",
    Part.MIDTERM: r"(ddg|dg|kt|ktdg)? ?(gk|giua)|(1|mot) tiet( \d)?|1t( \d)?|45 ?(p|ph|phut)?|mid ?term|mid"
    r"|kt ?dk|((kt|kiem tra) )?dinh k[yi](?! cuoi| giua)",
    Part.FINAL: r"(ddg|dg|kt|ktdg)? ?(ck|cuoi)|final",
}
FILLER = re.compile(
    r"\b(diem|cac|mon( hoc)?|bai|thi|kiem tra|danh gia|ddg|kt|(bang )?so|lan|ket qua|hoc k[yi]|hk|k[yi]"
    r"|(hs|he so) ?\d|n xet|nhan xet|scores?|marks?|grades?|exam|test|results?|term|subjects?)\b"
)
_PARTS = {part: re.compile(rf"\b(?:{pattern})\b") for part, pattern in PART_PATTERNS.items()}
# Words that are written as one: ĐTBmhk1, TBCN, ToanHK1, DiemToan.
_JOINED = re.compile(
    r"\b(d?tb ?m?)(?=hk|cn)|\b(diem|mon)(?=[a-z]{2})|\B(?=hk(?:\d|ii?)\b)|\b(?:kt)?[gc]k\d?(?=t[nhl]\b|lt\b)"
)
_GRADE = re.compile(r"(?:\b(?:lop |khoi |l|k)?|(?<=[a-z])k?)(1[0-2]|[6-9])$")
_DAY_OF_TEST = re.compile(r"(?<=.)\(\d\d?/\d\d?(/\d+)?\)")
# As databases write them: "10.Toán HK I", "Toan_1_10".
_GRADE_FIRST = re.compile(r"^(1[0-2]|[6-9]) (?!p\b|ph)(\D.*)")
_TERM_AND_GRADE = re.compile(r"(?<!\bk[yi])(?<!hk)(?<!ngu) ([12]) (1[0-2]|[6-9])$")
# Without their accents these would be subjects.
_NOT_SUBJECTS = {
    "họ": Role.FAMILY_NAME,
    "tổ": Role.IGNORED,
    "ảnh": Role.IGNORED,
    "tđ": Role.IGNORED,
    "cđ": Role.IGNORED,
}
# Nor is any of these a subject within a longer heading, such as Số tờ.
_OTHER_WORDS = re.compile(r"\b(họ|hộ|tổ|tờ|ảnh|đi|ăn|ít|sĩ|tín|vấn|vận|sự)\b", re.IGNORECASE)
# One test may be marked in pieces: multiple choice, essay, theory, practice, and the four skills of a language.
PIECE = re.compile(r"\b(tn|th|tl|lt|trac nghiem|tu luan|ly thuyet|li thuyet|thuc hanh|nghe|noi|doc|viet)\b")


class HeadingMeaning(NamedTuple):
    role: Role
    subject: str | None = None
    part: Part | None = None
    year: str | None = None
    term: str | None = None
    grade: int | None = None


def read_heading(text: str, subjects: Mapping[str, str]) -> HeadingMeaning:
    """A mark's heading is any mix of subject, part and period. One unknown word makes the whole unknown."""
    if not text or len(text) > LONGEST_HEADING:
        return HeadingMeaning(Role.UNKNOWN)
    if role := _NOT_SUBJECTS.get(text.casefold()):
        return HeadingMeaning(role)
    if role := Role.ROW_NUMBER if text == "#" else find_role(text):
        return HeadingMeaning(role)
    subject = subjects.get(squeeze(text))
    heading = HeadingMeaning(Role.MARK, subject) if subject else _read_mark_heading(text, subjects)
    if heading.subject in SUBJECT_NAMES and _OTHER_WORDS.search(text.partition("(")[0]):
        return HeadingMeaning(Role.UNKNOWN)
    if heading.part is Part.REGULAR and heading.subject == "civics" and "cđ" in text.casefold():
        return heading._replace(subject=None)  # chuyên đề
    if heading.role is Role.UNKNOWN and "(" in text:
        before = _read_mark_heading(text.partition("(")[0], subjects)
        if before.subject and SECOND_LANGUAGE.search(words(text)):
            return before._replace(subject="second_language")
        return before if before.subject or before.part else heading
    return heading


def is_run_of_grades(texts: Sequence[str]) -> bool:
    return len(texts) > 1 and f" {' '.join(texts)} " in " 6 7 8 9 10 11 12 "


def split_words(text: str) -> str:
    """Folded, with a space between words that are written as one."""
    return _JOINED.sub(r"\g<0> ", words(text))


def _read_mark_heading(text: str, subjects: Mapping[str, str]) -> HeadingMeaning:
    rest = split_words(_DAY_OF_TEST.sub("", text))
    if not rest:
        return HeadingMeaning(Role.UNKNOWN)
    rest = _TERM_AND_GRADE.sub(r" hk\1 lop \2", _GRADE_FIRST.sub(r"\2 lop \1", rest))
    year, term = find_year(rest), find_term(rest)
    if year:
        rest = YEAR.sub(" ", rest)
    rest = re.sub(r"\bkthk\b", "kt hk", rest)
    is_exam = bool(re.search(r"\b(thi|kiem tra|kt)\b", rest) and (term or re.search(r"\b(hk|hoc k[yi])\b", rest)))
    rest = WHOLE_YEAR.sub(" ", TERM.sub(" ", rest))
    parts = [part for part, pattern in _PARTS.items() if pattern.search(rest)]
    for part in parts:
        rest = _PARTS[part].sub(" ", rest)
    rest = " ".join(FILLER.sub(" ", rest).split())

    if grade := _GRADE.search(rest):
        rest = rest[: grade.start()].strip() or ("" if term else rest)
    # CN is technology, unless something else is the subject or it follows "average".
    if not term and (rest.endswith(" cn") or (rest == "cn" and parts == [Part.AVERAGE])) and squeeze(rest) != "cncn":
        rest, term = rest.removesuffix("cn").strip(), "year"
    subject = subjects.get(squeeze(rest))
    if not subject and PIECE.search(rest) and (parts or is_exam or not PIECE.fullmatch(rest)):
        rest = PIECE.sub("", rest).strip()
        subject = subjects.get(squeeze(rest))
    if rest and not subject:
        return HeadingMeaning(Role.UNKNOWN)
    if parts == [Part.AVERAGE, Part.REGULAR]:
        return HeadingMeaning(Role.IGNORED)  # The regular marks' mean is not the term's.
    found = parts[0] if parts else Part.FINAL if is_exam else None
    return HeadingMeaning(Role.MARK, subject, found, year, term, int(grade[1]) if grade else None)
