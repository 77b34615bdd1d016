"""golden/SPEC.md transcribed into Python integers, using nothing of hdsim's arithmetic."""

import math
from fractions import Fraction

import numpy as np

MASK = 0xFFFFFFFF


def draw(seed, dimension, generation, index):
    k = [seed, generation, seed ^ generation ^ 0x1BD11BDA]
    x0, x1 = (dimension + k[0]) & MASK, (index + k[1]) & MASK
    for r in range(20):
        x0, by = (x0 + x1) & MASK, [13, 15, 26, 6, 17, 29, 16, 24][r % 8]
        x1 = ((x1 << by | x1 >> 32 - by) & MASK) ^ x0
        if r % 4 == 3:
            s = r // 4 + 1
            x0, x1 = (x0 + k[s % 3]) & MASK, (x1 + k[(s + 1) % 3] + s) & MASK
    return x0


def rounded(x, s, mode):
    if mode == "even":
        return round(Fraction(x, 2**s))
    return (x + (2**s >> 1)) >> s if mode == "nearest" else x >> s


def clamp(x, low, high):
    return min(max(x, low), high)


def sat(x, b):
    return clamp(x, -(2 ** (b - 1)), 2 ** (b - 1) - 1)


def div(x, y):
    return abs(x) // y * (1 if x >= 0 else -1)


def dot(a, b):
    return sum(x * y for x, y in zip(a, b, strict=True))


def calibration(raws, R, W):
    k = len(raws).bit_length() - 1
    centre = (sum(raws) + (2**k >> 1)) >> k
    spread = (R * sum(abs(raw - centre) for raw in raws)) >> k
    return centre, min(spread.bit_length(), 2 ** (W + 1).bit_length() - 1)


class Book:
    """Trains `params` (an estimator's) under the configuration `c`, for baseline, domino or smore."""

    clamped_sums = 0

    def __init__(self, c, params, X, labels, domains):
        self.c, self.seed, self.labels, self.domains = c, params["random_state"], labels, domains
        self.A, self.N, self.all = c.accumulator_bits, len(X), range(c.dim)
        self.P = c.samples - c.encoder.n + 1
        self.offset = X.astype(float).mean(axis=(0, 2)).astype(np.float32)
        self.gain = np.float32(2 ** (c.input_bits - 1) / (c.input_range * X.astype(float).std(axis=(0, 2))))
        self.x = [self.samples(window) for window in X]
        self.cal = self.shuffle(0, self.N)[: min(512, 2 ** (self.N.bit_length() - 1))]
        self.acc = [[[0] * c.dim for _ in range(c.classes)] for _ in range(c.domains)]
        self.rows, self.scales, self.H = {}, {}, [[0] * c.dim for _ in X]
        R = 1 if c.element_bits == 1 else c.element_range
        rate = params["learning_rate"] * 2 ** (self.A + 3) * R / 2 ** (c.element_bits - 1)
        self.rate, self.updates = min(round(rate), 2**22 - 1), []
        if c.encoder.name == "rbf":
            W = (self.P * 2 ** (c.input_bits - 1)).bit_length() + 1
            columns = zip(*(self.features(self.x[i]) for i in self.cal), strict=True)
            self.feature_scales = [calibration(column, 4, W) for column in columns]
        self.start(self.all, 0)
        if "effective_dim" in params:
            count = c.dim - math.floor((1 - params["regeneration_rate"]) * c.dim)
            rounds = math.ceil((params["effective_dim"] - c.dim) / count)
            for i in range(rounds):
                self.one_pass(i)
                self.start(sorted(self.all, key=lambda j: (-self.variance(j), j))[:count], i + 1)
            self.one_pass(rounds)
        else:
            for i in range(params["epochs"]):
                self.one_pass(i)
        self.deploy()

    def samples(self, window):
        scaled = np.floor((window - self.offset[:, None]) * self.gain[:, None])
        return [[sat(int(v), self.c.input_bits) for v in channel] for channel in scaled]

    def shuffle(self, s, count):
        return sorted(range(count), key=lambda i: draw(self.seed, i, MASK - s, 0))

    def step(self, count):
        return clamp(2 ** (self.A + 7 - self.c.element_bits) // count, 1, 2**22 - 1)

    def scale(self, raw, centre, shift, E):
        if E == 1:
            return 1 if raw >= centre else -1
        return sat(rounded((raw - centre) << (E - 1), shift, self.c.element_rounding), E)

    def features(self, x):
        sums = []
        for channel in x:
            products = []
            for t in range(self.P):
                m = [channel[t]]
                for i in range(1, self.c.encoder.n):
                    m += [(earlier * channel[t + i]) >> (self.c.input_bits - 1) for earlier in m]
                products.append(m)
            sums += [sum(column) for column in zip(*products, strict=True)]
        return sums

    def draw_row(self, j, g):
        c, n = self.c, self.c.encoder.n
        if c.encoder.name == "rbf":
            bases = [
                (draw(self.seed, j, g, 1 + i) & 0x7FFF).bit_count() - 8 for i in range(c.channels << n - 1)
            ]
            return bases, draw(self.seed, j, g, 0) % 1024
        words = [draw(self.seed, (j - (n - 1 - i)) % c.dim, g, 0) for i in range(n)]
        switch = [(r >> 1) % 2**c.encoder.level_bits if r % 2 else 0 for r in words]
        return switch, [draw(self.seed, j, g, 1 + ch // 32) >> ch % 32 & 1 for ch in range(c.channels)]

    def raws(self, x, dims):
        c, spec = self.c, self.c.encoder
        if spec.name == "rbf":
            f = [self.scale(v, *s, 8) for v, s in zip(self.features(x), self.feature_scales, strict=True)]
            gain = round(2**30 * spec.bandwidth / (32 * math.pi * math.sqrt(15 * len(f))))
            for bases, phase in map(self.rows.get, dims):
                angle = rounded(dot([2 * b + 1 for b in bases], f) * gain, 20, c.element_rounding) + phase
                yield round(2047 * math.sin(2 * math.pi * (angle % 1024) / 1024))
            return
        levels = [[(v + 2 ** (c.input_bits - 1)) >> (c.input_bits - spec.level_bits) for v in ch] for ch in x]
        for switch, negate in map(self.rows.get, dims):
            yield sum(
                (-1) ** (negate[ch] + sum(levels[ch][t + i] < switch[i] for i in range(spec.n)))
                for ch in range(c.channels)
                for t in range(self.P)
            )

    def add(self, row, step, h, dims):
        for j in dims:
            row[j] = sat(row[j] + rounded(step * h[j], 8, self.c.update_rounding), self.A)

    def unit(self, row, dims):
        if r := math.isqrt(sum(row[j] ** 2 for j in dims) // len(dims)):
            for j in dims:
                row[j] = sat(div(row[j] << (self.A - 5), r), self.A)

    def view(self, row):
        return [value >> (self.A - 16) for value in row]

    def start(self, dims, g):
        c, rows = self.c, [row for model in self.acc for row in model]
        W = 12 if c.encoder.name == "rbf" else (c.channels * self.P).bit_length() + 1
        self.rows |= {j: self.draw_row(j, g) for j in dims}
        raws = [list(self.raws(x, dims)) for x in self.x]
        for place, j in enumerate(dims):
            self.scales[j] = calibration([raws[i][place] for i in self.cal], c.element_range, W)
            for h, raw in zip(self.H, raws, strict=True):
                h[j] = self.scale(raw[place], *self.scales[j], c.element_bits)
            for row in rows:
                row[j] = 0
        pairs = list(zip(self.domains, self.labels, strict=True))
        for h, (k, m) in zip(self.H, pairs, strict=True):
            self.add(self.acc[k][m], self.step(max(map(pairs.count, pairs))), h, dims)
        for row in rows:
            self.unit(row, dims)

    def one_pass(self, number):
        self.updates.append(0)
        for i in self.shuffle(1 + 2 * number, self.N):
            h, y, model, cosine = self.H[i], self.labels[i], self.acc[self.domains[i]], []
            for v in map(self.view, model):
                lengths = math.isqrt(dot(h, h)) * math.isqrt(dot(v, v))
                cosine.append(clamp(div(dot(h, v) << 15, lengths), -(2**15), 2**15) if lengths else -(2**15))
            if (p := cosine.index(max(cosine))) != y:
                self.updates[-1] += 1
                self.add(model[y], (self.rate * (2**15 - cosine[y])) >> 15, h, self.all)
                self.add(model[p], -((self.rate * (2**15 - cosine[p])) >> 15), h, self.all)
        for model in self.acc:
            for row in model:
                self.unit(row, self.all)

    def variance(self, j):
        total = 0
        for m in range(self.c.classes):
            if v := [view[j] for model in self.acc if any(view := self.view(model[m]))]:
                total += (len(v) * dot(v, v) - sum(v) ** 2) // len(v) ** 2
        return total

    def deploy(self):
        c, sizes = self.c, [self.domains.count(k) for k in range(self.c.domains)]
        ens = [
            [div(dot(sizes, [a[m][j] for a in self.acc]), self.N) for j in self.all] for m in range(c.classes)
        ]
        for row in ens:
            self.unit(row, self.all)
        weights = ens
        if c.head.name == "weighted":
            weights = [
                row if any(self.view(row)) else ens[m] for model in self.acc for m, row in enumerate(model)
            ]
            des = [[0] * c.dim for _ in sizes]
            for h, k in zip(self.H, self.domains, strict=True):
                self.add(des[k], self.step(max(sizes)), [e + 2 ** (c.element_bits - 1) for e in h], self.all)
            for row in des:
                self.unit(row, self.all)
            self.descriptors = [[sat(value >> (self.A - 18), 16) for value in row] for row in des]
            self.threshold = sorted(max(self.similarities(self.H[i])) for i in self.cal)[len(self.cal) // 20]
        self.codes = [[sat(value >> (self.A - 2 - c.bits), c.bits) for value in row] for row in weights]

    def similarities(self, h):
        u = [e + 2 ** (self.c.element_bits - 1) for e in h]
        length = max(1, math.isqrt(self.c.dim * dot(u, u)))
        return [
            clamp(div(2 * dot(u, [2 * q + 1 for q in d]), length), 0, 2**15 - 1) for d in self.descriptors
        ]

    def scores(self, window):
        raws = self.raws(self.samples(window), self.all)
        h = [self.scale(raw, *self.scales[j], self.c.element_bits) for j, raw in enumerate(raws)]
        c, M = self.c, self.c.classes
        X = (c.dim * 2 ** (c.element_bits - 1) * (2**c.bits - 1)).bit_length() + 1
        G = 15 + (c.domains - 1).bit_length() if c.head.name == "weighted" else 0
        S, dots = c.score_bits or X + G, []
        for row in self.codes:
            total, clamped = 0, False
            for element, q in zip(h, row, strict=True):
                exact = total + element * (2 * q + 1)
                total = sat(exact, S)
                clamped |= total != exact
            dots.append(total)
            self.clamped_sums += clamped
        if c.head.name != "weighted":
            return dots
        similarity = self.similarities(h)
        ood = max(similarity) < self.threshold
        weight = [s if ood or s >= self.threshold else 0 for s in similarity]
        return [dot(weight, dots[m::M]) >> max(0, min(S, X) + G - S) for m in range(M)]
