"""The methods as the pages name and explain them."""

from typing import TYPE_CHECKING, NamedTuple

from django.utils.functional import Promise
from django.utils.translation import gettext_lazy as _

if TYPE_CHECKING:
    from apps.mining.options import TreeOptions


class Method(NamedTuple):
    name: str | Promise
    explanation: str | Promise


DEFAULT_METHOD = "auto"
FOUNDING_METHOD = "founding"

METHODS = {
    "auto": Method(
        _("Automatic"), _("Tries several small trees and keeps the simplest that does well: at most 16 rules.")
    ),
    "founding": Method(
        _("Founding method: reduct, then ID3"),
        _("Drops the columns that add nothing, then splits on the rest until each group has one answer."),
    ),
    "id3": Method("ID3", _("Always asks the most informative question, and never cuts the tree back.")),
    "c45": Method("C4.5", _("Like ID3, but then cuts off the branches that are probably chance.")),
    "rough": Method(_("Rough-set tree"), _("Always asks the question that settles the most cases for certain.")),
    "fuzzy": Method(_("Fuzzy tree"), _("Speaks of low, medium and high, so that 7.9 and 8.0 are treated much alike.")),
}


def default_options(method: str) -> "TreeOptions":
    from apps.mining.options import FOUNDING, TreeOptions

    return FOUNDING if method == FOUNDING_METHOD else TreeOptions(method)


def method_of(options: "TreeOptions") -> str:
    return FOUNDING_METHOD if options.method == "id3" and options.reduct else options.method
