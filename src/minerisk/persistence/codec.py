"""Fitted objects as JSON and raw array bytes. Unlike pickle, it builds trusted types only.

JSON's own values stand for themselves. Anything else is a one-key object such as `{"tuple": [1]}`.
"""

import dataclasses
import inspect
import math
import sys
from collections import OrderedDict, defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr

from minerisk.errors import InputError
from minerisk.persistence import containers, trusted
from minerisk.persistence.own_parts import Trust

_COLLECTIONS: dict[str, type] = {
    kind.__name__: kind for kind in (tuple, set, frozenset, dict, OrderedDict, bytes, bytearray)
}


def encode(root: object) -> tuple[Any, bytes]:
    """The JSON tree, and the bytes of its arrays. InputError if a part cannot be named."""
    encoder = _Encoder()
    try:
        return encoder.encode(root, "model"), bytes(encoder.arrays)
    except RecursionError:
        raise InputError("cannot store the model: a part of it refers back to itself.") from None


def stored_names(node: Any) -> Iterator[str]:
    """Of the classes and functions in an encoded tree."""
    if isinstance(node, dict):
        ((tag, node),) = node.items()
        if tag in ("object", "named"):
            yield node if tag == "named" else node[0]
        elif tag == "attributes":
            node = list(node.values())
    if isinstance(node, list | dict):
        for item in node if isinstance(node, list) else [node]:
            yield from stored_names(item)


@dataclasses.dataclass(frozen=True)
class Decoder:
    arrays: bytes
    trust: Trust = dataclasses.field(default_factory=Trust)

    def __call__(self, node: Any) -> Any:
        if isinstance(node, list):
            return [self(item) for item in node]
        if not isinstance(node, dict):
            return node
        ((tag, body),) = node.items()
        if tag == "array":
            descr, shape, order, offset = body
            flat = np.frombuffer(self.arrays, _dtype(descr), math.prod(shape), offset)
            return flat.reshape(shape, order=order).copy(order)
        if tag == "attributes":
            return {name: self(value) for name, value in body.items()}
        body = self(body)
        if tag in _COLLECTIONS:
            return _COLLECTIONS[tag](body)
        match tag:
            case "object" if body[0] == "sklearn.Tree":
                from minerisk.persistence.tied_trees import rebuilt

                return rebuilt(*body[1:])
            case "object":
                return _build(self._named(body[0], to_call=body[1] is not None), *body[1:])
            case "named":
                return self._named(body, to_call=True)
            case "float":
                return float(body)
            case "scalar":
                return body[()]
            case "objects":
                return np.fromiter(body[1], object, len(body[1])).reshape(body[0])
            case "dtype":
                return np.dtype(body)
            case "slice":
                return slice(*body)
            case "random":
                return _generator(*body)
            case "container":
                return containers.restore(*body)
        raise ValueError(f"unknown entry {tag!r}")

    def _named(self, name: str, *, to_call: bool) -> Any:
        return self.trust.resolve(name, to_call=to_call) if ":" in name else _listed(name)


class _Encoder:
    def __init__(self) -> None:
        self.arrays = bytearray()
        self._names: dict[Any, str | None] = {}

    def encode(self, value: Any, where: str) -> Any:
        kind = type(value)
        if value is None or kind in (bool, int, str):
            return value
        if kind is float:
            return value if math.isfinite(value) else {"float": str(value)}
        if kind is list:
            return [self.encode(item, where) for item in value]
        if kind in (tuple, set, frozenset):
            return {kind.__name__: self.encode(list(value), where)}
        if kind in (dict, OrderedDict, defaultdict):
            return self._mapping(value, where)
        if kind in (bytes, bytearray):
            return {kind.__name__: self._array(np.frombuffer(value, np.uint8), where)}
        if (parts := containers.take_apart(value)) is not None:
            return {"container": self.encode(parts, where)}
        if kind in (np.ndarray, np.memmap):
            return self._array(value, where)
        if isinstance(value, np.generic):
            return {"scalar": self._array(np.asarray(value), where)}
        if isinstance(value, np.dtype):
            return {"dtype": value.str}
        if kind is slice:
            return {"slice": self.encode([value.start, value.stop, value.step], where)}
        if kind in (np.random.RandomState, np.random.Generator):
            legacy = kind is np.random.RandomState
            state = value.get_state(legacy=False) if legacy else value.bit_generator.state
            return {"random": [legacy, self.encode(state, where)]}
        if isinstance(value, type | np.ufunc) or inspect.isroutine(value):
            return {"named": self._name(value, where)}
        return {"object": [self._name(kind, where), *self.encode(_parts(value), where)]}

    def _mapping(self, mapping: dict, where: str) -> Any:
        kind = "OrderedDict" if isinstance(mapping, OrderedDict) else "dict"
        if kind == "dict" and all(type(key) is str for key in mapping):
            pairs = ((key, self.encode(item, f"{where}.{key}")) for key, item in mapping.items())
            return {"attributes": dict(pairs)}
        return {kind: self.encode([list(pair) for pair in mapping.items()], where)}

    def _array(self, array: np.ndarray, where: str) -> Any:
        if array.dtype == object:
            return {"objects": [list(array.shape), self.encode(list(array.flat), where)]}
        if array.dtype.hasobject:
            raise InputError(f"cannot store {where}: its array of {array.dtype} holds objects.")
        # The layout decides the order of sums, and some compiled code insists on its own.
        order: Any = "F" if np.isfortran(array) else "C"
        entry = [dtype_to_descr(array.dtype), list(array.shape), order, len(self.arrays)]
        self.arrays += array.tobytes(order)
        return {"array": entry}

    def _name(self, thing: Any, where: str) -> str:
        if thing not in self._names:
            self._names[thing] = trusted.stored_name(thing)
        if (name := self._names[thing]) is not None:
            return name
        module, name = getattr(thing, "__module__", None), thing.__name__
        if getattr(sys.modules.get(module or ""), name, None) is not thing:
            raise InputError(
                f"cannot store {where}: {name} is not defined at the top level of a module."
            )
        return f"{module}:{name}"


def _parts(value: Any) -> list[Any]:
    """An object's constructor arguments (None if it is filled in directly) and its state."""
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
        if not type(value).__module__.startswith("minerisk."):
            # A user's estimator may be a dataclass whose fields are only its settings.
            names += getattr(value, "__dict__", ())
        return [None, {name: getattr(value, name) for name in names if hasattr(value, name)}]
    if isinstance(value, tuple):
        return [list(value), None]
    if isinstance(value, dict):
        return [None, dict(value)]
    reduced: Any = value.__reduce_ex__(2)
    maker, arguments, state = reduced[0], reduced[1], reduced[2] if reduced[2:] else None
    if maker is type(value):
        return [list(arguments), state]
    if maker.__name__.startswith("__pyx_unpickle") and state is None:
        # Cython passes the state of its plainest classes as (class, checksum, state).
        return [None, arguments[2]]
    return [None, state]


def _build(kind: Any, arguments: list | None, state: Any) -> Any:
    if inspect.isroutine(kind) or isinstance(kind, np.ufunc):
        raise ValueError(f"{kind.__name__} is not a class")
    value: Any = kind.__new__(kind) if arguments is None else kind(*arguments)
    if isinstance(state, dict) and arguments is None:
        state = _defaults(kind) | state
    if state is None:
        return value
    if isinstance(value, dict):
        value.update(state)
    elif hasattr(kind, "__setstate__") and not dataclasses.is_dataclass(kind):
        value.__setstate__(state)
    else:
        for name, item in state.items():
            object.__setattr__(value, name, item)
    return value


def _defaults(kind: type) -> dict[str, Any]:
    """Fields and parameters that a class has gained since the model was stored take these."""
    if dataclasses.is_dataclass(kind):
        return {
            field.name: field.default_factory()
            if callable(field.default_factory)
            else field.default
            for field in dataclasses.fields(kind)
            if (field.default, field.default_factory) != (dataclasses.MISSING,) * 2
        }
    if kind.__module__.startswith("sklearn.tree"):
        from minerisk.persistence.tied_trees import unset_attributes

        return unset_attributes() | _default_parameters(kind)
    return _default_parameters(kind) if hasattr(kind, "get_params") else {}


@cache
def _default_parameters(kind: type) -> dict[str, Any]:
    parameters = inspect.signature(kind).parameters.values()
    return {each.name: each.default for each in parameters if each.default is not each.empty}


def _listed(name: str) -> Any:
    if (thing := trusted.resolve(name)) is None:
        raise ValueError(f"it names {name!r}, which this release of minerisk does not trust")
    return thing


def _dtype(descr: Any) -> np.dtype:
    fields: Any = descr if isinstance(descr, str) else [tuple(field) for field in descr]
    return descr_to_dtype(fields)


def _generator(legacy: bool, state: dict[str, Any]) -> Any:
    bits = _listed(f"numpy.{state['bit_generator']}")(0)
    if not legacy:
        bits.state = state
        return np.random.Generator(bits)
    generator = np.random.RandomState(bits)
    generator.set_state(state)
    return generator
