"""The small CNN that is usual in cross-person activity recognition, shared by every rival."""

import numpy as np

from hdsim.rivals.backend import Tensor, nn, torch

KERNEL = 9
FILTERS = (16, 32)
FEATURES = 256
#: The shortest window that leaves one position after both blocks.
SHORTEST = 28


class Network(nn.Module):
    """Two blocks of convolution over time, batch norm and pooling; a 256-wide layer; the classifier."""

    mean: Tensor
    gain: Tensor

    def __init__(self, channels: int, samples: int, classes: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("gain", torch.ones(channels))
        layers: list[nn.Module] = []
        length = max(samples, SHORTEST)
        for inputs, filters in zip((channels, FILTERS[0]), FILTERS, strict=True):
            convolution = nn.Conv2d(inputs, filters, (1, KERNEL), bias=False)
            # Pooling commutes with the rectifier, and halves its work by going first.
            layers += [convolution, nn.BatchNorm2d(filters), nn.MaxPool2d((1, 2)), nn.ReLU(inplace=True)]
            length = (length - KERNEL + 1) // 2
        dense = nn.Linear(FILTERS[-1] * length, FEATURES, bias=False)
        self.body = nn.Sequential(
            *layers, nn.Flatten(), dense, nn.BatchNorm1d(FEATURES), nn.ReLU(inplace=True)
        )
        self.classifier = nn.Linear(FEATURES, classes)

    def calibrate(self, windows: np.ndarray) -> None:
        """Measure each channel's mean and spread, which `prepare` removes."""
        for channel, values in enumerate(windows.transpose(1, 0, 2)):
            self.mean[channel] = values.mean(dtype=np.float64)
            self.gain[channel] = 1 / (values.std(dtype=np.float64) or 1)

    def prepare(self, windows: np.ndarray) -> Tensor:
        """Standardised windows as (windows, samples, channels), which convolves fastest on a CPU."""
        batch = torch.from_numpy(np.array(windows.transpose(0, 2, 1), np.float32, order="C"))
        batch.sub_(self.mean).mul_(self.gain)
        missing = SHORTEST - batch.shape[1]
        return nn.functional.pad(batch, (0, 0, 0, missing)) if missing > 0 else batch

    def features(self, batch: Tensor) -> Tensor:
        """The 256 features of each prepared window."""
        return self.body(batch[:, None].permute(0, 3, 1, 2))

    def forward(self, batch: Tensor) -> Tensor:
        return self.classifier(self.features(batch))

    def kernels(self) -> list[Tensor]:
        """The weights of the convolutions and dense layers, input side first."""
        return [layer.weight for layer in self.modules() if isinstance(layer, nn.Conv2d | nn.Linear)]
