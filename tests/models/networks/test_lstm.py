import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from minerisk.inference.recurrence import last_state, matrix_gradient
from minerisk.models import LSTMRegressor
from minerisk.models.networks.layers import NUMPY
from minerisk.models.networks.tensors import TORCH

sizes = st.integers(1, 4)


def random_tensor(rng, *shape):
    return torch.tensor(rng.normal(size=shape))


def torch_lstm(weights, net, X):
    """The same net's outputs from `torch.nn.LSTM`, differentiable in the stack's own weights."""
    _, hidden, columns = weights["input"][net].shape
    recurrent = (
        weights["recurrent"][net] if "recurrent" in weights else X.new_zeros(4, hidden, hidden)
    )
    theirs = {
        "weight_ih_l0": weights["input"][net].flatten(0, 1),
        "weight_hh_l0": recurrent.flatten(0, 1),
        "bias_ih_l0": weights["bias"][net].flatten(),
        "bias_hh_l0": X.new_zeros(4 * hidden),
    }
    lstm = torch.nn.LSTM(columns, hidden).double()
    states, _ = torch.func.functional_call(lstm, theirs, X[net].mT)
    return weights["readout"][net] @ states[-1].T + weights["intercept"][net]


@given(nets=sizes, window=sizes, columns=sizes, hidden=sizes, rows=sizes)
def test_equals_torch_lstm_in_output_and_gradient(nets, window, columns, hidden, rows):
    rng = np.random.default_rng(0)
    shapes = {
        "input": (4, hidden, columns),
        "bias": (4, hidden, 1),
        "readout": (2, hidden),
        "intercept": (2, 1),
    } | ({"recurrent": (4, hidden, hidden)} if window > 1 else {})
    weights = {k: random_tensor(rng, nets, *shape).requires_grad_() for k, shape in shapes.items()}
    X = random_tensor(rng, nets, window, columns, rows)

    ours = LSTMRegressor.forward(TORCH, weights, X)
    theirs = torch.stack([torch_lstm(weights, net, X) for net in range(nets)])
    arrays = {name: tensor.detach().numpy() for name, tensor in weights.items()}

    torch.testing.assert_close(ours, theirs)
    np.testing.assert_allclose(LSTMRegressor.forward(NUMPY, arrays, X.numpy()), theirs.detach())
    upstream = random_tensor(rng, *ours.shape)
    torch.testing.assert_close(
        *(torch.autograd.grad(out, list(weights.values()), upstream) for out in (ours, theirs))
    )


def test_the_recurrence_is_the_same_on_tensors_as_a_gpu_runs_it():
    rng = np.random.default_rng(0)
    arrays = [rng.normal(size=shape) for shape in [(2, 4, 3, 6), (2, 5, 2, 7), (2, 3, 7)]]

    def run(ops, matrix, X, upstream):
        tape = []
        return last_state(ops, matrix, X, tape), matrix_gradient(ops, matrix, tape, upstream)

    for tensor, array in zip(run(torch, *map(torch.tensor, arrays)), run(np, *arrays), strict=True):
        np.testing.assert_allclose(tensor, array)


def test_remembers_the_oldest_step():
    X = np.random.default_rng(0).uniform(-1, 1, (300, 4 * 2))
    y = np.abs(X[:, 0])
    fitted = LSTMRegressor(window=4, weight_decay=0.1, random_state=0).fit(X[:200], y[:200])
    assert fitted.score(X[200:], y[200:]) > 0.9


def test_the_shortcut_follows_a_reading_above_any_seen():
    level = np.linspace(0, 1, 100)[:, None]
    with_it, without = (
        LSTMRegressor(shortcut=shortcut, random_state=0)
        .fit(level, level[:, 0])
        .predict([[5], [10]])
        for shortcut in (True, False)
    )
    assert with_it[1] > 1.5 * with_it[0] > 4
    assert without.max() < 2.5
