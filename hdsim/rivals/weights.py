"""A rival's weights as 8-bit codes, for fault campaigns.

The codes are those of the convolutions and dense layers, in two's complement with one scale a layer.
Scales, batch norm and the classifier's bias stay in float, out of reach of faults.
"""

from copy import deepcopy

import numpy as np
from sklearn.utils.validation import check_is_fitted

from hdsim.core.errors import InputError
from hdsim.rivals.backend import Tensor, torch
from hdsim.rivals.cnn import CNN


def weight_codes(model: CNN) -> np.ndarray:
    """Every weight of a trained rival, rounded into one flat int8 array."""
    check_is_fitted(model)
    codes = [(kernel.detach() / _step(kernel)).round().flatten() for kernel in model.network_.kernels()]
    return torch.cat(codes).to(torch.int8).numpy()


def with_weight_codes[Model: CNN](model: Model, codes: np.ndarray) -> Model:
    """A copy of `model` that computes with `codes`: those of `weight_codes(model)`, altered or not."""
    check_is_fitted(model)
    sizes = [kernel.numel() for kernel in model.network_.kernels()]
    if codes.dtype != np.int8 or codes.shape != (sum(sizes),):
        raise InputError(f"codes must be {sum(sizes)} int8 values, got {codes.dtype} of shape {codes.shape}")
    altered = deepcopy(model)
    with torch.no_grad():
        for kernel, part in zip(altered.network_.kernels(), torch.tensor(codes).split(sizes), strict=True):
            kernel.copy_(part.view(kernel.shape) * _step(kernel))
    return altered


def _step(kernel: Tensor) -> Tensor:
    return kernel.detach().abs().max() / 127
