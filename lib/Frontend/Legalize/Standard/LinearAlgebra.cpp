//===- LinearAlgebra.cpp - Einsum and old forms of Gemm -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Operators.h"

#include "onnxcc/Support/Text.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace onnxcc::legalize {

namespace {
/// A tensor with a label for each axis. A letter is its own label, and the axes
/// of an ellipsis count back from -1.
struct Labeled {
  Expr value;
  Ints labels;

  bool has(int64_t label) const { return llvm::is_contained(labels, label); }
  int64_t find(int64_t label) const {
    return llvm::find(labels, label) - labels.begin();
  }
  /// The value with its axes in the order of `order`.
  Expr arrange(IntsRef order) const {
    return value.transpose(
        llvm::map_to_vector(order, [&](int64_t x) { return find(x); }));
  }
};
} // namespace

/// An ellipsis stands for `numHidden` axes.
static std::optional<Ints> parseTerm(StringRef term, int64_t numHidden) {
  size_t position = term.find("...");
  auto [before, after] = term.split("...");
  if (!llvm::all_of(before, llvm::isAlpha) ||
      !llvm::all_of(after, llvm::isAlpha))
    return std::nullopt;
  Ints labels(before.begin(), before.end());
  if (position != StringRef::npos)
    llvm::append_range(labels, getRange(-numHidden, 0));
  llvm::append_range(labels, after);
  return labels;
}

/// Takes the diagonal of any two axes that share a label.
static void takeDiagonals(Labeled &x) {
  for (int64_t label : Ints(x.labels)) {
    while (llvm::count(x.labels, label) > 1) {
      for (int turn = 0; turn < 2; ++turn) {
        x.value = x.value.moveAxis(x.find(label), -1);
        x.labels.erase(llvm::find(x.labels, label));
        if (turn == 0)
          x.labels.push_back(0);
      }
      x.labels.back() = label;
      auto last = static_cast<int64_t>(x.labels.size()) - 1;
      Expr size = x.value.size(last);
      x.value = x.value.withExtent(last + 1, size)
                    .merge(last, last + 2)
                    .slice(last, 0, INT64_MAX, size + 1)
                    .withExtent(last, size);
    }
  }
}

/// Sums over the axes whose labels are not needed.
static void sumAway(Labeled &x, function_ref<bool(int64_t)> isNeeded) {
  Ints axes, kept;
  for (int64_t label : x.labels) {
    if (isNeeded(label))
      kept.push_back(label);
    else
      axes.push_back(x.find(label));
  }
  if (!axes.empty())
    x = {x.value.reduce("ReduceSum", axes, /*keepDims=*/false), kept};
}

static Ints join(IntsRef a, IntsRef b, IntsRef c) {
  return llvm::to_vector(llvm::concat<const int64_t>(a, b, c));
}

static Labeled contract(Labeled a, Labeled b,
                        function_ref<bool(int64_t)> isNeeded) {
  // An axis of extent 1 broadcasts, so it is as good as absent from a sum.
  auto sumAlone = [&](Labeled &x, const Labeled &other) {
    sumAway(x, [&](int64_t label) {
      return isNeeded(label) ||
             (other.has(label) && !x.value.dim(x.find(label)).is(1) &&
              !other.value.dim(other.find(label)).is(1));
    });
  };
  sumAlone(a, b);
  sumAlone(b, a);
  Ints batch, rows, inner, columns;
  for (int64_t label : a.labels)
    (!b.has(label) ? rows : isNeeded(label) ? batch : inner).push_back(label);
  llvm::copy_if(b.labels, std::back_inserter(columns),
                [&](int64_t label) { return !a.has(label); });

  auto count = [](IntsRef list) { return static_cast<int64_t>(list.size()); };
  int64_t first = count(batch);
  Expr left = a.arrange(join(batch, rows, inner));
  Expr right = b.arrange(join(batch, inner, columns));
  for (int64_t i = 0; i < count(inner); ++i)
    right = right.withExtent(first + i, left.size(first + count(rows) + i));
  Expr product = matmul(left.merge(first, first + count(rows))
                            .merge(first + 1, first + 1 + count(inner)),
                        right.merge(first, first + count(inner))
                            .merge(first + 1, first + 1 + count(columns)));
  return {product.reshape({product.sizes(0, first),
                           left.sizes(first, first + count(rows)),
                           right.sizes(first + count(inner))}),
          join(batch, rows, columns)};
}

static Exprs expandEinsum(Node &node) {
  std::string equation = node.getString("equation").str();
  auto refuse = [&](const Twine &reason) {
    return node.refuse("equation is " + quote(node.getString("equation")) +
                       ", expected " + reason);
  };
  llvm::erase(equation, ' ');
  auto [left, right] = StringRef(equation).split("->");
  SmallVector<StringRef> terms;
  left.split(terms, ',');
  if (terms.size() != node.inputs.size())
    return refuse("a term for each of " + Twine(node.inputs.size()) +
                  " inputs");

  SmallVector<Labeled> operands;
  std::map<int64_t, int64_t> uses;
  int64_t numHidden = 0;
  for (auto [term, input] : llvm::zip(terms, node.inputs)) {
    std::optional<Ints> labels =
        parseTerm(term, input.rank() + 3 - static_cast<int64_t>(term.size()));
    if (!labels || static_cast<int64_t>(labels->size()) != input.rank())
      return refuse("letters for the " + Twine(input.rank()) +
                    " axes of input " + Twine(operands.size()));
    for (int64_t label : *labels) {
      ++uses[label];
      numHidden = std::max(numHidden, -label);
    }
    operands.push_back({input.widen(), *labels});
    takeDiagonals(operands.back());
  }
  std::optional<Ints> output = parseTerm(right, numHidden);
  if (output && !StringRef(equation).contains("->"))
    for (auto [label, count] : uses)
      if (label < 0 || count == 1)
        output->push_back(label);
  if (!output || llvm::any_of(*output, [&](int64_t label) {
        return !uses.count(label) || llvm::count(*output, label) > 1;
      }))
    return refuse("an output of distinct letters that the inputs have");

  Labeled result = operands.front();
  for (size_t next = 1; next < operands.size(); ++next)
    result = contract(result, operands[next], [&](int64_t label) {
      return llvm::is_contained(*output, label) ||
             llvm::any_of(ArrayRef(operands).drop_front(next + 1),
                          [&](const Labeled &x) { return x.has(label); });
    });
  sumAway(result,
          [&](int64_t label) { return llvm::is_contained(*output, label); });
  return {result.arrange(*output).castLike(node.input(0))};
}

/// From opset 29 on, A may have any number of axes in front of its last.
static Exprs expandGemm(Node &node) {
  Expr a = node.input(0), c = node.input(2);
  // Before that, ONNX Runtime takes a vector as one row.
  if (a.rank() == 1 && node.version < 29)
    node.setInput(0, a.unsqueeze({0}));
  if (a.rank() == 2 || node.version < 29 || !node.checkRank(a, "A", 1) ||
      !node.checkRank(node.input(1), "B", 2, 2))
    return node.keep();
  if (node.getInt("transA") && a.rank() > 1)
    a = a.moveAxis(-1, -2);
  int64_t last = a.rank() - 1;
  Expr shape = node.list(
      {a.sizes(0, last), node.input(1).size(node.getInt("transB") ? 0 : 1)});
  if (c && node.checkRank(c, "C", 0, a.rank()) && c.rank() > 1)
    c = c.expand({shape}).reshape({shape}).merge(0, last);
  return {node.emit("Gemm", {a.merge(0, last), node.input(1), c},
                    node.pick({"alpha", "beta", "transB"}))
              .reshape({shape})};
}

void populateStandardLinearAlgebra(Operators &operators) {
  operators.upgrade({"Gemm"}, {1, 6}, dropAttribute("broadcast"));
  operators.expand({"Einsum"}, expandEinsum);
  operators.expand({"Gemm"}, expandGemm);
}

} // namespace onnxcc::legalize
