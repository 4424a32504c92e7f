"""The subjects of the national curriculum. A school may add its own beside them."""

from apps.core.messages import Message

# In the order of a report card.
SUBJECTS = {
    "math": Message("Math"),
    "literature": Message("Literature"),
    "foreign_language": Message("Foreign language"),
    "second_language": Message("Second foreign language"),
    "physics": Message("Physics"),
    "chemistry": Message("Chemistry"),
    "biology": Message("Biology"),
    "natural_science": Message("Natural science"),
    "history": Message("History"),
    "geography": Message("Geography"),
    "history_geography": Message("History and geography"),
    "civics": Message("Civics"),
    "economics_law": Message("Economics and law"),
    "technology": Message("Technology"),
    "informatics": Message("Informatics"),
    "music": Message("Music"),
    "fine_arts": Message("Fine arts"),
    "arts": Message("Arts"),
    "physical_education": Message("Physical education"),
    "defence": Message("Defence education"),
    "local_studies": Message("Local studies"),
    "experiential": Message("Experiential activities"),
}

FIRST_UPPER_GRADE = 10
LAST_GRADE = 12
# A student entering grade 10 takes four of these.
COMPONENTS = {"natural_science": {"physics", "chemistry", "biology"}, "history_geography": {"history", "geography"}}
UPPER_SECONDARY_ELECTIVES = (
    "physics",
    "chemistry",
    "biology",
    "geography",
    "economics_law",
    "technology",
    "informatics",
    "music",
    "fine_arts",
)
