"""The head of most methods: a class's score is its dot product with the hypervector."""

from dataclasses import dataclass

from hdsim.model.heads.spec import HeadSpec


@dataclass(frozen=True)
class Plain(HeadSpec):
    name = "plain"
