//===- LinearAlgebra.cpp - XLA's factorizations, and LAPACK's -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// All are computed in double precision.
//
//===----------------------------------------------------------------------===//

#include "../Matrices.h"
#include "XLA.h"

using namespace mlir;

namespace onnxcc::legalize {

namespace {
struct Triangle {
  bool isLower, hasUnitDiagonal, isTransposed, isConjugated;
};
} // namespace

/// Input `index`, in doubles. It has the first one's type and batch.
static Complex getNumbers(Node &node, size_t index, int64_t ownRank = 2) {
  Expr first = node.input(0), x = node.input(index);
  if (!checkMatrices(first, "the matrix", /*areSquare=*/false))
    return {x};
  int64_t batchRank = first.rank() - 2;
  std::string name = "input " + std::to_string(index);
  if (x.getElementType() != first.getElementType())
    node.error() << name << " has type " << describeType(x.getElementType())
                 << ", expected " << describeType(first.getElementType());
  if (node.checkRank(x, name, batchRank + ownRank, batchRank + ownRank))
    for (int64_t axis = 0; axis < batchRank; ++axis)
      x = x.withExtent(axis, first.size(axis));
  return Complex::split(x).toDouble();
}

static Expr give(Node &node, Complex x) {
  Type type = node.input(0).getElementType();
  return x.imaginary ? x.join(type) : convertElements(x.real, type);
}

static Expr toInt32(Expr x) {
  return x.cast(x.getNode().getTypes().getI32Type());
}

/// LAPACK takes an option as a letter. Gives its place in `letters`.
static size_t getOption(Node &node, StringRef name, StringRef letters) {
  int64_t code = node.getInt(name);
  size_t place = letters.find(static_cast<char>(code));
  if (place == StringRef::npos || code > INT8_MAX)
    node.error() << name << " is " << code
                 << ", expected the code of one of the letters " << letters;
  return place;
}

//===----------------------------------------------------------------------===//
// Factorizations
//===----------------------------------------------------------------------===//

static CholeskyFactor factorTriangle(Node &node, bool isLower) {
  checkMatrices(node.input(0), "the matrix", /*areSquare=*/true);
  Complex a = getNumbers(node, 0);
  if (isLower)
    return factorCholesky(a);
  CholeskyFactor lower =
      factorCholesky(transposeMatrices(a, /*conjugates=*/true));
  return {transposeMatrices(lower.factor, /*conjugates=*/true), lower.failure};
}

/// As in XLA, a matrix that is not positive definite gives NaNs.
static Exprs expandCholesky(Node &node) {
  bool isLower = node.getInt("lower");
  auto [factor, failure] = factorTriangle(node, isLower);
  Expr mask = getLowerMask(factor.real),
       fails = (failure > 0).unsqueeze({-2, -1});
  return {give(node, factor.map([&](Expr x) {
    return where(isLower ? mask : mask.moveAxis(0, 1),
                 where(fails, std::nan(""), x), 0);
  }))};
}

static Exprs expandPotrf(Node &node) {
  auto [factor, failure] = factorTriangle(node, getOption(node, "uplo", "UL"));
  return {give(node, factor), toInt32(failure)};
}

static Exprs expandGetrf(Node &node) {
  LUFactors lu = factorLU(getNumbers(node, 0));
  return {give(node, lu.factors), toInt32(lu.pivots + 1), toInt32(lu.failure)};
}

static Exprs expandLuDecomposition(Node &node) {
  LUFactors lu = factorLU(getNumbers(node, 0));
  return {give(node, lu.factors), toInt32(lu.pivots), toInt32(lu.permutation)};
}

static Exprs expandGeqrf(Node &node) {
  QRFactors qr = factorQR(getNumbers(node, 0));
  return {give(node, qr.factors), give(node, qr.scales)};
}

/// The columns that the second input marks come first.
static Exprs expandGeqp3(Node &node) {
  Complex a = getNumbers(node, 0);
  Expr isFixed = (~equal(node.input(1), 0))
                     .toInt64()
                     .reshape({a.real.sizes(0, -2), a.real.size(-1)});
  QRFactors qr =
      factorQR(a, node.emit(2, "TopK", {isFixed, isFixed.sizes(-1)})[1],
               isFixed.reduce("ReduceSum", {-1}, /*keepDims=*/false));
  return {give(node, qr.factors), toInt32(qr.permutation + 1),
          give(node, qr.scales)};
}

static Exprs expandOrgqr(Node &node) {
  Complex a = getNumbers(node, 0);
  Expr ones = equal(node.iota(a.real.size(-2)).unsqueeze({1}),
                    node.iota(a.real.size(-1)));
  Complex identity = {ones.toDouble().expand({a.real.sizes()})};
  if (a.imaginary)
    identity.imaginary = identity.getImaginary();
  return {give(node, reflect(a, getNumbers(node, 1, /*ownRank=*/1), identity,
                             /*isAdjoint=*/false))};
}

static Exprs expandOrmqr(Node &node) {
  Complex a = getNumbers(node, 0), scales = getNumbers(node, 1, /*ownRank=*/1),
          b = getNumbers(node, 2);
  bool isAdjoint = node.getInt("transpose");
  if (node.getInt("left"))
    return {give(node, reflect(a, scales, b, isAdjoint))};
  return {give(node,
               transposeMatrices(
                   reflect(a, scales, transposeMatrices(b, /*conjugates=*/true),
                           !isAdjoint),
                   /*conjugates=*/true))};
}

//===----------------------------------------------------------------------===//
// Triangular systems
//===----------------------------------------------------------------------===//

static Complex solve(Node &node, bool isLeft, Triangle triangle) {
  checkMatrices(node.input(0), "the matrix", /*areSquare=*/true);
  Complex a = getNumbers(node, 0), b = getNumbers(node, 1);
  // The transpose of `x a = b` has the matrix on the left.
  bool turns = triangle.isTransposed == isLeft;
  auto turnIf = [](bool condition, Complex x) {
    return condition ? transposeMatrices(x, /*conjugates=*/false) : x;
  };
  return turnIf(
      !isLeft,
      solveTriangular(turnIf(turns, triangle.isConjugated ? a.conjugate() : a),
                      turnIf(!isLeft, b), triangle.isLower != turns,
                      triangle.hasUnitDiagonal));
}

static Exprs expandTriangularSolve(Node &node) {
  enum Transpose : uint8_t { No = 1, Yes, Adjoint };
  int64_t transpose = node.getInt("transpose_a");
  node.checkRange("transpose_a", transpose, No, Adjoint);
  return {give(
      node, solve(node, node.getInt("left_side"),
                  {node.getInt("lower") != 0, node.getInt("unit_diagonal") != 0,
                   transpose != No, transpose == Adjoint}))};
}

/// Some versions of JAX pass a factor as a third input.
static Exprs expandTrsm(Node &node) {
  if (!node.checkRange("the number of inputs",
                       static_cast<int64_t>(node.inputs.size()), 2, 3))
    return {};
  size_t transpose = getOption(node, "trans_x", "NTC");
  Complex x = solve(node, getOption(node, "side", "RL"),
                    {getOption(node, "uplo", "UL") == 1,
                     getOption(node, "diag", "NU") == 1, transpose > 0,
                     transpose == 2});
  return {
      give(node, node.input(2)
                     ? x * Complex::split(node.input(2).reshape({1})).toDouble()
                     : x)};
}

void populateXLALinearAlgebra(Operators &operators) {
  addXlaOp(operators, {"cholesky"}, 1, expandCholesky);
  addXlaOp(operators, {"triangular_solve"}, 2, expandTriangularSolve);
  addCustomCall(operators, {"LuDecomposition"}, 1, expandLuDecomposition);
  addCustomCall(operators, {"ProductOfElementaryHouseholderReflectors"}, 2,
                expandOrgqr);
  addCustomCall(operators, {"Qr"}, 1, expandGeqrf);
  for (char letter : StringRef("sdcz")) {
    auto add = [&](StringRef routine, int numInputs,
                   const Expansion &expansion) {
      addCustomCall(operators,
                    {("lapack_" + Twine(letter) + routine + "_ffi").str()},
                    numInputs, expansion);
    };
    bool isReal = letter == 's' || letter == 'd';
    add("geqp3", 2, expandGeqp3);
    add("geqrf", 1, expandGeqrf);
    add("getrf", 1, expandGetrf);
    add(isReal ? "orgqr" : "ungqr", 2, expandOrgqr);
    add(isReal ? "ormqr" : "unmqr", 3, expandOrmqr);
    add("potrf", 1, expandPotrf);
    add("trsm", anyCount, expandTrsm);
  }
}

} // namespace onnxcc::legalize
