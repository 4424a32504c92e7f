"""The words that schools head their columns with."""

import re
from enum import StrEnum, auto
from functools import lru_cache

from apps.core.vietnamese import squeeze, words

LONGEST_HEADING = 120
LONGEST_QUESTION = 30  # words


class Role(StrEnum):
    """What a column holds."""

    MARK = auto()
    NAME = auto()
    FAMILY_NAME = auto()
    MIDDLE_NAME = auto()
    GIVEN_NAME = auto()
    CODE = auto()
    NATIONAL_ID = auto()
    CANDIDATE = auto()
    BIRTH_DATE = auto()
    GENDER = auto()
    GRADE = auto()
    CLASS = auto()
    SCHOOL = auto()
    FORMER_SCHOOL = auto()
    YEAR = auto()
    TERM = auto()
    KIND = auto()
    SUBJECT = auto()
    LABEL = auto()
    TOTAL = auto()
    ROW_NUMBER = auto()
    IGNORED = auto()
    UNKNOWN = auto()
    # Those below are not of gradebooks.
    TIME = auto()
    RELATIVE = auto()
    USERNAME = auto()
    TEACHER = auto()
    HOMEROOM = auto()
    TAUGHT_CLASSES = auto()
    SCHOOL_CODE = auto()
    SCHOOL_LEVEL = auto()
    SCHOOL_KIND = auto()
    AREA = auto()


# In the order in which a name is written.
NAME_ROLES = (Role.FAMILY_NAME, Role.MIDDLE_NAME, Role.NAME, Role.GIVEN_NAME)
CODE_ROLES = (Role.CODE, Role.NATIONAL_ID, Role.CANDIDATE)
IDENTITY_ROLES = (*NAME_ROLES, *CODE_ROLES)


# Patterns for a whole heading, squeezed.
_STUDENT = "(hocsinh|hs|thisinh|ts|hocvien|sinhvien|sv)"
_PUPIL = "(student|pupil|candidate)s?"
ROLE_PATTERNS = {
    Role.NAME: f"(hoten|tendaydu|hodemten|hochulotten)(cua)?{_STUDENT}?(khaisinh)?|(ten)?{_STUDENT}"
    f"|({_PUPIL})?(full)?names?|{_PUPIL}|nameof{_PUPIL}",
    Role.FAMILY_NAME: "ho(ten|chu)?(dem|lot)|(last|family|sur)name",
    Role.MIDDLE_NAME: "(ten|chu)?(dem|lot)|middlename",
    Role.GIVEN_NAME: "ten|(first|given)name",
    Role.CODE: f"(ma|maso|ms){_STUDENT}?|ma({_STUDENT})?(dinhdanh)?(bo|moet|csdl|vnedu|smas).*|id{_STUDENT}?"
    f"|({_PUPIL})?(id|code)|(student|pupil)(no|number)|sodanhbo",
    Role.NATIONAL_ID: ".*(dinhdanh|cccd|cmnd|cmtnd|cancuoc|chungminh|ddcn|hochieu|passport"
    "|(national|citizen|personal)id|idcard|identity).*|(so)?cmt|sdd|mdd",
    Role.CANDIDATE: "sbd|sobd|sobaodanh|(candidate|exam)(no|number)",
    Role.BIRTH_DATE: "(ngay|ng|n)(thang)?(nam)?sinh(ddmmyyyy)?|namsinh|sinhngay|ns|ntns"
    "|dob|dateofbirth|birth(date|day)|born",
    Role.GENDER: "gioi(tinh)?(namnu)?|gt|phai|namnu|nu|gender|sex",
    Role.GRADE: "khoi(lop|hoc)?|grade(level)?|yeargroup",
    Role.CLASS: "(ten|ma)?lop(hoc|hientai)?|class(name|room)?|homeroom",
    Role.FORMER_SCHOOL: f"({_STUDENT}|ten)?truong(thcs|cu|dahoc|lop9|cap2|tieuhoc).*|{_STUDENT}truong"
    "|(former|previous)school",
    Role.SCHOOL: "(ten)?truong(hoc|thpt)?(trungtuyen|nhaphoc)?|(ten)?(donvi|cosogiaoduc)|schools?(name)?",
    Role.YEAR: "namhoc|nh|nienkhoa|(school|academic)?year",
    Role.TERM: "hock[yi]|hk|k[yi](hoc)?|term|semester|period",
    Role.KIND: "loai(diem|bai(kiemtra|kt|thi)?)|kindofmarks?",
    Role.SUBJECT: "(ten|bo)?mon(hoc|thi|day|giangday)?|subjects?",
    Role.LABEL: "(mon|lop)?nangkhieu|nk|aptitude|label|talent",
    Role.TOTAL: "tong(diem|cong)?(thi|xettuyen|xt|3mon|bamon|tuyensinh)?|diem(xettuyen|xt|tong|tuyensinh|trungtuyen)"
    "|dxt|total(score|marks?)?|(entrance|admission)score",
    Role.ROW_NUMBER: "s?tt(hs)?|sott|(so)?thutu|no|index",
    Role.IGNORED: "((ketqua)?(xeploai|thidua)|xl|xephang|xepthu|ketqua(hoctap|renluyen)|kq(ht|rl)"
    "|hocluc|hanhkiem|renluyen|danhhieu"
    "|ghichu|nhanxet|(so)?(buoi|ngay)(nghi|vang)|vang|dantoc|noisinh|diachi|(so)?dienthoai|phongthi"
    "|(diem)?(uutien|khuyenkhich)|nguyenvong|chuky|kyten|(diem)?(thi|kiemtra)lai|bangchu"
    "|(hoten|ten)(cha|me|bo|phuhuynh|giaovien|gv)|nghenghiep|chuyencan|(tongso|ts)(buoi|ngay)|so(to|cau|phach)|diemchuan|cumthi).*"
    "|(diem|d)?(tb|trungbinh)(cacmon|chung|cm).*|(thu)?hang|hl|sdt|email|nghi|(diem)?(ut|kk)|nv[1-9]"
    "|siso|ssl|gv(cn|bm)|cp|kp|p|k|(co|khong)phep|made|cha|me|bo|phuhuynh|(tb|tong)?khxh|tuoi"
    "|diemdanh|phong|xh|phach"
    "|gpa|rank(ing)?|notes?|comments?|remarks?|age|absences?|conduct|phone|address|overall.*",
}
GRADEBOOK_ROLES = tuple(ROLE_PATTERNS)
_RELATIVE = "phuhuynh|chame|cha|me|bo|nguoigiamho|parents?|guardian"
ROLE_PATTERNS |= {
    Role.TIME: "(dau)?thoigian(gui|nop|dangk[yi]|hoanthanh)?|timestamp|(completion)?time",
    Role.RELATIVE: f"(ho(va)?ten|ten|ngaysinh|namsinh|name)?(cua)?({_RELATIVE})(hocsinh|name)?",
    Role.USERNAME: "tendangnhap|taikhoan|username",
    Role.TEACHER: "(hoten|ten)?(giaovien|gv)(bomon|giangday)?|teacher",
    Role.HOMEROOM: "(lop|gv|giaovien)?chunhiem(lop)?|gvcn|lopcn|homeroom(class|teacher)?",
    Role.TAUGHT_CLASSES: "(cac|day)lop(hoc|day|giangday)?|lop(day|giangday)|classes|phancong(chuyenmon|giangday)?",
    Role.SCHOOL_CODE: "ma(so)?(truong|donvi)|school(code|id)",
    Role.SCHOOL_LEVEL: "(cap|bac)(hoc|truong)?|(school)?level",
    Role.SCHOOL_KIND: "loai(hinh)?(truong)?|(school)?(type|kind)",
    Role.AREA: "khuvuc|diaban|cum(truong)?|(phuong|xa){1,2}|(quan|huyen){1,2}|area|ward|district",
}
_ABOUT_OTHERS = re.compile(r"\b(phu huynh|cha|me|bo|giam ho|parent|guardian|giao vien|truong|school)\b")
# Alone within a question, other words mean too many things.
_CLEAR_WORDS = {"lop", "class", "sbd", "mahs", "mshs", "hoten", "timestamp", "birthday"}

_ROLES = {role: re.compile(pattern) for role, pattern in ROLE_PATTERNS.items()}


@lru_cache(maxsize=4096)
def find_role(heading: str, among: tuple[Role, ...] = GRADEBOOK_ROLES) -> Role | None:
    """The first of `among` that the whole heading names, with or without a note in brackets."""
    if len(heading) > LONGEST_HEADING:
        return None
    spellings = dict.fromkeys([squeeze(heading), squeeze(heading.partition("(")[0])])
    keys = [key for spelling in spellings for key in (spelling, spelling.replace("hova", "ho"))]
    return next((role for key in keys for role in among if _ROLES[role].fullmatch(key)), None)


def find_role_in_question(question: str, among: tuple[Role, ...]) -> Role | None:
    """The role that the earliest words of a form's question name, if it asks about the student."""
    found = words(question[: 10 * LONGEST_QUESTION]).split()[:LONGEST_QUESTION]
    if _ABOUT_OTHERS.search(" ".join(found)):
        return None
    phrases = (" ".join(found[start : start + length]) for start in range(len(found)) for length in range(5, 0, -1))
    # "Học sinh" heads a column of names, but is in any question.
    telling = (
        each for each in phrases if each in _CLEAR_WORDS or (" " in each and each not in ("hoc sinh", "thi sinh"))
    )
    return next(filter(None, (find_role(phrase, among) for phrase in telling)), None)
