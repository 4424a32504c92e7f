"""Slow, recursive trees that try every threshold: the oracle for the kernels."""

import math
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import NormalDist

import numpy as np
import pandas as pd

from apps.mining.trees.stored import Split

TIE = 1e-6


@dataclass
class Node:
    weights: np.ndarray
    column: str | None = None
    test: object = None  # a threshold, a list of values, or a tuple of fuzzy sets
    children: list = field(default_factory=list)


def entropy(weights):
    return -sum(w / sum(weights) * math.log2(w / sum(weights)) for w in weights if w > 0)


def conflicts(weights):
    return (weights.sum() ** 2 - (weights**2).sum()) / 2


def membership(x, corners):
    a, b, c, d = corners
    return 1.0 if b <= x <= c else (x - a) / (b - a) if a < x < b else (d - x) / (d - c) if c < x < d else 0.0


def errors_of(weights):
    return weights.sum() - weights.max()


def pessimistic(weights):
    n, z = weights.sum(), NormalDist().inv_cdf(0.75)

    def extra(e):
        if e < 1:
            base = n * (1 - 0.25 ** (1 / n))
            return base + e * (extra(1) - base)
        if e + 0.5 >= n:
            return max(n - e, 0)
        f = (e + 0.5) / n
        return n * (f + z * z / (2 * n) + z * math.sqrt(f / n - f * f / n + z * z / (4 * n * n))) / (1 + z * z / n) - e

    return errors_of(weights) + extra(errors_of(weights)) if n > TIE else 0.0


class Oracle:
    """A node's rows are a weight for every row of the frame."""

    def __init__(self, frame, method, fuzzy_sets=None, min_weight=0.0):
        self.method, self.fuzzy_sets, self.min_weight = method, fuzzy_sets or {}, min_weight
        self.cells = {name: frame[name].to_numpy() for name in frame.columns[:-1]}
        self.classes, self.y = np.unique(frame.iloc[:, -1], return_inverse=True)
        self.least = {"c45": 2, "fuzzy": 2 * TIE}.get(method, 1)
        self.raised = 0

    def count(self, w):
        return np.bincount(self.y, w, len(self.classes))

    def values(self, column, w=None):
        x = self.cells[column] if w is None else self.cells[column][w > 0]
        return sorted(set(x[pd.notna(x)]))

    def known_parts(self, column, test, w):
        x = self.cells[column]
        if isinstance(test, tuple):
            return [w * np.array([membership(value, one.edges) for value in x]) for one in test]
        return [w * (x == value) for value in test] if isinstance(test, list) else [w * (x <= test), w * (x > test)]

    def parts(self, node, w):
        known = self.known_parts(node.column, node.test, w)
        total, gaps = sum(part.sum() for part in known), w * pd.isna(self.cells[node.column])
        return [part + gaps * (part.sum() / total if total else 1 / len(known)) for part in known]

    def score(self, column, test, w, least):
        parts = [self.count(part) for part in self.known_parts(column, test, w)]
        sizes, known = [part.sum() for part in parts], self.count(w * pd.notna(self.cells[column]))
        if sum(size >= least - TIE for size in sizes) < 2 or (
            self.method in ("id3", "rough") and errors_of(known) < 1 - TIE
        ):
            return None
        gain = (entropy(known) - sum(p.sum() * entropy(p) for p in parts) / sum(sizes)) * known.sum() / w.sum()
        return {
            "column": column,
            "test": test,
            "gain": conflicts(known) - sum(map(conflicts, parts)) if self.method == "rough" else gain,
            "split": entropy([*sizes, max(w.sum() - known.sum(), 0)]),
            "positive": sum(part.sum() for part in parts if np.count_nonzero(part) == 1),
        }

    def best_test(self, column, w):
        if column in self.fuzzy_sets:
            return self.score(column, self.fuzzy_sets[column], w, self.least)
        if self.cells[column].dtype == object:
            return self.score(column, self.values(column, None if self.method == "c45" else w), w, self.least)
        least = self.least
        if self.method == "c45":
            least = max(least, min(25, 0.1 * w[pd.notna(self.cells[column])].sum() / len(self.classes)))
        tried = [self.score(column, (a + b) / 2, w, least) for a, b in pairwise(self.values(column, w))]
        if not (tried := list(filter(None, tried))):
            return None
        most = max(one["gain"] for one in tried)
        best = next(one for one in tried if one["gain"] >= most - TIE)
        if self.method == "c45":
            best["gain"] -= math.log2(len(tried)) / w.sum()
            best["test"] = max(value for value in self.values(column) if value <= best["test"] + 1e-12)
            return best if best["gain"] > TIE else None
        return best

    def stops(self, w):
        counts = self.count(w)
        if w.sum() < max(2 * self.least, self.min_weight) - TIE or errors_of(counts) < TIE:
            return True
        if self.method in ("id3", "rough"):
            crumbs = w[w > 0].mean() < 1 / 8 and len(set(self.y[w >= 0.5])) < 2
            return errors_of(counts) < 1 - TIE or crumbs
        return self.method == "fuzzy" and counts.max() >= (0.85 - TIE) * w.sum()

    def grow(self, w, spent=()):
        node = Node(self.count(w))
        tests = [] if self.stops(w) else [self.best_test(name, w) for name in self.cells if name not in spent]
        if tests := list(filter(None, tests)):
            if self.method == "c45":
                average = np.mean([one["gain"] for one in tests])
                tests = [one for one in tests if one["gain"] >= average - 1e-3 and one["gain"] / one["split"] > TIE]
                tests = keep_best(tests, lambda one: one["gain"] / one["split"])
            else:
                tests = keep_best(tests, lambda one: one["positive"] if self.method == "rough" else 0)
                tests = keep_best(tests, lambda one: one["gain"])
        if tests:
            node.column, node.test = tests[0]["column"], tests[0]["test"]
            spent = (*spent, node.column) if node.column in self.fuzzy_sets else spent
            node.children = [self.grow(part, spent) for part in self.parts(node, w)]
        return node

    def collapse(self, node):
        if sum(errors_of(leaf.weights) for leaf in leaves(node)) >= errors_of(node.weights) - 1e-3:
            node.children = []
        for child in node.children:
            self.collapse(child)

    def errors_on(self, node, w):
        if not node.children:
            return pessimistic(self.count(w))
        return sum(map(self.errors_on, node.children, self.parts(node, w)))

    def prune(self, node, w):
        node.weights = self.count(w)
        if not node.children:
            return
        for child, part in zip(node.children, self.parts(node, w), strict=True):
            self.prune(child, part)
        largest = keep_best(node.children, lambda child: child.weights.sum())[-1]
        as_tree, as_branch = self.errors_on(node, w), self.errors_on(largest, w)
        if pessimistic(node.weights) <= min(as_tree, as_branch) + 0.1 + TIE:
            node.children = []
        elif as_branch <= as_tree + 0.1 + TIE:
            node.column, node.test, node.children = largest.column, largest.test, largest.children
            self.raised += 1
            self.prune(node, w)

    def fit(self, prune=True):
        whole = np.ones(len(self.y))
        root = self.grow(whole)
        if self.method == "c45":
            self.collapse(root)
            if prune:
                self.prune(root, whole)
        return root


def keep_best(options, key):
    most = max(map(key, options), default=0)
    return [option for option in options if key(option) >= most - TIE]


def leaves(node):
    return [leaf for child in node.children for leaf in leaves(child)] or [node]


def assert_same(tree, node, at=0):
    np.testing.assert_allclose(tree.weights[at], node.weights, atol=1e-5)
    assert tree.child_count[at] == len(node.children)
    if node.children:
        assert tree.tested(at).name == node.column
        if tree.split[at] == Split.THRESHOLD:
            assert math.isclose(tree.threshold[at], node.test, abs_tol=1e-9)
    for child, own in zip(tree.children(at), node.children, strict=True):
        assert_same(tree, own, child)


def shares_of_row(tree, row, at=0):
    """{node: how much of the row comes to it}, for a tree on plain columns."""
    shares, children = {at: 1.0}, list(tree.children(at))
    if not children:
        return shares
    feature, degrees = tree.tested(at), []
    if pd.notna(x := row[feature.name]):
        if tree.split[at] == Split.THRESHOLD:
            low = x <= tree.threshold[at] if tree.equal_goes_low else x < tree.threshold[at]
            degrees = [low, not low]
        elif tree.split[at] == Split.VALUES:
            degrees = [feature.values[tree.branch[child]] == x for child in children]
        else:
            degrees = [membership(x, one.edges) for one in feature.fuzzy_sets]
    if not any(degrees):
        degrees = tree.rows[children] / tree.rows[children].sum()
    for child, degree in zip(children, degrees, strict=True):
        if degree:
            shares |= {node: degree * share for node, share in shares_of_row(tree, row, child).items()}
    return shares
