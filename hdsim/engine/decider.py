"""Running a model's decision stage, from levels and readings to what its core reports."""

from typing import NamedTuple

import numpy as np

from hdsim.golden import decision
from hdsim.golden.input import readings
from hdsim.health.dead import DeadCheck
from hdsim.health.extremes import Extremes
from hdsim.model.decision import CONFIDENCE_BITS, Reason
from hdsim.model.trained import Model


class Verdicts(NamedTuple):
    """For each window. `answers` is as `hdsim.model.decision.outputs` says, and `dead` marks channels."""

    bins: np.ndarray
    confidence: np.ndarray
    reason: np.ndarray
    answers: np.ndarray
    dead: np.ndarray

    @property
    def chances(self) -> np.ndarray:
        """`confidence` from 0 to 1."""
        return self.confidence / (1 << CONFIDENCE_BITS)

    @property
    def outputs(self) -> dict[str, np.ndarray]:
        return {
            "confidence": self.confidence[:, None],
            "reason": self.reason[:, None],
            "answers": self.answers,
        }


class Decider:
    """A model's decision stage. Like the core, it remembers the windows that it was given."""

    def __init__(self, model: Model) -> None:
        self._model = model
        sensors, levels, policy = (model.tables[name] for name in ("sensors", "levels", "policy"))
        self._dead_check = DeadCheck(*(sensors.sound(name)[:, 0] for name in DeadCheck._fields))
        self._usual = levels.sound("usual")[:, 0].astype(np.int64)
        self._chances = model.tables["confidence"].sound("chance")[:, 0]
        self._policy = {name: int(policy.sound(name)[0, 0]) for name in policy.values}
        self._decoder = decision.Decoder(levels.sound("bias")[:, 0], self._policy["price"])

    def decide(
        self, extremes: Extremes, scores: np.ndarray, levels: np.ndarray, restarts: np.ndarray
    ) -> Verdicts:
        """`extremes` are in the data's units. The decoder starts afresh where `restarts` says."""
        policy, best = self._policy, scores.argmax(axis=1)
        counts = readings(self._model.config, self._model.port_scaling, np.stack(extremes, axis=2))
        dead = self._dead_check.among(Extremes(counts[..., 0], counts[..., 1]))
        evidence = decision.evidence(levels, best, self._usual, policy["cap"])
        bins = decision.bins(evidence, policy["origin"], policy["shift"])
        reason = np.where(dead.any(axis=1), Reason.DEAD, (evidence < policy["floor"]) * Reason.UNKNOWN)
        answers = self._decoder.answers(levels, best, reason != Reason.ACCEPTED, restarts)
        return Verdicts(bins, self._chances[bins] * (reason != Reason.DEAD), reason, answers, dead)
