//===- QuantizedProducts.cpp - Operators on dequantized operands ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A QDQ graph states floating-point operators between DequantizeLinear and
// QuantizeLinear. Where the scales allow it, they work on the integers instead.
// The pass is one more sweep of the legalizer, with expansions of its own.
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Dialect/ONNX/Ops/Quantization.h"
#include "onnxcc/Frontend/Legalize/Quantization.h"
#include "onnxcc/Frontend/Legalize/Rewrite.h"
#include "onnxcc/Transforms/Passes.h"

namespace onnxcc {
#define GEN_PASS_DEF_FORMQUANTIZEDPRODUCTS
#include "onnxcc/Transforms/Passes.h.inc"
} // namespace onnxcc

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::legalize;

namespace {
/// Integers that stand for `(values - zero) * scale`.
struct Quantized {
  /// There may be no `zero`. Both broadcast to the values.
  Value values, scale, zero;
  /// If not 0, the two are instead for blocks of this size along `axis`.
  int64_t blockSize = 0, axis = 0;
};

/// A tensor's origin, with parameters that are scalars or vectors.
struct Bytes {
  Expr values, scale, zero;
};

/// The expansions of one sweep, and the integers that its tensors came from.
class Rewriter {
public:
  Exprs rewriteConv(Node &node);
  Exprs rewriteDequantizeLinear(Node &node);
  Exprs rewriteGemm(Node &node);
  Exprs rewriteMatMul(Node &node);
  Exprs rewriteMaxPool(Node &node);
  Exprs rewriteQuantizeLinear(Node &node);

private:
  void setOrigin(Expr tensor, const Quantized &origin);
  std::optional<Quantized> getOrigin(Value tensor) const;
  Expr dequantizeWithOrigin(Expr x, Expr scale, Expr zero);
  bool isRequantized(Value x, unsigned steps = 3) const;
  std::optional<Bytes> findBytes(Expr x,
                                 std::optional<int64_t> axis = {}) const;
  Expr findBlocks(Expr weights) const;
  Expr multiplyQuantized(Node &node, Expr a, Expr b);
  Expr turn(Expr x);

  DenseMap<Value, Quantized> origins;
};
} // namespace

//===----------------------------------------------------------------------===//
// Origins
//===----------------------------------------------------------------------===//

void Rewriter::setOrigin(Expr tensor, const Quantized &origin) {
  if (!tensor.getNode().hasFailed())
    origins[tensor.getValue()] = origin;
}

std::optional<Quantized> Rewriter::getOrigin(Value tensor) const {
  auto found = origins.find(tensor);
  return found == origins.end() ? std::nullopt : std::optional(found->second);
}

Expr Rewriter::dequantizeWithOrigin(Expr x, Expr scale, Expr zero) {
  Expr y = dequantize(x, scale, zero);
  setOrigin(y, {x.getValue(), scale.getValue(), zero.getValue()});
  return y;
}

Exprs Rewriter::rewriteDequantizeLinear(Node &node) {
  Expr x = node.input(0), scale = node.input(1), zero = node.input(2);
  LinearParameters spread = readDequantizeLinear(node);
  Expr y = dequantizeWithOrigin(x, spread.scale, spread.zero).cast(spread.type);
  if (int64_t block = isSingle(scale) ? 0 : node.getInt("block_size"))
    setOrigin(y, {x.getValue(), scale.getValue(), zero.getValue(), block,
                  node.getAxis("axis", x.rank())});
  return {y};
}

/// Whether `x` is computed in a few steps from dequantized values. It is then
/// rounded already, and a product serves as well as a division.
bool Rewriter::isRequantized(Value x, unsigned steps) const {
  Operation *op = x.getDefiningOp();
  return origins.contains(x) ||
         (steps > 0 && op &&
          llvm::any_of(op->getOperands().take_front(2), [&](Value operand) {
            return isRequantized(operand, steps - 1);
          }));
}

/// Whether both are absent, or are the same number.
static bool areSame(Expr a, Expr b) {
  if (!a || !b)
    return !a && !b;
  std::optional<Dims> x = a.getFacts().contents, y = b.getFacts().contents;
  return x && y && x->size() == 1 && y->size() == 1 &&
         x->front().isSame(y->front());
}

Exprs Rewriter::rewriteQuantizeLinear(Node &node) {
  Expr x = node.input(0);
  if (!node.getElementType("precision", node.getTypes().getF32Type()).isF32() ||
      !isRequantized(x.getValue()))
    return expandQuantizeLinear(node);

  auto [scale, offset, type] = readQuantizeLinear(node);
  std::optional<Quantized> origin = getOrigin(x.getValue());
  if (!origin || origin->blockSize != 0)
    return {narrow(node, x.toFloat() * (1 / scale), offset, type)};
  Expr values = node.get(origin->values), own = node.get(origin->scale),
       ownZero = node.get(origin->zero);
  if (values.getElementType() == type && areSame(own, scale) &&
      areSame(ownZero, node.input(2)))
    return {values};
  values = ownZero ? values.toFloat() - ownZero.toFloat() : values.toFloat();
  return {narrow(node, values * (own / scale), offset, type)};
}

//===----------------------------------------------------------------------===//
// Operators on the integers
//===----------------------------------------------------------------------===//

/// The 8-bit origin of `x`, if its parameters vary along `axis` at most.
std::optional<Bytes> Rewriter::findBytes(Expr x,
                                         std::optional<int64_t> axis) const {
  Node &node = x.getNode();
  std::optional<Quantized> origin = getOrigin(x.getValue());
  if (!origin || origin->blockSize != 0 || !isBytes(node.get(origin->values)))
    return std::nullopt;
  Bytes bytes{node.get(origin->values), node.get(origin->scale),
              node.get(origin->zero)};
  for (Expr *parameter : {&bytes.scale, &bytes.zero}) {
    if (!*parameter)
      continue;
    for (int64_t back = -parameter->rank(); back < 0; ++back)
      if (!parameter->dim(back).is(1) && x.rank() + back != axis)
        return std::nullopt;
    *parameter =
        isSingle(*parameter) ? parameter->reshape({}) : parameter->flatten();
  }
  if (bytes.zero &&
      bytes.zero.getElementType() != bytes.values.getElementType())
    return std::nullopt;
  return bytes;
}

/// Whether so many products of two bytes always fit in `int32`.
static bool fitsWord(ArrayRef<Dim> depth) {
  Dim terms = product(depth);
  return terms.isConstant() && terms.getConstant() <= INT32_MAX / (255 * 255);
}

Exprs Rewriter::rewriteConv(Node &node) {
  Expr w = node.input(1), bias = node.input(2);
  std::optional<Bytes> x = findBytes(node.input(0)), filters = findBytes(w, 0);
  if (!x || !filters || w.rank() < 3 || (bias && bias.rank() != 1) ||
      !fitsWord(ArrayRef(w.getFacts().shape).drop_front()))
    return node.keep();
  Expr sums = node.emit("ConvInteger",
                        {x->values, filters->values, x->zero, filters->zero},
                        node.pick({"auto_pad", "dilations", "group",
                                   "kernel_shape", "pads", "strides"}));
  int64_t channels = 1 - w.rank();
  Expr y = dequantizeWithOrigin(sums,
                                align(x->scale * filters->scale, channels), {});
  return {bias ? y + bias.withExtent(0, w.size(0)).along(channels, 0) : y};
}

static bool isWeight(Value tensor) {
  Operation *op = tensor.getDefiningOp();
  if (op && op->getName().stripDialect() == "Transpose")
    return isWeight(op->getOperand(0));
  return isa_and_nonnull<onnx::ConstantOp>(op);
}

/// The weights `[K, N]` as the packed rows of `onnx.DequantizeBlocks`, if they
/// are constant integers with a scale for each column or for each block of one.
Expr Rewriter::findBlocks(Expr weights) const {
  Node &node = weights.getNode();
  std::optional<Quantized> origin = getOrigin(weights.getValue());
  if (!origin || weights.rank() != 2 || !isWeight(origin->values))
    return {};
  Expr values = node.get(origin->values), scale = node.get(origin->scale),
       zero = node.get(origin->zero);
  auto type = dyn_cast<IntegerType>(values.getElementType());
  int64_t bits = type ? type.getWidth() : 0, size = origin->blockSize;
  constexpr int64_t leastSize = 16, columnSize = 128;
  if (size == 0) {
    std::optional<Bytes> bytes = findBytes(weights, 1);
    if (!bytes)
      return {};
    size = columnSize;
    scale = bytes->scale;
    zero = bytes->zero;
  } else if (origin->axis != 0 || size % leastSize != 0 || size > 1 << 16 ||
             (bits != 2 && bits != 4 && bits != 8)) {
    return {};
  }

  int64_t depth = values.dim(0).getConstant(),
          columns = values.dim(1).getConstant();
  int64_t blocks = llvm::divideCeilSigned(depth, size), perByte = 8 / bits;
  int64_t offset = type.isUnsigned() ? 0 : 1 << (bits - 1);
  Type byte = node.getTypes().getIntegerType(8, false);
  Expr fields = (values.cast(byte) + offset)
                    .transpose({1, 0})
                    .pad(1, 0, blocks * size - depth, {})
                    .reshape({columns, blocks, size / perByte, perByte});
  Expr packed = fields.gather(3, 0);
  for (int64_t i = 1; i < perByte; ++i)
    packed = packed + fields.gather(3, i) * (1 << i * bits);
  auto byRow = [&](Expr parameter) {
    return parameter.expand({blocks, columns}).transpose({1, 0});
  };
  Expr zeros = zero ? zero.toFloat() + offset
                    : node.scalar(offset, node.getTypes().getF32Type());
  return node
      .emit("DequantizeBlocks", {packed, byRow(scale.toFloat()), byRow(zeros)},
            {{"bits", bits}, {"columns", depth}, {"integer_products", 0}})
      .transpose({1, 0});
}

/// `a` times the matrix `b`, unless neither gains from its origin.
Expr Rewriter::multiplyQuantized(Node &node, Expr a, Expr b) {
  if (a.rank() == 0 || b.rank() < 2)
    return {};
  std::optional<Bytes> x = findBytes(a), y = findBytes(b, b.rank() - 1);
  if (x && y && fitsWord(b.dim(-2)))
    return dequantizeWithOrigin(
        node.emit("MatMulInteger", {x->values, y->values, x->zero, y->zero}),
        x->scale * y->scale, {});
  Expr weights = findBlocks(b);
  return weights ? matmul(a.toFloat(), weights).castLike(a) : Expr();
}

Exprs Rewriter::rewriteMatMul(Node &node) {
  Expr y = multiplyQuantized(node, node.input(0), node.input(1));
  return y ? Exprs{y} : node.keep();
}

/// Transposes a matrix, and its origin.
Expr Rewriter::turn(Expr x) {
  Node &node = x.getNode();
  auto flip = [&](Value value) {
    Expr part = node.get(value);
    if (part && part.rank() == 1)
      return part.unsqueeze({1}).getValue();
    return (part && part.rank() == 2 ? part.transpose({1, 0}) : part)
        .getValue();
  };
  Expr turned = x.transpose({1, 0});
  if (std::optional<Quantized> origin = getOrigin(x.getValue()))
    setOrigin(turned,
              {flip(origin->values), flip(origin->scale), flip(origin->zero),
               origin->blockSize, 1 - origin->axis});
  return turned;
}

Exprs Rewriter::rewriteGemm(Node &node) {
  Expr a = node.input(0), b = node.input(1), c = node.input(2);
  if (a.rank() != 2 || b.rank() != 2 || (c && c.rank() > 2) ||
      !getOrigin(b.getValue()))
    return node.keep();
  Expr y = multiplyQuantized(node, node.getInt("transA") ? turn(a) : a,
                             node.getInt("transB") ? turn(b) : b);
  if (!y)
    return node.keep();
  if (node.getFloat("alpha") != 1)
    y = y * node.getFloat("alpha");
  double beta = node.getFloat("beta");
  return {c && beta != 0 ? (y + c * beta).reshape({y.sizes()}) : y};
}

/// A positive scale keeps the order of the integers.
Exprs Rewriter::rewriteMaxPool(Node &node) {
  std::optional<Bytes> x =
      node.hasOutput(1) ? std::nullopt : findBytes(node.input(0));
  std::optional<Dims> scale = x ? x->scale.getFacts().contents : std::nullopt;
  if (!scale || !scale->front().isConstant() ||
      !(decodeFloat(scale->front()) > 0))
    return node.keep();
  node.setInput(0, x->values);
  return {dequantizeWithOrigin(node.keep().front(), x->scale, x->zero)};
}

namespace {
struct FormQuantizedProductsPass
    : onnxcc::impl::FormQuantizedProductsBase<FormQuantizedProductsPass> {
  void runOnOperation() override {
    WalkResult search = getOperation().walk([](Operation *op) {
      return isa<onnx::DequantizeLinearOp, onnx::QuantizeLinearOp>(op)
                 ? WalkResult::interrupt()
                 : WalkResult::advance();
    });
    if (!search.wasInterrupted())
      return markAllAnalysesPreserved();

    Rewriter rewriter;
    auto bind = [&](Exprs (Rewriter::*rewrite)(Node &)) -> Expansion {
      return [&, rewrite](Node &node) { return (rewriter.*rewrite)(node); };
    };
    if (failed(rewriteModule(
            getOperation(),
            {{"Conv", bind(&Rewriter::rewriteConv)},
             {"DequantizeLinear", bind(&Rewriter::rewriteDequantizeLinear)},
             {"Gemm", bind(&Rewriter::rewriteGemm)},
             {"MatMul", bind(&Rewriter::rewriteMatMul)},
             {"MaxPool", bind(&Rewriter::rewriteMaxPool)},
             {"QuantizeLinear", bind(&Rewriter::rewriteQuantizeLinear)}})))
      signalPassFailure();
  }
};
} // namespace
