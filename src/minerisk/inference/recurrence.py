"""The LSTM cell, run through time and back. It is the cell of `torch.nn.LSTM`.

`matrix` is nets × gates × hidden × inputs. The gates are in torch's order (input, forget, cell,
output), and the inputs are a time step's columns, a constant 1, then the previous hidden state,
which a window of one leaves out. The gradient is written out since autograd's takes twice as long.
"""

from minerisk.arrays import Array, Ops

Tape = list[tuple[Array, ...]]


def last_state(ops: Ops, matrix: Array, X: Array, tape: Tape | None = None) -> Array:
    """The hidden state after the newest time step. `tape` receives what the gradient needs."""
    nets, _, hidden, width = matrix.shape
    # As sigmoid(z) = (1 + tanh(z / 2)) / 2, one call of tanh serves all four gates.
    halved = 0.5 * matrix
    halved[:, 2] = matrix[:, 2]
    halved = halved.reshape(nets, -1, width)
    ones = ops.ones_like(X[:, 0, :1])
    state = cell = ops.zeros_like(matrix[:, 0, :, :1] * ones)
    for x in X.swapaxes(0, 1):
        inputs = ops.concat([x, ones, state], axis=1)[:, :width]
        gates = (halved @ inputs).reshape(nets, 4, hidden, -1)
        ops.tanh(gates, out=gates)
        for sigmoid in gates[:, :2], gates[:, 3]:
            sigmoid += 1
            sigmoid *= 0.5
        input_gate, forget_gate, candidate, output_gate = gates.swapaxes(0, 1)
        previous_cell, cell = cell, forget_gate * cell + input_gate * candidate
        tanh_cell = ops.tanh(cell)
        state = output_gate * tanh_cell
        if tape is not None:
            tape.append((inputs, gates, previous_cell, tanh_cell))
    return state


def matrix_gradient(ops: Ops, matrix: Array, tape: Tape, d_state: Array) -> Array:
    """Back-propagation through time, from the gradient of the last state. Empties the tape."""
    nets, _, hidden, width = matrix.shape
    joined = matrix.reshape(nets, -1, width)
    d_matrix, d_cell = ops.zeros_like(joined), ops.zeros_like(d_state)
    while tape:
        inputs, gates, previous_cell, tanh_cell = tape.pop()
        input_gate, forget_gate, candidate, output_gate = gates.swapaxes(0, 1)
        d_cell += d_state * output_gate * (1 - tanh_cell * tanh_cell)
        d_sums = 1 - gates
        d_sums *= gates
        d_input_gate, d_forget_gate, d_candidate, d_output_gate = d_sums.swapaxes(0, 1)
        d_input_gate *= d_cell * candidate
        d_forget_gate *= d_cell * previous_cell
        d_output_gate *= d_state * tanh_cell
        ops.multiply(d_cell * input_gate, 1 - candidate * candidate, out=d_candidate)
        d_sums = d_sums.reshape(nets, 4 * hidden, -1)
        d_matrix += d_sums @ inputs.mT
        if tape:
            d_state = joined[:, :, -hidden:].mT @ d_sums
            d_cell *= forget_gate
    return d_matrix.reshape(matrix.shape)
