"""The tree methods. They are named and not imported, so that listing them loads nothing.

Each is a function `grow(table, options) -> Tree`. It is also passed `progress` and `groups` if it has such parameters.
"""

METHODS = {
    "id3": "apps.mining.growth.classic:grow",
    "c45": "apps.mining.growth.classic:grow",
    "rough": "apps.mining.growth.classic:grow",
    "fuzzy": "apps.mining.growth.classic:grow",
    "auto": "apps.mining.auto:grow",
}
