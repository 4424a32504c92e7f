"""The names and abbreviations that schools write for subjects."""

from collections.abc import Mapping

from apps.core.vietnamese import squeeze
from apps.students.subjects.catalogue import SUBJECTS

# Which language this is depends on whether English stands beside it.
OTHER_LANGUAGE = "other_language"

SUBJECT_NAMES = {
    "math": "toán, toán học, TO, maths, mathematics",
    "literature": "văn, ngữ văn, văn học, NV, n.văn, ng.văn, tiếng việt, vietnamese, lit",
    "foreign_language": "ngoại ngữ, ngoại ngữ 1, ng.ngữ, ng.ngữ 1, n.ngữ, n.ngữ 1, NN, NN1, tiếng anh, t.anh, anh, "
    "tiếng nước ngoài, anh văn, anh ngữ, AV, TA, english, eng, foreign language 1",
    "second_language": "ngoại ngữ 2, ng.ngữ 2, n.ngữ 2, NN2, foreign language 2",
    OTHER_LANGUAGE: "tiếng pháp, pháp, pháp văn, t.pháp, tiếng trung, tiếng trung quốc, tiếng nhật, tiếng hàn, "
    "tiếng nga, tiếng đức, french, chinese, japanese, korean, russian, german",
    "physics": "lí, lý, vật lí, vật lý, v.lí, v.lý, VL, phys",
    "chemistry": "hóa, hóa học, HO, HH, chem",
    "biology": "sinh, sinh học, sinh vật, SH, SI, bio",
    "natural_science": "KHTN, khoa học tự nhiên, KH tự nhiên, khoa học TN, science, natural sciences",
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
