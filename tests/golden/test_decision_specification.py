"""golden/DECISION.md transcribed into Python integers, beside the golden model."""

import math

import numpy as np
import pytest

from hdsim import make_model
from hdsim.engine.predictor import Predictor
from hdsim.model.decision import MEMORIES


def number(model, memory, field, row=0):
    table = model.tables[memory]
    return 0 if table.erased and table.erased[field][row, 0] else int(table[field][row, 0])


def is_dead(model, window):
    (offset, gain), flat_ones, stirred, moving = model.scaling, [], False, False
    for c, values in enumerate(window):
        factor = gain[c] * np.float32(2 ** (19 - model.config.input_bits))
        readings = [min(max(math.floor((x - offset[c]) * factor), -(2**23)), 2**23 - 1) for x in values]
        low, swing = min(readings), max(readings) - min(readings)
        flat, limit, rest_low, rest_high = (
            number(model, "sensors", name, c) for name in ("flat", "stirred", "rest_low", "rest_high")
        )
        flat_ones += [rest_low <= low <= rest_high] * (swing <= flat)
        stirred, moving = stirred or swing > limit, moving or swing > max(flat, 0)
    return any(not (moving and not stirred and resting) for resting in flat_ones)


def by_the_book(model, X, restarts):
    c, trace, M = model.config, Predictor(model).trace(X), model.config.classes
    growth = 15 + math.ceil(math.log2(c.domains)) if c.head.name == "weighted" else 0
    W = c.bits + growth - c.scoring.shift
    cap, price, floor, origin, shift = (
        number(model, "policy", name) for name in ("cap", "price", "floor", "origin", "shift")
    )
    for window, scores, elements, restart in zip(
        X, trace["score"].tolist(), trace["element"].tolist(), restarts, strict=True
    ):
        size, best = max(1, sum(map(abs, elements))), scores.index(max(scores))
        level = [
            (1 if s >= 0 else -1) * min(abs(s) * 2**14 * 2**64 // (size * 2 ** (64 + W)), 32767)
            for s in scores
        ]
        margin = min(cap, level[best] - max(level[:best] + level[best + 1 :]))
        evidence = level[best] - number(model, "levels", "usual", best) + margin
        confidence = number(model, "confidence", "chance", min(max(evidence - origin, 0) >> shift, 63))
        reason = 2 if is_dead(model, window) else int(evidence < floor)
        if restart:
            total, path = [0] * M, [[M] * 4] * M
        leader = total.index(max(total))
        behind = [total[leader] - each for each in total]
        path = [[*path[m if behind[m] < price else leader][1:], M if reason else m] for m in range(M)]
        total = [
            level[m] + number(model, "levels", "bias", m) + (m == best) - min(behind[m], price)
            for m in range(M)
        ]
        yield [confidence * (reason != 2), reason, *path[total.index(max(total))]]


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        ("accord", {"rounds": 1, "bits": 1}),
        ("baseline", {"bits": 16, "datapath": {"input_bits": 16, "protect": "parity", "word_bits": 8}}),
        ("domino", {"datapath": {"score_bits": 9, "element_bits": 1}}),
        ("smore", {"datapath": {"protect": "secded"}}),
        ("smore", {"bits": 2, "datapath": {"score_bits": 6}}),
    ],
)
def test_golden_follows_the_book(make_windows, method, settings):
    X, y, domains = make_windows(noise=1.5)
    model, rng = (
        make_model(method, dim=48, **settings).fit(X, y, domains).deciding_model_,
        np.random.default_rng(0),
    )
    model.tables["policy"]["price"][:] = 2 * model.tables["policy"]["cap"]
    model.tables["policy"]["floor"][:] = 0
    X = X[np.argsort(y + rng.normal(0, 0.3, len(y)))][::2]
    X[5, 1], X[20], X[30, 0], X[40:50] = 0.5, 0, 1e6, rng.normal(size=X[40:50].shape)
    restarts, reasons = np.arange(len(X)) % 37 == 0, set()
    for rate in (0, 0.01, 0.05, 0.5):
        images = model.images()
        struck = model.with_images(
            {name: images[name] ^ (rng.random(images[name].shape) < rate) for name in MEMORIES}
        )
        outputs = Predictor(struck).report(X, restarts).outputs
        golden = np.hstack([outputs[name] for name in ("confidence", "reason", "answers")])
        assert golden.tolist() == list(by_the_book(struck, X, restarts))
        reasons |= set(outputs["reason"].ravel())
    assert reasons == {0, 1, 2}
