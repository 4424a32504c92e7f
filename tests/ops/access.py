from tests.support.access import ANYONE, Rule

RULES = {
    "ops:health": Rule(ANYONE),
    "ops:setup": Rule(ANYONE),
}
