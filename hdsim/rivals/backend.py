"""The one place that imports PyTorch, so that its absence is one clear error."""

from hdsim.core.errors import ToolError

try:
    import torch
    from torch import Tensor, nn
    from torch.nn.functional import cross_entropy
except ImportError as error:
    raise ToolError(
        f"the CNN methods need PyTorch ({error}); install the extra: pip install 'hdsim[baselines]'"
    ) from None

__all__ = ["Tensor", "cross_entropy", "nn", "torch"]
