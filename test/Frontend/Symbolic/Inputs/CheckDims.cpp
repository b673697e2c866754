//===- CheckDims.cpp - Random formulas against brute force ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each formula is built twice: as a `Dim`, and as its value at every point of a
// grid of small unknowns. Whatever the `Dim` says must hold at each point that
// meets the assumptions.
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Frontend/Symbolic/Dim.h"

#include "mlir/IR/Block.h"
#include "mlir/IR/Builders.h"
#include "llvm/Support/FormatVariadic.h"

#include <random>

using namespace onnxcc;

/// Two sizes from 0 to 5, and an element of a tensor from -3 to 2.
constexpr int64_t side = 6, numPoints = side * side * side;

static int64_t getUnknown(unsigned unknown, int64_t point) {
  return unknown == 0   ? point % side
         : unknown == 1 ? point / side % side
                        : point / side / side - side / 2;
}

static int64_t evaluate(Dim dim, int64_t point);

static int64_t evaluate(const Atom &atom, int64_t point) {
  llvm::SmallVector<int64_t> x;
  for (Dim operand : atom.operands)
    x.push_back(evaluate(operand, point));
  switch (atom.kind) {
  case Atom::Size:
  case Atom::Element:
  case Atom::Opaque:
    return getUnknown(atom.id, point);
  case Atom::FloorDiv:
    return llvm::divideFloorSigned(x[0], std::max<int64_t>(x[1], 1));
  case Atom::Product:
    return x[0] * x[1];
  case Atom::Min:
    return std::min(x[0], x[1]);
  case Atom::Max:
    return std::max(x[0], x[1]);
  case Atom::Select:
    return x[0] ? x[1] : x[2];
  case Atom::Broadcast:
    llvm::erase(x, 1);
    return x.empty() ? 1 : x[0];
  case Atom::Equal:
    return x[0] == x[1];
  case Atom::Less:
    return x[0] < x[1];
  }
  llvm_unreachable("all kinds are listed");
}

static int64_t evaluate(Dim dim, int64_t point) {
  int64_t total = dim.getOffset();
  if (dim.isConstant())
    return total;
  for (const Term &term : dim.getSum()->terms) {
    int64_t part = term.coefficient;
    for (const Atom *atom : term.factors)
      part *= evaluate(*atom, point);
    total += part;
  }
  return total;
}

namespace {
struct Formula {
  Dim dim;
  std::string text;
  std::array<int64_t, numPoints> values;
};

struct Operator {
  const char *format;
  Dim (*build)(Dim, Dim);
  int64_t (*compute)(int64_t, int64_t);
  /// What a caller must have required of the operands.
  const Operator *precondition = nullptr;
};

struct Totals {
  int64_t formulas = 0, proofs = 0, assumptions = 0, rewrites = 0, errors = 0;
};

/// Formulas over one set of unknowns, under a growing set of assumptions.
class Trial {
public:
  Trial(unsigned seed, mlir::Value tensor, Totals &totals);
  void run(int steps, bool mayNest);

private:
  Formula pick();
  void add(const Formula &formula);
  bool assume(const Formula &truth);
  void check(const Formula &formula, Dim dim);

  unsigned seed;
  std::mt19937 random;
  Totals &totals;
  DimContext context;
  std::vector<Formula> formulas;
  std::vector<int64_t> points;
};
} // namespace

#define ONNXCC_OPERATOR(format, symbolic, concrete, ...)                       \
  Operator {                                                                   \
    format, [](Dim a, Dim b) -> Dim { return symbolic; },                      \
        [](int64_t a, int64_t b) -> int64_t { return concrete; }, __VA_ARGS__  \
  }

static const Operator isPositive =
    ONNXCC_OPERATOR("({1} > 0)", (b > 0).value, b > 0, nullptr);
static const Operator broadcasts =
    ONNXCC_OPERATOR("broadcasts({0}, {1})",
                    (a >= 0 && b >= 0 && (a == b || a == 1 || b == 1)).value,
                    a >= 0 && b >= 0 && (a == b || a == 1 || b == 1), nullptr);

static const Operator comparisons[] = {
    ONNXCC_OPERATOR("({0} == {1})", (a == b).value, a == b, nullptr),
    ONNXCC_OPERATOR("({0} != {1})", (a != b).value, a != b, nullptr),
    ONNXCC_OPERATOR("({0} < {1})", (a < b).value, a < b, nullptr),
    ONNXCC_OPERATOR("({0} <= {1})", (a <= b).value, a <= b, nullptr),
    ONNXCC_OPERATOR("({0} > 1 && {1} > 1)", (a > 1 && b > 1).value,
                    a > 1 && b > 1, nullptr),
    ONNXCC_OPERATOR("({0} < 2 || {1} < 2)", (a < 2 || b < 2).value,
                    a < 2 || b < 2, nullptr)};

static const Operator arithmetic[] = {
    ONNXCC_OPERATOR("({0} + {1})", a + b, a + b, nullptr),
    ONNXCC_OPERATOR("({0} - {1})", a - b, a - b, nullptr),
    ONNXCC_OPERATOR("({0} * {1})", (a) * (b), (a) * (b), nullptr),
    ONNXCC_OPERATOR("min({0}, {1})", min(a, b), std::min(a, b), nullptr),
    ONNXCC_OPERATOR("max({0}, {1})", max(a, b), std::max(a, b), nullptr),
    ONNXCC_OPERATOR("wrap({0}, {1})", select(a < 0, a + b, a),
                    a < 0 ? a + b : a, nullptr),
    ONNXCC_OPERATOR("floorDiv({0}, {1})", floorDiv(a, b),
                    llvm::divideFloorSigned(a, b), &isPositive),
    ONNXCC_OPERATOR("ceilDiv({0}, {1})", ceilDiv(a, b),
                    llvm::divideCeilSigned(a, b), &isPositive),
    ONNXCC_OPERATOR("broadcast({0}, {1})", broadcast(a, b), a == 1 ? b : a,
                    &broadcasts)};

Trial::Trial(unsigned seed, mlir::Value tensor, Totals &totals)
    : seed(seed), random(seed), totals(totals) {
  formulas = {{context.createSize(tensor, 0, "m"), "m", {}},
              {context.createSize(tensor, 1, "n"), "n", {}},
              {context.getElement(tensor, 0), "e", {}}};
  for (int64_t point = 0; point < numPoints; ++point) {
    points.push_back(point);
    for (auto [unknown, formula] : llvm::enumerate(formulas))
      formula.values[point] = getUnknown(unknown, point);
  }
}

Formula Trial::pick() {
  if (random() % 4 != 0)
    return formulas[random() % formulas.size()];
  int64_t number = static_cast<int64_t>(random() % 9) - 2;
  Formula constant = {number, std::to_string(number), {}};
  constant.values.fill(number);
  return constant;
}

void Trial::check(const Formula &formula, Dim dim) {
  if (!dim.isValid())
    return;
  Bounds bounds = dim.getBounds();
  for (int64_t point : points) {
    int64_t wanted = formula.values[point], found = evaluate(dim, point);
    if (found == wanted && bounds.low <= wanted && wanted <= bounds.high)
      continue;
    llvm::outs() << llvm::formatv(
        "seed {0}: {1} is {2} at m={3} n={4} e={5}, but {6} is {7}, from {8} "
        "to {9}\n",
        seed, formula.text, wanted, getUnknown(0, point), getUnknown(1, point),
        getUnknown(2, point), dim.str(), found, bounds.low, bounds.high);
    ++totals.errors;
    return;
  }
}

void Trial::add(const Formula &formula) {
  ++totals.formulas;
  check(formula, formula.dim);
  // Small values keep brute force from overflowing.
  if (formula.dim.isValid() && llvm::all_of(points, [&](int64_t point) {
        return std::abs(formula.values[point]) < 1000;
      }))
    formulas.push_back(formula);
}

/// False, with nothing assumed, if hardly any point would be left.
bool Trial::assume(const Formula &truth) {
  check(truth, truth.dim);
  std::vector<int64_t> left = points;
  llvm::erase_if(left, [&](int64_t point) { return !truth.values[point]; });
  if (!truth.dim.isValid() || left.size() < side)
    return false;
  totals.assumptions += left.size() < points.size();
  points = left;
  context.assume({truth.dim});
  return true;
}

void Trial::run(int steps, bool mayNest) {
  for (int step = 0; step < steps; ++step) {
    Formula a = pick(), b = pick();
    auto apply = [&](const Operator &op) {
      Formula result = {op.build(a.dim, b.dim),
                        llvm::formatv(false, op.format, a.text, b.text),
                        {}};
      for (int64_t point : points)
        result.values[point] = op.compute(a.values[point], b.values[point]);
      return result;
    };
    unsigned choice = random() % 16;
    if (choice == 0 && mayNest) {
      // What is assumed within a scope must not outlive it.
      auto outside = std::pair(formulas, points);
      DimContext::Scope scope(context);
      run(steps / 2, /*mayNest=*/false);
      std::tie(formulas, points) = outside;
    } else if (choice < 6) {
      Formula truth = apply(comparisons[random() % std::size(comparisons)]);
      totals.proofs +=
          truth.dim.isConstant() && !(a.dim.isConstant() && b.dim.isConstant());
      if (choice > 1 || !assume(truth))
        add(truth);
    } else {
      const Operator &op = arithmetic[random() % std::size(arithmetic)];
      if (!op.precondition || assume(apply(*op.precondition)))
        add(apply(op));
    }
  }
  for (const Formula &formula : formulas) {
    Dim simplest = context.simplify(formula.dim);
    totals.rewrites += !simplest.isSame(formula.dim);
    check(formula, formula.dim);
    check(formula, simplest);
  }
}

int main() {
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  mlir::Builder builder(&context);
  mlir::Block block;
  mlir::Value tensor = block.addArgument(
      mlir::RankedTensorType::get(
          {mlir::ShapedType::kDynamic, mlir::ShapedType::kDynamic},
          builder.getI64Type()),
      builder.getUnknownLoc());
  Totals totals;
  for (unsigned seed = 0; seed < 2000 && totals.errors < 10; ++seed)
    Trial(seed, tensor, totals).run(24, /*mayNest=*/true);
  llvm::outs() << llvm::formatv(
      "{0} formulas, {1} proofs, {2} assumptions, {3} rewrites\n",
      totals.formulas, totals.proofs, totals.assumptions, totals.rewrites);
  return totals.errors != 0;
}
