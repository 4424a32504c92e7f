"""The words that schools head their columns with."""

import re
from functools import lru_cache

from apps.imports.gradebook.parts import Part, Role
from apps.students.subjects.aliases import squeeze

LONGEST_HEADING = 120

# Patterns for a whole header, squeezed. The first that fits wins.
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
    Role.CLASS: "(ten|ma)?lop(hoc|hientai)?|class(name|room)?|homeroom",
    Role.FORMER_SCHOOL: f"({_STUDENT}|ten)?truong(thcs|cu|dahoc|lop9|cap2|tieuhoc).*|{_STUDENT}truong"
    "|(former|previous)school",
    Role.SCHOOL: "(ten)?truong(hoc|thpt)?|donvi|school(name)?",
    Role.YEAR: "namhoc|nh|nienkhoa|(school|academic)?year",
    Role.TERM: "hock[yi]|hk|k[yi](hoc)?|term|semester|period",
    Role.KIND: "loai(diem|bai(kiemtra|kt|thi)?)|kindofmarks?",
    Role.SUBJECT: "(ten)?mon(hoc|thi)?|subject",
    Role.LABEL: "(mon|lop)?nangkhieu|nk|aptitude|label|talent",
    Role.TOTAL: "tong(diem|cong)?(thi|xettuyen|xt|3mon|bamon|tuyensinh)?|diem(xettuyen|xt|tong|tuyensinh|trungtuyen)"
    "|dxt|total(score|marks?)?|(entrance|admission)score",
    Role.ROW_NUMBER: "s?tt|sott|(so)?thutu|no|index",
    Role.IGNORED: "(xeploai|xl|xephang|xepthu|ketqua(hoctap|renluyen)|kq(ht|rl)|hocluc|hanhkiem|renluyen|danhhieu"
    "|ghichu|nhanxet|(so)?(buoi|ngay)(nghi|vang)|vang|gioitinh|dantoc|noisinh|diachi|(so)?dienthoai|phongthi"
    "|(diem)?(uutien|khuyenkhich)|nguyenvong|chuky|kyten|(diem)?(thi|kiemtra)lai|bangchu"
    "|(hoten|ten)(cha|me|bo|phuhuynh|giaovien|gv)).*"
    "|(diem|d)?(tb|trungbinh)(cacmon|chung|cm).*|(thu)?hang|hl|gt|nu|phai|khoi|sdt|email|nghi|(diem)?(ut|kk)|nv[1-9]"
    "|siso|gv(cn|bm)|cp|kp|made"
    "|gpa|rank(ing)?|notes?|comments?|remarks?|gender|sex|age|absences?|conduct|phone|address|overall.*",
}

# Patterns for words within a header.
PART_PATTERNS = {
    Part.AVERAGE: r"d? ?tb ?m?|trung binh|tong ket|tk|average|avg|mean",
    Part.REGULAR: r"(ddg|dg|kt|kttx|ktdg)? ?(tx|thuong xuyen) ?\d?|mieng ?\d?|15 ?(p|ph|phut)?( \d)?"
    r"|regular ?\d?|quiz ?\d?",
    Part.MIDTERM: r"(ddg|dg|kt|ktdg)? ?(gk|giua)|(1|mot) tiet( \d)?|1t( \d)?|45 ?(p|ph|phut)?|mid ?term|mid",
    Part.FINAL: r"(ddg|dg|kt|ktdg)? ?(ck|cuoi)|final",
}
FILLER = re.compile(
    r"\b(diem|cac|mon( hoc)?|bai|thi|kiem tra|danh gia|ddg|kt|(bang )?so|lan|ket qua|hoc k[yi]|hk|k[yi]"
    r"|(hs|he so) ?\d|n xet|nhan xet|scores?|marks?|grades?|exam|test|results?|term|subjects?)\b"
)

_ROLES = {role: re.compile(pattern) for role, pattern in ROLE_PATTERNS.items()}


@lru_cache(maxsize=1024)
def find_role(header: str) -> Role | None:
    if len(header) > LONGEST_HEADING:
        return None
    key = squeeze(header)
    spellings = dict.fromkeys([key, key.replace("hova", "ho"), squeeze(header.partition("(")[0])])
    return next((role for key in spellings for role, pattern in _ROLES.items() if pattern.fullmatch(key)), None)
