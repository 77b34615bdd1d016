"""The models of a campaign: one training run for each fold and dimension, deployed at each width."""

import io
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from sklearn.base import clone

from hdsim.data import Dataset
from hdsim.data.splits import Fold
from hdsim.methods.base import HDClassifier
from hdsim.methods.evaluation import fit_rows
from hdsim.methods.registry import load_model
from hdsim.model.config import Config


def quantizer(model: Any) -> str:
    """How the stored codes come about: "rounded" after training, or "trained" through the quantizer."""
    if not isinstance(model, HDClassifier):
        return "rounded"
    return model.get_params()["quantizer"]


def sized(model: Any, dim: int, widths: tuple[int, ...]) -> Any:
    """An untrained copy of `model` that can be deployed at these widths."""
    return clone(model).set_params(dim=dim, bits=max(widths)) if isinstance(model, HDClassifier) else model


def at_width(model: Any, bits: int) -> Any:
    """The trained `model` with a class memory of `bits` bits."""
    if not isinstance(model, HDClassifier) or model.model_.config.bits == bits:
        return model
    return model.with_bits(bits)


def train_widths(model: Any, data: Dataset, fold: Fold, widths: tuple[int, ...], deciding: bool) -> bytes:
    """Train on the fold, and return the model file of each width, in one archive."""
    trained = fit_rows(model, data, fold.train, fold.test, deciding=deciding)
    return archived({bits: at_width(trained, bits) for bits in widths}, zipfile.ZIP_DEFLATED)


def archived(models: dict[int, Any], compression: int = zipfile.ZIP_STORED) -> bytes:
    """The files of these models, in a zip that is the same for equal models."""
    content = io.BytesIO()
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(content, "w") as archive:
        for bits, model in models.items():
            model.save(path := Path(folder) / "model.hdsim")
            archive.writestr(zipfile.ZipInfo(str(bits)), path.read_bytes(), compression, 1)
    return content.getvalue()


def extracted(content: bytes, bits: int) -> Any:
    """The model of one width from what `archived` made."""
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(io.BytesIO(content)) as archive:
        return load_model(archive.extract(str(bits), folder))


def equal_dim(narrowest: Config, bits: int, equal: str) -> int:
    """The greatest dimension at which `bits`-bit codes take no more data bits than `narrowest` does."""

    def size(bits: int, dim: int) -> int:
        memories = replace(narrowest, bits=bits, dim=dim, protect="none").memories
        return sum(
            layout.bits for name, layout in memories.items() if name == "class" or equal == "total-bits"
        )

    one, each = size(bits, 1), size(bits, 2) - size(bits, 1)
    return max(1, 1 + (size(narrowest.class_bits, narrowest.dim) - one) // each)
