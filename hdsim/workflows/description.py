"""What `hdsim info` says about a trained model."""

from typing import Any

from hdsim.methods.base import HDClassifier, hardware_model
from hdsim.methods.estimator import WindowClassifier


def describe_model(model: WindowClassifier) -> dict[str, Any]:
    """Its settings, what it takes and gives and, in fixed point, the bits of each memory."""
    channels, samples = model.window_shape_
    facts = {
        "method": model.method,
        "channels": channels,
        "samples": samples,
        "classes": len(model.classes_),
        "labels": model.classes_.tolist(),
        "trained_on": model.domains_.tolist(),
        "channel_names": (model.schema_ or {}).get("channels"),
        "background": None if model.background_ is None else model.classes_.tolist()[model.background_],
        "sees_target": model.sees_target,
        "notes": model.notes_,
        "configuration": model.configuration(),
    }
    if isinstance(model, HDClassifier) and model.model_.config.bits is not None:
        bits = hardware_model(model, decide=None).stored_bits()
        facts |= {
            "stored_bits": bits,
            "stored_bytes": -(-sum(bits.values()) // 8),
            "saturations": model.saturations_,
        }
    return facts
