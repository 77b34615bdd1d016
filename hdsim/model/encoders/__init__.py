"""The declarations of the encoders, by name."""

from hdsim.core.registry import Registry
from hdsim.model.encoders.ngram import Ngram
from hdsim.model.encoders.rbf import Rbf
from hdsim.model.encoders.spec import EncoderSpec
from hdsim.model.encoders.taps import Contrast, Taps

ENCODERS: Registry[type[EncoderSpec]] = Registry(
    "encoder", {spec.name: spec for spec in (Ngram, Rbf, Taps, Contrast)}
)


def register_encoder[Spec: type[EncoderSpec]](spec: Spec) -> Spec:
    """Make an encoder known by its `name`, to every method, command and campaign. A decorator."""
    ENCODERS.register(getattr(spec, "name", ""), spec)
    return spec
