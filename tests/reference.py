"""The three steps and every rule in plain NumPy, from the rows, sharing nothing with the core.

It is the oracle of the tests and the pure-Python baseline of the benchmarks. Rules are read by
their class name and fields. Columns are assumed independent.
"""

import math
from types import SimpleNamespace

import numpy as np
from scipy import stats

EPS = 2.0**-52


class Problem:
    """Weighted, centered rows in real form, and the columns of each term."""

    def __init__(self, A, y, intercept, weights, forgetting, keep, groups, tiers):
        rows, self.n = A.shape
        v = np.ones(rows) if weights is None else np.asarray(weights, float)
        sample = (v > 0) & (intercept | A.any(axis=1) | (y != 0))
        age = np.flatnonzero(sample)[-1] - np.flatnonzero(sample)
        A, y, v, f = A[sample], y[sample], v[sample], forgetting**age
        self.count = len(y)
        self.N = f.sum() ** 2 / (f @ f)
        self.discount = (f @ f) / f.sum()
        self.mean_A = np.average(A, axis=0, weights=f * v) if intercept else np.zeros(self.n)
        self.mean_y = np.average(y, weights=f * v) if intercept else 0.0
        root = np.sqrt(f * v)
        A, y = (A - self.mean_A) * root[:, None], (y - self.mean_y) * root

        self.parts = 2 if np.iscomplexobj(A) or np.iscomplexobj(y) else 1
        if self.parts == 2:
            A = np.kron(A.real, np.eye(2)) + np.kron(A.imag, [[0, -1], [1, 0]])
            y = y.astype(complex).view(float)
        self.norms = np.linalg.norm(A, axis=0)
        self.A, self.y = A / self.norms, y
        self.spare = (self.N - intercept) * self.parts
        self.intercept = intercept

        labels = list(range(self.n) if groups is None else groups)
        distinct = list(dict.fromkeys(labels))
        self.term_of = np.repeat([distinct.index(label) for label in labels], self.parts)
        self.terms = [np.flatnonzero(self.term_of == t) for t in range(len(distinct))]
        self.all = frozenset(range(len(distinct)))
        self.forced = self.terms_of(keep)
        self.tier = [0 if tiers is None else tiers[term[0] // self.parts] for term in self.terms]

    def terms_of(self, columns):
        return frozenset(int(self.term_of[j * self.parts]) for j in columns)

    def columns(self, model):
        return np.flatnonzero(np.isin(self.term_of, list(model)))

    def solve(self, model):
        """Least squares on a set of terms: coefficients, inverse Gram matrix and RSS."""
        columns = self.columns(model)
        Q, R = np.linalg.qr(self.A[:, columns])
        z = Q.T @ self.y
        inverse = np.linalg.inv(R) / self.norms[columns, None]
        x, gram = np.zeros(len(self.norms)), np.zeros((len(self.norms),) * 2)
        x[columns], gram[np.ix_(columns, columns)] = inverse @ z, inverse @ inverse.T
        residual = self.y - Q @ z
        return SimpleNamespace(
            x=x, gram=gram, rss=residual @ residual, k=len(columns), Q=Q, residual=residual
        )

    def drop_gain(self, fit, t):
        j = self.terms[t]
        if len(j) == 1:
            return fit.x[j[0]] ** 2 / fit.gram[j[0], j[0]]
        return fit.x[j] @ np.linalg.solve(fit.gram[np.ix_(j, j)], fit.x[j])

    def add_gain(self, fit, t):
        new = self.A[:, self.terms[t]]
        new = new - fit.Q @ (fit.Q.T @ new)
        along = new.T @ fit.residual
        if len(along) == 1:
            return along[0] ** 2 / (new[:, 0] @ new[:, 0])
        return along @ np.linalg.solve(new.T @ new, along)


class CalibratedRule:
    def __init__(self, p, full, alpha=None, noise_std=None, min_effect=0.0, max_terms=None):
        self.p, self.refined = p, False
        self.alpha = alpha or 0.5 * p.N**-1.1
        self.limit = len(p.terms) if max_terms is None else max_terms
        self.L = max(math.log(len(p.terms) / self.alpha), 0.5)
        self.variance = noise_std and noise_std**2 * p.discount / p.parts
        delta = 16 * EPS * math.sqrt(p.N) * (np.linalg.norm(p.y) + abs(full.x) @ p.norms)
        self.rounding = self.floor = delta**2 + 1e-300
        if min_effect:
            self.floor = max(self.floor, min_effect**2 * p.solve(p.forced).rss)

    def ratio(self, size, df, L=None):
        """The critical gain of a term over the RSS."""
        L = L or self.L
        if size == 1:
            return math.expm1((2 * L - math.log(math.pi * L)) / (df - 0.5))
        if size == 2:
            return math.expm1(2 * L / df)
        return 1 / stats.beta.ppf(math.exp(-L), df / 2, size / 2) - 1

    def known(self, size, L=None):
        return 1e7 * self.ratio(size, 1e7, L)

    def cut(self, t, k, rss):
        size = len(self.p.terms[t])
        if self.variance:
            return max(self.known(size) * self.variance, self.floor)
        return max(self.ratio(size, self.p.spare - k) * rss, self.floor)

    def inside(self, model, fit, cut=None):
        """Each unforced member's gain over its cut."""
        p, cut = self.p, cut or self.cut
        return {t: p.drop_gain(fit, t) / cut(t, fit.k, fit.rss) for t in model - p.forced}

    def outside(self, terms, fit):
        gains = {t: self.p.add_gain(fit, t) for t in sorted(terms)}
        return {
            t: gain / self.cut(t, fit.k + len(self.p.terms[t]), fit.rss - gain)
            for t, gain in gains.items()
        }

    def prune(self, model, spared=None, cut=None):
        while True:
            strength = self.inside(model, self.p.solve(model), cut)
            crowded = len(strength) > self.limit
            strength.pop(spared, None)
            if not strength or (min(strength.values()) > 1 and not crowded):
                return model
            model = model - {min(strength, key=strength.get)}

    def climb(self, model, pool):
        while model != pool:
            strength = self.outside(pool - model, self.p.solve(model))
            best = max(strength, key=strength.get)
            new = self.prune(self.prune(model | {best}, spared=best))
            if not self.score(new) < self.score(model) - 1e-8:
                break
            model = new
        return model

    def score(self, model):
        p = self.p
        rss = max(p.solve(model).rss, self.rounding)
        sizes = [len(p.terms[t]) for t in model - p.forced]
        if self.variance:
            return rss / self.variance + sum(0.7 * self.known(size) for size in sizes)
        prices = (math.log1p(0.7 * self.ratio(size, p.N * p.parts)) for size in sizes)
        return math.log(rss) + sum(prices)

    def noise_variance(self, fit):
        return self.variance or fit.rss / (self.p.spare - fit.k)

    def passes_joint_test(self, fit, full):
        d = full.k - fit.k
        allowed = (d + 4 * math.sqrt(d) + 4) * self.noise_variance(full)
        return fit.rss - full.rss <= max(allowed, self.floor)

    def halving(self, challenger, model, times=1):
        """The challenger, if it halves the model's RSS that many times."""
        wins = 2**times * self.p.solve(challenger).rss < self.p.solve(model).rss
        return challenger if wins else model

    def or_dense(self, model, full):
        p, fit = self.p, self.p.solve(model)
        d, df = full.k - fit.k, p.spare - full.k
        L = max(math.log((1 + len(model - p.forced)) / self.alpha), 0.5)
        if not d or fit.rss / (p.spare - fit.k) <= 2 * full.rss / df:
            return model
        critical = (
            self.known(d, L) * self.variance if self.variance else self.ratio(d, df, L) * full.rss
        )
        if fit.rss - full.rss <= max(critical, self.floor):
            return model
        return self.halving(self.prune(p.all, cut=lambda *_: self.floor), model)

    def select_among(self, pool, full, may_keep_all=True):
        p = self.p
        model = p.forced | {t for t, strength in self.inside(pool, full).items() if strength > 1}
        fit = p.solve(model)
        if (
            self.passes_joint_test(fit, full)
            and len(model - p.forced) <= self.limit
            and all(strength > 1 for strength in self.inside(model, fit).values())
            and not any(strength > 1 for strength in self.outside(pool - model, fit).values())
        ):
            return model
        self.refined = True
        found = [self.climb(self.prune(pool), pool), self.climb(p.forced, pool)]
        if (
            may_keep_all
            and p.spare + p.intercept - full.k < 5
            and len(pool - p.forced) <= self.limit
        ):
            found.append(pool)
        return min(found, key=self.score)

    def select(self, full):
        p = self.p
        first, *later = sorted(set(p.tier))
        if not later:
            model = self.select_among(p.all, full)
            return self.or_dense(model, full) if self.refined else model
        pool = p.forced | {t for t in p.all if p.tier[t] == first}
        model = self.select_among(pool, p.solve(pool))
        for tier in later:
            pool = {t for t in p.all if p.tier[t] <= tier}
            while True:
                strength = self.outside(pool - model, p.solve(model))
                if max(strength.values(), default=0) <= 1:
                    break
                model = model | {max(strength, key=strength.get)}
        self.refined = True
        model = self.prune(model)
        if self.passes_joint_test(p.solve(model), full):
            return model
        untiered = self.select_among(p.all, full, may_keep_all=False)
        return self.halving(untiered, model, max(1, (len(untiered) - len(model)) / 10))


def choose(p, full, size, rule):
    """Step 2: the terms kept, each term's threshold, and whether a search ran."""
    kind = "Calibrated" if rule is None else type(rule).__name__
    free = sorted(p.all - p.forced)
    if kind == "Calibrated":
        fields = ("alpha", "noise_std", "min_effect", "max_terms")
        search = CalibratedRule(p, full, *(getattr(rule, name) for name in fields if rule))
        threshold = np.zeros(len(size))
        for t, strength in search.inside(p.all, full).items():
            threshold[t] = size[t] / math.sqrt(strength) if strength else 0
        return search.select(full), threshold, search.refined
    if kind == "Support":
        p.forced |= p.terms_of(rule.columns)
        return p.forced, np.full(len(size), np.inf), False
    if kind == "Largest":
        ranked = sorted(free, key=lambda t: -size[t])
        level = size[ranked[rule.k]] if rule.k < len(ranked) else 0.0
        return p.forced | set(ranked[: rule.k]), np.full(len(size), level), False
    if kind == "DaiPelckmans":
        value = rule.noise_std * math.sqrt(2 * p.n / p.N ** (1 - rule.epsilon))
    else:
        value = rule.value
    threshold = np.broadcast_to(value, p.n)[[term[0] // p.parts for term in p.terms]]
    return p.forced | {t for t in free if size[t] > threshold[t]}, threshold.astype(float), False


def fit(
    A, y, rule=None, *, intercept=False, weights=None, forgetting=1.0, keep=(), groups=None,
    tiers=None,
):  # fmt: skip
    A, y = (np.asarray(x, complex if np.iscomplexobj(x) else float) for x in (A, y))
    p = Problem(A, y, intercept, weights, forgetting, keep, groups, tiers)

    full = p.solve(p.all)  # step 1
    size = np.sqrt(np.bincount(p.term_of, full.x**2))
    model, threshold, refined = choose(p, full, size, rule)  # step 2
    threshold[list(p.forced)] = 0
    shrink = np.maximum(size - threshold, 0) / np.where(size > 0, size, 1)
    final = p.solve(model)  # step 3

    known = rule.noise_std if type(rule).__name__ == "Calibrated" else None
    variance = known**2 * p.discount / p.parts if known else final.rss / (p.spare - final.k)
    kind = complex if p.parts == 2 else float
    coef = final.x.view(kind)
    return SimpleNamespace(
        coef=coef,
        coef_lse=full.x.view(kind),
        coef_lp=(full.x * shrink[p.term_of]).view(kind),
        threshold=threshold[p.term_of[:: p.parts]],
        support=np.isin(p.term_of[:: p.parts], list(model)),
        intercept=p.mean_y - p.mean_A @ coef,
        stderr=np.sqrt(variance * final.gram.diagonal().reshape(-1, p.parts).sum(axis=1)),
        noise_std=math.sqrt(variance * p.parts / p.discount),
        rss=final.rss,
        n_samples=p.count,
        refined=refined,
    )
