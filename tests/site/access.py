from tests.support.access import ANYONE, SIGNED_IN, Rule

RULES = {
    "site:home": Rule(SIGNED_IN),
    "site:health": Rule(ANYONE),
    "site:setup": Rule(ANYONE),
    "site:language": Rule(ANYONE),
}
