"""Estimators by name, and from a model file."""

from __future__ import annotations

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from hdsim.core.checks import check_choice, check_keys
from hdsim.core.errors import InputError
from hdsim.rivals import RIVALS

if TYPE_CHECKING:
    from hdsim.methods.estimator import WindowClassifier

METHODS = {
    "accord": "hdsim.methods.accord:Accord",
    "baseline": "hdsim.methods.baseline:BaselineHD",
    "domino": "hdsim.methods.domino:Domino",
    "smore": "hdsim.methods.smore:Smore",
    **RIVALS,
}
DEFAULT_METHOD = "accord"


def estimator_class(method: str) -> type[WindowClassifier]:
    check_choice("method", method, METHODS)
    module, name = METHODS[method].split(":")
    return getattr(import_module(module), name)


def make_model(method: str = DEFAULT_METHOD, **params: Any) -> WindowClassifier:
    """The untrained estimator of a method."""
    model = estimator_class(method)()
    check_keys(f"the {method} method", params, model.get_params())
    return model.set_params(**params)


def load_model(path: str | os.PathLike[str]) -> Any:
    """The trained estimator that `save` wrote."""
    from hdsim.model.file import damaged, read_model_file

    header, arrays = read_model_file(path)
    try:
        return estimator_class(header["method"]).restore(header, arrays)
    except InputError as error:
        raise InputError(f"{path} cannot be used: {error}") from None
    except (LookupError, TypeError, ValueError):
        raise damaged(path) from None
