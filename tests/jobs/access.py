from tests.jobs.kinds import start
from tests.support.access import PRINCIPAL, Rule

RULES = {
    name: Rule(PRINCIPAL, lambda cast: [start(cast.principal).pk])
    for name in ("jobs:job", "jobs:cancel", "jobs:retry", "jobs:file")
}
