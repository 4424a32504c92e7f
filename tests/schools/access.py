from apps.schools.accounts import link_tokens
from tests.support.access import ADMIN, ADMINS, ANYONE, PRINCIPAL, PRINCIPALS, SIGNED_IN, Rule

RULES = {
    "schools:sign_in": Rule(ANYONE),
    "schools:sign_out": Rule(ANYONE),
    "schools:set_password": Rule(ANYONE, lambda cast: [cast.teacher.pk, link_tokens.make_token(cast.teacher)]),
    "schools:enter_code": Rule(ANYONE),
    "schools:two_step": Rule(SIGNED_IN),
    "schools:lost_phone": Rule(PRINCIPAL, lambda cast: [cast.teacher.pk]),
    "schools:account": Rule(SIGNED_IN),
    "schools:people": Rule(PRINCIPALS | ADMINS),
    "schools:invite": Rule(PRINCIPALS | ADMINS),
    "schools:person": Rule(PRINCIPAL, lambda cast: [cast.teacher.pk]),
    "schools:link": Rule(PRINCIPAL | ADMIN, lambda cast: [cast.principal.pk]),
    "schools:answer_link": Rule(PRINCIPAL, lambda cast: [cast.principal.pk, 0]),
    "schools:switch_account": Rule(PRINCIPAL, lambda cast: [cast.teacher.pk]),
    "schools:school_list": Rule(ADMINS),
    "schools:add_school": Rule(ADMINS),
    "schools:school": Rule(ADMIN, lambda cast: [cast.school.pk]),
    "schools:invite_principal": Rule(ADMIN, lambda cast: [cast.school.pk]),
}
