# Regular expressions and casts of strings, against ONNX Runtime.
# RUN: %python %s
import numpy as np

from harness.check import Options, check
from harness.graphs import Graph

texts = [
    "",
    "a",
    "ab",
    "abab",
    "A1_",
    "é",
    "日本",
    "a\nb",
    "12.5",
    " x ",
    "aaab",
    "a.b",
    "aa",
    "a{01}",
    "a{1,02}",
    "a{,2}",
    "\N{KELVIN SIGN}",
]
patterns = [
    *("", "a*", "(ab)+", "a|ab|", "a{2,3}b", "a{0}", ".", "..", "(?s)a.b", "(?i)a\\d_"),
    *("[^a-c]+", "[[:alpha:]]*", "\\w+", "\\s\\S\\s", "\\d+(\\.\\d*)?", "^a\\b.*$"),
    *("\\Qa.b\\E", "[é-日]本?", "(?:a*)*b", "\\x61(?P<rest>b??)"),
    # Braces around anything but a plain count stand for themselves.
    *("a{01}", "a{1,02}", "a{,2}", "a{1234567890}"),
    # A repetition reaches back over flags and quotation marks.
    *("a(?i)*", "a(?i){2}", "a*(?s)+b", "a\\Q\\E+", "\\Qab\\E*"),
    *("(?i)\\w", "(?i)\\W", "(?i)[^\\w]"),
]
graph = Graph()
x, numbers = graph.input([len(texts)], object), graph.input([5], object)
for pattern in patterns:
    graph.output(graph.node("RegexFullMatch", x, pattern=pattern), f"/{pattern}/")
graph.output(graph.node("Equal", x, graph.constant(["ab"], object)))
graph.output(graph.node("Cast", numbers, to=1))
graph.output(graph.node("Cast", graph.input([4], "int64"), to=8))
for result in graph.node_with_results(2, "StringSplit", x, delimiter="a"):
    graph.output(result)
feeds = {
    x: np.array(texts, object),
    numbers: np.array(["1e-3", "-2", "INF", "-INF", "NaN"], object),
}
check(graph.model(), Options(feeds=feeds))

# These have more states than are kept, and more ways than a state holds.
graph, rng = Graph(), np.random.default_rng(0)
x = graph.input([300], object)
for pattern in "[ab]*a[ab]{9}", "[ab]*a[ab]{70}":
    graph.output(graph.node("RegexFullMatch", x, pattern=pattern), f"/{pattern}/")
texts = ["".join(rng.choice(["a", "b"], rng.integers(150))) for _ in range(300)]
check(graph.model(), Options(feeds={x: np.array(texts, object)}))
