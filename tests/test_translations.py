import re

import pytest

from tools.translations import APPS, is_translated, messages_of, stored


def placeholders(text):
    return set(re.findall(r"%\(\w+\)s|\{\w+[^}]*\}", text))


@pytest.mark.parametrize("app", APPS)
def test_every_message_is_in_vietnamese_with_its_placeholders(app):
    catalog = stored(app)
    for wanted in list(messages_of(app))[1:]:
        found = catalog.get(wanted.id, wanted.context)
        assert is_translated(found), wanted.id
        english, vietnamese = (wanted.id[1], found.string[0]) if wanted.pluralizable else (wanted.id, found.string)
        assert placeholders(vietnamese) == placeholders(english), wanted.id
