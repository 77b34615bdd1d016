"""Any trial again, from its seed: as memory images or in the RTL."""

from typing import Any

import numpy as np

from hdsim.faults.deployment import at_width
from hdsim.faults.measurement import Cell
from hdsim.faults.models import Fault, inverted, struck_layouts
from hdsim.faults.plan import Plan
from hdsim.faults.result import Replay, Row
from hdsim.faults.trials import trial_seed
from hdsim.methods.base import HDClassifier


def trial_images(model: HDClassifier, row: Row, *, seed: int, trial: int, fold: Any) -> dict[str, np.ndarray]:
    """The bits of every memory in one trial of `row`, check bits included.

    `model` is the one trained for that fold, `seed` is the campaign's, and `fold` is one of its `folds`.
    """
    deployed = at_width(model, row.bits).model_.with_protection(row.protect)
    images = deployed.images()
    layouts = struck_layouts(deployed.config.memories, row.memory)
    faults = Fault.parse(row.fault).draw(layouts, images, row.rate, trial_seed(seed, trial, fold))
    return images | inverted(images, faults)


def replay_rows(cells: list[Cell], plan: Plan) -> list[Replay]:
    return []
