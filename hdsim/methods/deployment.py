"""Moving a trained model between widths, and between float and fixed point."""

from dataclasses import replace

import numpy as np

from hdsim.core.arithmetic import Arithmetic
from hdsim.core.memory import Table
from hdsim.core.model import Model


def redeployed(model: Model, bits: int | None) -> Model:
    """`model` with its class memory made afresh from its weights, at `bits` or in float."""
    config = replace(model.config, bits=bits)

    def converted(values: np.ndarray) -> np.ndarray:
        return values.astype(np.float32) if bits is None else np.rint(values).astype(np.int32)

    tables = {
        name: Table({field: converted(values) for field, values in table.values.items()})
        for name, table in model.tables.items()
    }
    weights = converted(model.weights)
    tables["class"]["code"][:], _ = (
        Arithmetic(config, tables).block("ensemble").quantize(config, weights, bits)
    )
    return Model(config, model.scaling, tables, weights)
