# RUN: %python %s

from harness.check import Options, check
from harness.compare import Tolerance
from harness.graphs import Graph

HIDDEN, FEATURES = 5, 3
GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
graph = Graph()
x, lengths = graph.input(["steps", "batch", FEATURES]), graph.input(["batch"], "int32")


def add(op, operands, direction="forward", **attributes):
    """`operands` names the optional ones that the node has."""
    sides, rows = 1 + (direction == "bidirectional"), GATES[op] * HIDDEN
    optional = {
        "B": lambda: graph.weight([sides, 2 * rows]),
        "lengths": lambda: lengths,
        "h": lambda: graph.input([sides, "batch", HIDDEN]),
        "c": lambda: graph.input([sides, "batch", HIDDEN]),
        "P": lambda: graph.weight([sides, 3 * HIDDEN]),
    }
    inputs = [
        x,
        graph.weight([sides, rows, FEATURES]),
        graph.weight([sides, rows, HIDDEN]),
    ]
    inputs += [
        make() if name in operands.split() else "" for name, make in optional.items()
    ]
    inputs, count = (inputs, 3) if op == "LSTM" else (inputs[:6], 2)
    for y in graph.node_with_results(
        count, op, *inputs, hidden_size=HIDDEN, direction=direction, **attributes
    ):
        graph.output(y, f"{op} {operands} {direction} {attributes}")


for op in GATES:
    add(op, "")
    add(op, "B lengths h", "bidirectional")
    add(op, "B h", "reverse", clip=0.7)
add(
    "RNN",
    "B",
    "bidirectional",
    activations=["LeakyRelu", "ScaledTanh"],
    activation_alpha=[0.1, 0.8],
    activation_beta=[0.6],
)
add(
    "GRU",
    "B h",
    linear_before_reset=1,
    activations=["HardSigmoid", "Softsign"],
    activation_alpha=[0.3],
    activation_beta=[0.4],
)
add("LSTM", "B lengths h c P", "bidirectional")
add("LSTM", "B c", input_forget=1, clip=1.5)

dims = [{"steps": 4, "batch": 1}, {"steps": 7, "batch": 9}]
tolerance = Tolerance(atol=2e-5)
check(graph.model(), Options(dims=dims, ranges={lengths: (0, 4)}, tolerance=tolerance))
