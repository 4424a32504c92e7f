"""Templates are indented for those who read the code, and sent without it: pages are not compressed."""

import re

from django.template import Origin
from django.template.loaders import filesystem

INDENT = re.compile(r"^ +", re.MULTILINE)


class Loader(filesystem.Loader):
    def get_contents(self, origin: Origin) -> str:
        return INDENT.sub("", super().get_contents(origin))
