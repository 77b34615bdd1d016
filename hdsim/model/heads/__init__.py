"""The declarations of the heads, by name."""

from hdsim.core.registry import Registry
from hdsim.model.heads.plain import Plain
from hdsim.model.heads.spec import HeadSpec
from hdsim.model.heads.weighted import Weighted

HEADS: Registry[type[HeadSpec]] = Registry("head", {spec.name: spec for spec in (Plain, Weighted)})
