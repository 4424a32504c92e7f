from tests.support.access import ANYONE, SIGNED_IN, Rule

RULES = {
    "home:home": Rule(SIGNED_IN),
    "home:language": Rule(ANYONE),
}
