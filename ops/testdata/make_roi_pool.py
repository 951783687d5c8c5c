#!/usr/bin/env python3
"""Rewrites roi_pool.safetensors: both passes of torchvision's roi_pool on made-up inputs.

Features are small whole numbers, so that maxima tie. The gradient is not, so that a sum in
another order has other bits.
"""

from pathlib import Path

import torch
from safetensors.torch import save_file
from torchvision.ops import roi_pool

SPECIAL_ROIS = [
    [0, 0, 0, 43, 35],  # The whole map.
    [1, 2, 6, 10, 14],  # Halves, which round up...
    [1, -2, -6, 18, 22],  # ...or down.
    [0, 20, 20, 8, 8],  # Inverted.
    [1, 13, 13, 13, 13],  # One cell.
    [0, 100, 100, 140, 140],  # Off the map.
    [1, -60, -60, -20, -20],
    [0, -30, 20, 70, 60],  # Partly off it.
]


def main() -> None:
    torch.manual_seed(0)
    features = torch.randint(-9, 4, (2, 5, 9, 11)).float().requires_grad_()
    corners = torch.rand(24, 2) * 44 - 6
    random_rois = torch.cat([torch.randint(2, (24, 1)), corners, corners + torch.rand(24, 2) * 36], dim=1)
    rois = torch.cat([torch.tensor(SPECIAL_ROIS), random_rois])
    pooled = roi_pool(features, rois, output_size=(3, 7), spatial_scale=0.25)
    gradient = torch.randn_like(pooled)
    pooled.backward(gradient)
    tensors = {
        "features": features.detach(),
        "rois": rois,
        "pooled": pooled.detach(),
        "gradient": gradient,
        "feature_gradient": features.grad,
    }
    save_file(tensors, Path(__file__).with_name("roi_pool.safetensors"))


if __name__ == "__main__":
    main()
