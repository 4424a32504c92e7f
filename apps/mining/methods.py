"""The tree methods: how the command and the pages name them, what grows them, and their defaults."""

from typing import NamedTuple

from apps.core.messages import Message


class TreeMethod(NamedTuple):
    title: Message
    explanation: Message
    # A function `grow(table, options, progress, groups) -> Tree`. Named, so that listing the methods loads nothing.
    grower: str = "apps.mining.growth.classic:grow"
    purity: float = 1.0  # a node is a leaf once one class has this share of it
    min_leaf: int = 1  # 0 leaves it to the grower
    prunes: bool = False
    has_fuzzy_sets: bool = False
    has_own_reduct: bool = False  # so the pages do not offer to find one first


DEFAULT_METHOD = "auto"
FOUNDING_METHOD = "founding"  # `TreeOptions` spells it out, as id3 after an exact reduct

METHODS = {
    "auto": TreeMethod(
        Message("Automatic"),
        Message("Tries several small trees and keeps the simplest that does well: at most 16 rules."),
        grower="apps.mining.auto:grow",
        min_leaf=0,
        has_own_reduct=True,
    ),
    FOUNDING_METHOD: TreeMethod(
        Message("Founding method: reduct, then ID3"),
        Message("Drops the columns that add nothing, then splits on the rest until each group has one answer."),
        has_own_reduct=True,
    ),
    "id3": TreeMethod(
        Message("ID3"), Message("Always asks the most informative question, and never cuts the tree back.")
    ),
    "c45": TreeMethod(
        Message("C4.5"),
        Message("Like ID3, but then cuts off the branches that are probably chance."),
        min_leaf=2,
        prunes=True,
    ),
    "rough": TreeMethod(
        Message("Rough-set tree"), Message("Always asks the question that settles the most cases for certain.")
    ),
    "fuzzy": TreeMethod(
        Message("Fuzzy tree"),
        Message("Speaks of low, medium and high, so that 7.9 and 8.0 are treated much alike."),
        purity=0.85,
        min_leaf=0,
        has_fuzzy_sets=True,
    ),
}
