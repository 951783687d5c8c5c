#!/usr/bin/env python3
"""Rewrites classic.safetensors: PyTorch's run of each single-level body, RoI pooling and trunk.

classic_test computes the same weights by formula, so they are not stored.
Needs torch, torchvision and safetensors.
"""

from collections import OrderedDict
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torchvision.models import resnet18, vgg
from torchvision.ops import FrozenBatchNorm2d, roi_pool


def wave(shape: torch.Size) -> Tensor:
    index = torch.arange(shape.numel(), dtype=torch.float64)
    return (index * index % 1009 / 504 - 1).reshape(shape)


def mlp(inputs: int, second: int) -> nn.Module:
    return nn.Sequential(nn.Flatten(), nn.Linear(inputs, 12), nn.ReLU(), nn.Linear(12, second), nn.ReLU())


def vgg16() -> tuple[nn.Module, int, nn.Module]:
    body = vgg.make_layers([size if size == "M" else size // 16 for size in vgg.cfgs["D"]])[:30]
    for layer in body:
        if isinstance(layer, nn.MaxPool2d):
            layer.ceil_mode = True
    return body, 7, mlp(32 * 49, 12)


def vgg_cnn_m() -> tuple[nn.Module, int, nn.Module]:
    tail = [nn.ReLU(), nn.LocalResponseNorm(5, 0.0005, 0.75, 2), nn.MaxPool2d(3, 2, ceil_mode=True)]
    layers = [nn.Conv2d(3, 96, 7, 2), *tail, nn.Conv2d(96, 256, 5, 2, 1), *tail]
    for inputs in 256, 512, 512:
        layers += [nn.Conv2d(inputs, 512, 3, 1, 1), nn.ReLU()]
    return nn.Sequential(*layers), 6, mlp(512 * 36, 9)


def resnet_c4() -> tuple[nn.Module, int, nn.Module]:
    layers = list(resnet18(norm_layer=FrozenBatchNorm2d).named_children())
    return nn.Sequential(OrderedDict(layers[:7])), 14, nn.Sequential(layers[7][1], layers[8][1], nn.Flatten())


def main() -> None:
    torch.manual_seed(0)
    images = 20 * torch.randn(1, 3, 45, 67)
    boxes = torch.tensor([[0.0, 0, 67, 45], [10, 5, 40, 41]])
    out = {"images": images.permute(0, 2, 3, 1), "boxes": boxes[None]}
    inclusive = (boxes - torch.tensor([0, 0, 1, 1])).double()
    for build in vgg16, vgg_cnn_m, resnet_c4:
        body, size, trunk = build()
        network = nn.ModuleList([body, trunk]).double()
        for tensor in network.state_dict().values():
            values = wave(tensor.shape)
            tensor.copy_(values * (4 / tensor[0].numel()) ** 0.5 if tensor.dim() > 1 else 1 + values / 4)
        vectors = trunk(roi_pool(body(images.double()), [inclusive], size, 1 / 16))
        (vectors * wave(vectors.shape)).sum().backward()
        out[f"{build.__name__}.vectors"] = vectors.detach()
        out[f"{build.__name__}.first_gradient"] = next(body.parameters()).grad
    save_file({k: v.float().contiguous() for k, v in out.items()}, Path(__file__).with_name("classic.safetensors"))


if __name__ == "__main__":
    main()
