"""Estimators by name, and from a model file."""

import os
from typing import TYPE_CHECKING, Any

from hdsim.core.checks import check_keys
from hdsim.core.errors import InputError
from hdsim.core.registry import Registry
from hdsim.rivals import RIVALS

if TYPE_CHECKING:
    from hdsim.methods.estimator import WindowClassifier

METHODS: Registry[type[WindowClassifier]] = Registry(
    "method",
    {
        "accord": "hdsim.methods.accord:Accord",
        "baseline": "hdsim.methods.baseline:BaselineHD",
        "domino": "hdsim.methods.domino:Domino",
        "smore": "hdsim.methods.smore:Smore",
        **RIVALS,
    },
)
HDC_METHODS = tuple(name for name in METHODS.built_in if name not in RIVALS)
DEFAULT_METHOD = "accord"


def register_method[Method: type[WindowClassifier]](estimator: Method) -> Method:
    """Make an estimator known by its `method`, to commands, campaigns and `load_model`. A decorator."""
    METHODS.register(getattr(estimator, "method", ""), estimator)
    return estimator


def make_model(method: str = DEFAULT_METHOD, **params: Any) -> WindowClassifier:
    """The untrained estimator of a method."""
    model = METHODS[method]()
    check_keys(f"the {method} method", params, model.get_params())
    return model.set_params(**params)


def load_model(path: str | os.PathLike[str]) -> Any:
    """The trained estimator that `save` wrote."""
    from hdsim.model.file import damaged, read_model_file

    header, arrays = read_model_file(path)
    try:
        return METHODS[header["method"]].restore(header, arrays)
    except InputError as error:
        raise InputError(f"{path} cannot be used: {error}") from None
    except LookupError, TypeError, ValueError:
        raise damaged(path) from None
