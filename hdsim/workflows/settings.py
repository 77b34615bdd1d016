"""An estimator from a TOML file and command-line options."""

import os
from typing import Any

from hdsim.core.checks import check_keys
from hdsim.core.files import read_toml
from hdsim.methods.registry import DEFAULT_METHOD, METHODS, make_model


def configured_model(path: str | os.PathLike[str] | None = None, **options: Any) -> Any:
    """The untrained estimator that a settings file describes, with `options` in place of its values.

    Settings are `method` and the estimator's parameters; `seed` is `random_state`, and "float" is a width.
    """
    settings = {} if path is None else read_toml(path)
    if "random_state" in settings:
        settings = {"seed": settings.pop("random_state")} | settings
    settings |= options
    method = settings.pop("method", DEFAULT_METHOD)
    known = {*METHODS[method]().get_params(), "method", "seed"}
    check_keys(f"{path}: the {method} method" if path else f"the {method} method", settings, known)
    if "seed" in settings:
        settings["random_state"] = settings.pop("seed")
    if settings.get("bits") == "float":
        settings["bits"] = None
    return make_model(method, **settings)
