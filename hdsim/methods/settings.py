"""An estimator from a TOML file and command-line options."""

import os
import tomllib
from pathlib import Path
from typing import Any

from hdsim.core.checks import check_keys
from hdsim.core.errors import InputError
from hdsim.methods.registry import DEFAULT_METHOD, estimator_class, make_model


def read_settings(path: str | os.PathLike[str]) -> dict[str, Any]:
    try:
        # Every key and every word of a setting is in lower case, as are TOML's own words.
        settings = tomllib.loads(Path(path).read_text(encoding="utf-8-sig").lower())
    except OSError as error:
        raise InputError(f"cannot read the settings {path}: {error.strerror}; check the path") from None
    except (UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"{path} must be TOML saved as UTF-8: {error}") from None
    if not settings:
        raise InputError(f"{path} holds no settings; add some, or leave out --config")
    return settings


def configured_model(path: str | os.PathLike[str] | None = None, **options: Any) -> Any:
    """The untrained estimator that a settings file describes, with `options` in place of its values.

    Settings are `method` and the estimator's parameters; `seed` is `random_state`, and "float" is a width.
    """
    settings = {} if path is None else read_settings(path)
    if "random_state" in settings:
        settings = {"seed": settings.pop("random_state")} | settings
    settings |= options
    method = settings.pop("method", DEFAULT_METHOD)
    known = {*estimator_class(method)().get_params(), "method", "seed"}
    check_keys(f"{path}: the {method} method" if path else f"the {method} method", settings, known)
    if "seed" in settings:
        settings["random_state"] = settings.pop("seed")
    if settings.get("bits") == "float":
        settings["bits"] = None
    return make_model(method, **settings)
