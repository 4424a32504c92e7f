"""The words that schools head their columns with."""

import re
from collections.abc import Mapping

from apps.imports.reader.model import Part, Role
from apps.students.catalogue import SUBJECTS
from apps.vietnamese import fold

# Which language this is depends on whether English stands beside it.
OTHER_LANGUAGE = "other_language"

SUBJECT_NAMES = {
    "math": "toán, toán học, TO, maths, mathematics",
    "literature": "văn, ngữ văn, văn học, NV, n.văn, ng.văn, tiếng việt, vietnamese, lit",
    "foreign_language": "ngoại ngữ, ngoại ngữ 1, ng.ngữ, ng.ngữ 1, n.ngữ, n.ngữ 1, NN, NN1, tiếng anh, t.anh, anh, "
    "anh văn, anh ngữ, AV, TA, english, eng, foreign language 1",
    "second_language": "ngoại ngữ 2, ng.ngữ 2, n.ngữ 2, NN2, foreign language 2",
    OTHER_LANGUAGE: "tiếng pháp, pháp, pháp văn, t.pháp, tiếng trung, tiếng trung quốc, tiếng nhật, tiếng hàn, "
    "tiếng nga, tiếng đức, french, chinese, japanese, korean, russian, german",
    "physics": "lí, lý, vật lí, vật lý, v.lí, v.lý, VL, phys",
    "chemistry": "hóa, hóa học, HO, HH, chem",
    "biology": "sinh, sinh học, sinh vật, SH, SI, bio",
    "natural_science": "KHTN, khoa học tự nhiên, KH tự nhiên, science, natural sciences",
    "history": "sử, lịch sử, l.sử, LS",
    "geography": "địa, địa lí, địa lý, đ.lí, đ.lý, DI, ĐL, geo",
    "history_geography": "LS&ĐL, LS&ĐLí, lịch sử và địa lí, lịch sử và địa lý, sử địa, LS&địa lí, LS&địa lý",
    "civics": "GDCD, CD, giáo dục công dân, GD công dân, công dân, civic education, citizenship",
    "economics_law": "GDKT&PL, KTPL, giáo dục kinh tế và pháp luật, GD kinh tế và pháp luật, kinh tế và pháp luật, "
    "giáo dục KT&PL, economic and legal education",
    "technology": "công nghệ, c.nghệ, CN, CNg, tech, công nghệ công nghiệp, công nghệ nông nghiệp, CNCN, CNNN",
    "informatics": "tin, tin học, t.học, IT, ICT, computing, computer science",
    "music": "nhạc, âm nhạc, â.nhạc, AN, hát nhạc",
    "fine_arts": "mĩ thuật, mỹ thuật, m.thuật, MT, fine art",
    "arts": "nghệ thuật, n.thuật, ng.thuật, NT, art",
    "physical_education": "GDTC, TD, thể dục, t.dục, thể chất, giáo dục thể chất, GD thể chất, PE",
    "defence": "GDQP&AN, GDQP, QP, QPAN, quốc phòng, giáo dục quốc phòng, giáo dục quốc phòng và an ninh, "
    "GD quốc phòng và an ninh, quốc phòng và an ninh, giáo dục QP&AN, defense, national defence, national defense",
    "local_studies": "NDGDCĐP, NDGDĐP, GDĐP, địa phương, giáo dục địa phương, GD địa phương, local education, "
    "nội dung giáo dục của địa phương, nội dung giáo dục địa phương",
    "experiential": "HĐTN&HN, HĐTN, TNHN, trải nghiệm, hoạt động trải nghiệm, hoạt động trải nghiệm hướng nghiệp, "
    "HĐ trải nghiệm, HĐ trải nghiệm hướng nghiệp, trải nghiệm hướng nghiệp",
}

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
    Role.SUBJECT: "(ten)?mon(hoc|thi)?|subject",
    Role.LABEL: "(mon|lop)?nangkhieu|nk|aptitude|label|talent",
    Role.TOTAL: "tong(diem|cong)?(thi|xettuyen|xt|3mon|bamon|tuyensinh)?|diem(xettuyen|xt|tong|tuyensinh|trungtuyen)"
    "|dxt|total(score|marks?)?|(entrance|admission)score",
    Role.ROW_NUMBER: "s?tt|sott|(so)?thutu|no|index",
    Role.IGNORED: "(xeploai|xl|xephang|xepthu|ketqua(hoctap|renluyen)|kq(ht|rl)|hocluc|hanhkiem|renluyen|danhhieu"
    "|ghichu|nhanxet|(so)?(buoi|ngay)(nghi|vang)|vang|gioitinh|dantoc|noisinh|diachi|(so)?dienthoai|phongthi"
    "|(diem)?(uutien|khuyenkhich)|nguyenvong|chuky|kyten|(hoten|ten)(cha|me|bo|phuhuynh|giaovien|gv)).*"
    "|(diem|d)?(tb|trungbinh)(cacmon|chung|cm).*|(thu)?hang|hl|gt|nu|phai|khoi|sdt|email|nghi|ut|nv[1-9]"
    "|gpa|rank(ing)?|notes?|comments?|remarks?|gender|sex|age|absences?|conduct|phone|address|overall.*",
}

# Patterns for words within a header.
PART_PATTERNS = {
    Part.AVERAGE: r"d? ?tb ?m?|trung binh|tong ket|tk|average|avg|mean",
    Part.REGULAR: r"(ddg|dg|kt|kttx|ktdg)? ?(tx|thuong xuyen) ?\d?|mieng ?\d?|15 ?(p|ph|phut)?( \d)?"
    r"|regular ?\d?|quiz ?\d?",
    Part.MIDTERM: r"(ddg|dg|kt|ktdg)? ?(gk|giua)|(1|mot) tiet( \d)?|45 ?(p|ph|phut)?|mid ?term|mid",
    Part.FINAL: r"(ddg|dg|kt|ktdg)? ?(ck|cuoi)|final",
}
FILLER = re.compile(
    r"\b(diem|cac|mon( hoc)?|bai|thi|kiem tra|danh gia|ddg|kt|so|lan|ket qua|hoc k[yi]|hk|k[yi]|(hs|he so) ?\d|n xet"
    r"|nhan xet|scores?|marks?|grades?|exam|test|results?|term|subjects?)\b"
)

_ROLES = {role: re.compile(pattern) for role, pattern in ROLE_PATTERNS.items()}


def words(text: str) -> str:
    """Folded words with nothing but single spaces between them."""
    return " ".join(re.findall("[a-z0-9]+", fold(text)))


def squeeze(text: str) -> str:
    """The form in which names are looked up: "Lịch sử và Địa lí" and "LichSu_DiaLi" are the same."""
    return "".join(word for word in words(text).split() if word not in ("va", "and"))


def find_role(header: str) -> Role | None:
    key = squeeze(header)
    spellings = [key, key.replace("hova", "ho"), squeeze(header.partition("(")[0])]
    return next((role for key in spellings for role, pattern in _ROLES.items() if pattern.fullmatch(key)), None)


def index_subjects(own: Mapping[str, str]) -> dict[str, str]:
    """Subject keys by squeezed name. `own` gives the names of a school's own subjects by key."""
    index = {squeeze(name): key for key, names in SUBJECT_NAMES.items() for name in names.split(",")}
    for key, name in [*SUBJECTS.items(), *own.items()]:
        index |= {squeeze(key): key, squeeze(str(name)): key}
    index.pop("", None)
    return index


def find_subject(text: str, subjects: Mapping[str, str]) -> str | None:
    """The subject that a label or a cell names by itself."""
    key = subjects.get(squeeze(text)) or subjects.get(squeeze(text).removeprefix("mon"))
    return "foreign_language" if key == OTHER_LANGUAGE else key
