"""Torch's values as plain data, for the networks that users bring."""

import sys
from typing import Any


def take_apart(value: object) -> list[Any] | None:
    """None unless it is one of them. Whatever device it was on, it comes back on the CPU."""
    if (torch := sys.modules.get("torch")) is None:
        return None
    if isinstance(value, torch.Tensor):
        kind = "parameter" if isinstance(value, torch.nn.Parameter) else "tensor"
        return [kind, value.detach().cpu().numpy()]
    if isinstance(value, torch.dtype):
        return ["dtype", torch.empty(0, dtype=value).numpy()]
    return ["device", None] if isinstance(value, torch.device) else None


def restore(kind: str, array: Any) -> Any:
    import torch

    if kind == "device":
        return torch.device("cpu")
    tensor = torch.from_numpy(array)
    if kind == "parameter":
        return torch.nn.Parameter(tensor, requires_grad=tensor.is_floating_point())
    return tensor.dtype if kind == "dtype" else tensor
