"""A model's decision stage: learning its settings, and writing them into its memories."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hdsim.engine.predictor import Predictor
from hdsim.golden.input import readings
from hdsim.health.dead import DeadCheck
from hdsim.model.decision import BINS, CONFIDENCE_BITS, MEMORIES
from hdsim.model.memory import Table
from hdsim.model.trained import Model, read_table
from hdsim.training.adaptation import Rehearsal
from hdsim.training.examples import Encoded, Training
from hdsim.training.left_out import SPAN, Profile, at_common_width, in_spans, left_out
from hdsim.training.quantizer import encoded
from hdsim.training.tuning import CAP, Calibration, Recordings, Tuning, floor_of, tuned

#: Where windows stand alone, the quick models learn from and are tested on at most this many.
TAUGHT_WINDOWS, TESTED_WINDOWS = 4096, 2048
#: The confidence table covers at least this much evidence, in spans.
WEAKEST, STRONGEST = -0.75, 0.35
#: Below the floor there are too few windows to calibrate by, so the confidence is at most this.
DECLINED_CHANCE, FEWEST_DECLINED_BINS = 0.5, 4


@dataclass(frozen=True)
class DecisionStage:
    """`tables` are its memories, for the model as it is deployed. They follow from the `tuning`.

    A class's usual level is measured on the model's blends, and corrected by its entry in `offsets`.
    """

    tuning: Tuning
    offsets: np.ndarray
    tables: dict[str, Table]

    @classmethod
    def learn(
        cls,
        model: Model,
        rehearsal: Rehearsal,
        training: Training,
        examples: Encoded,
        recordings: Recordings | None,
        quantizer: str,
        seed: int,
    ) -> tuple[Self, list[str]]:
        """The stage, as yet without tables, and its notes. `examples` are what the model learned from."""
        tested = encoded(model, training, len(training.X) if recordings else TESTED_WINDOWS, seed)
        if not recordings:
            examples = Encoded(*(values[:: -(-len(values) // TAUGHT_WINDOWS)] for values in examples))
        model = at_common_width(model)
        unseen, levels = left_out(model, examples, tested, quantizer, seed), Predictor(model).levels(tested.H)
        real, blended = Profile.of(levels, tested.labels), _profile(model, rehearsal)
        # The quick models only stand in for this one, which must accept its own training windows too.
        floor = min(floor_of(each, tested.labels) for each in (unseen, in_spans(levels, real)))
        tuning, notes = tuned(unseen, tested.labels, floor, recordings)
        return cls(
            tuning, np.rint((real.usual - blended.usual) * SPAN / blended.span).astype(np.int64), {}
        ), notes

    def written(self, model: Model, rehearsal: Rehearsal, dead_check: DeadCheck) -> Self:
        """With the tables that suit `model`."""
        usual, span = _profile(model, rehearsal)
        unit, tuning, deciding = span / SPAN, self.tuning, _deciding(model)
        floor = round(unit * tuning.floor)
        shift = (int(max(STRONGEST - WEAKEST, 0.5 - tuning.floor / SPAN) * span) // BINS).bit_length()
        # The floor lies on the edge of a bin, so that every declined window has a low confidence.
        origin = floor - (max(FEWEST_DECLINED_BINS, round(floor - WEAKEST * span) >> shift) << shift)
        fields: dict[str, dict] = {
            "sensors": _limits(deciding, dead_check),
            "levels": {"usual": usual + unit * self.offsets, "bias": unit * tuning.bias},
            "confidence": {"chance": self._chances(tuning.decoded, floor, origin, shift, unit)},
            "policy": {"cap": unit * CAP, "price": unit * tuning.price, "floor": floor}
            | {"origin": origin, "shift": shift},
        }
        tables = {
            name: deciding.config.memories[name].filled(
                {f: np.rint(v).reshape(-1, 1) for f, v in values.items()}
            )
            for name, values in fields.items()
        }
        return replace(self, tables=tables)

    def chances_alone(self) -> np.ndarray:
        """The confidence table, for windows that the decoder does not see."""
        if self.tuning.alone == self.tuning.decoded:
            return self.tables["confidence"]["chance"][:, 0]
        cap, floor, origin, shift = (
            int(self.tables["policy"][name][0, 0]) for name in ("cap", "floor", "origin", "shift")
        )
        return self._chances(self.tuning.alone, floor, origin, shift, max(1, cap) / CAP)

    def _chances(
        self, calibration: Calibration, floor: int, origin: int, shift: int, unit: float
    ) -> np.ndarray:
        """The best class is never less likely than another, and more evidence always counts for something."""
        centres = origin + (np.arange(BINS) + 0.5) * (1 << shift)
        ceiling = np.where(centres < floor, DECLINED_CHANCE * (centres - origin) / (floor - origin), 1)
        least, most = (1 << CONFIDENCE_BITS) // len(self.offsets) + 1, (1 << CONFIDENCE_BITS) - BINS
        chances = np.minimum(calibration(centres / unit), ceiling) * (1 << CONFIDENCE_BITS)
        return np.rint(chances.clip(least, most)) + np.arange(BINS)

    def with_classes(self, count: int) -> Self:
        """For a model that has gained classes, up to `count`. They take the bias of a usual class."""
        new = count - len(self.offsets)
        bias = np.r_[self.tuning.bias, np.full(new, int(np.median(self.tuning.bias)))]
        return replace(self, tuning=self.tuning._replace(bias=bias), offsets=np.pad(self.offsets, (0, new)))

    def attached(self, model: Model) -> Model:
        """The model of a core that decides."""
        return replace(_deciding(model), tables=model.tables | self.tables)

    def to_arrays(self) -> dict[str, np.ndarray]:
        decoded, alone, floor, price, bias = self.tuning
        fields = {
            f"{name}.{f}": values for name, table in self.tables.items() for f, values in table.values.items()
        }
        return fields | {
            "tuning.settings": np.array([*decoded, *alone, floor, price]),
            "tuning.classes": np.stack([bias, self.offsets]),
        }

    @classmethod
    def from_arrays(cls, model: Model, arrays: dict[str, np.ndarray]) -> Self | None:
        """None if the model was saved without one. Raises ValueError unless the arrays fit the model."""
        if "tuning.settings" not in arrays:
            return None
        settings, (bias, offsets) = arrays["tuning.settings"].tolist(), arrays["tuning.classes"]
        if bias.shape != (model.config.classes,) or not np.isfinite([*settings, *bias, *offsets]).all():
            raise ValueError("the decision stage does not fit the model")
        layouts = _deciding(model).config.memories
        tables = {name: read_table(arrays, name, layouts[name], np.int32) for name in MEMORIES}
        decoded, alone, (floor, price) = Calibration(*settings[:2]), Calibration(*settings[2:4]), settings[4:]
        return cls(Tuning(decoded, alone, int(floor), int(price), bias), offsets, tables)


def _deciding(model: Model) -> Model:
    return replace(model, config=replace(model.config, decides=True))


def _profile(model: Model, rehearsal: Rehearsal) -> Profile:
    H, labels = rehearsal.of_classes(model)
    return Profile.of(Predictor(model).levels(H), labels)


def _limits(model: Model, check: DeadCheck) -> dict[str, np.ndarray]:
    """The check's limits, as readings."""
    gain, never_rests = model.port_scaling.gain.astype(float), check.rest_low > check.rest_high
    low, high = readings(
        model.config, model.port_scaling, np.stack([check.rest_low, check.rest_high], axis=1)
    ).T
    return {
        "flat": np.where((check.flat < 0) | (gain == 0), -1, np.floor(check.flat * gain)),
        "stirred": np.floor(check.stirred * gain),
        "rest_low": np.where(never_rests, 1, low),
        "rest_high": np.where(never_rests, -1, high),
    }
