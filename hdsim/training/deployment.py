"""Moving a trained model between widths, and between float and fixed point."""

from dataclasses import replace

import numpy as np

from hdsim.engine.arithmetic import Arithmetic
from hdsim.model.memory import Field, Table
from hdsim.model.trained import Model


def redeployed(model: Model, bits: int | None) -> Model:
    """`model` with its class memory made afresh from its weights, at `bits` or in float."""
    config = replace(model.config, bits=bits)

    def converted(values: np.ndarray, field: Field) -> np.ndarray:
        if bits is None:
            return values.astype(np.float32)
        # Rounding can carry a float just past the end of its field.
        return np.rint(values, dtype=np.float64).clip(*field.limits).astype(np.int32)

    tables = {
        name: Table({field.name: converted(model.tables[name][field.name], field) for field in layout.fields})
        for name, layout in config.memories.items()
    }
    weights = converted(model.weights, Field("weight", 32, signed=True))
    tables["class"]["code"][:], _ = Arithmetic(config, tables).blocks.ensemble.quantize(config, weights, bits)
    return Model(config, model.scaling, tables, weights)
