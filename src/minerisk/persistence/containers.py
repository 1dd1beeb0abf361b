"""The values of pandas and torch as plain data, for the parts that users bring."""

import sys
from typing import Any

import pandas as pd


def take_apart(value: object) -> list[Any] | None:
    """Its kind and its contents, or None if it is no such value. Tensors come back on the CPU."""
    if isinstance(value, pd.Index):
        return ["index", value.tolist()]
    if isinstance(value, pd.Series):
        return ["series", value.to_numpy(), value.index, value.name]
    if isinstance(value, pd.DataFrame):
        return ["frame", dict(value.items())]
    if (torch := sys.modules.get("torch")) is None:
        return None
    if isinstance(value, torch.Tensor):
        kind = "parameter" if isinstance(value, torch.nn.Parameter) else "tensor"
        return [kind, value.detach().cpu().numpy()]
    if isinstance(value, torch.dtype):
        return ["dtype", torch.empty(0, dtype=value).numpy()]
    return ["device"] if isinstance(value, torch.device) else None


def restore(kind: str, *contents: Any) -> Any:
    match kind:
        case "index":
            return pd.Index(contents[0])
        case "series":
            return pd.Series(contents[0], contents[1], name=contents[2])
        case "frame":
            return pd.DataFrame(contents[0])
    import torch

    if kind == "device":
        return torch.device("cpu")
    tensor = torch.from_numpy(contents[0])
    if kind == "parameter":
        return torch.nn.Parameter(tensor, requires_grad=tensor.is_floating_point())
    return tensor.dtype if kind == "dtype" else tensor
