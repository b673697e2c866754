//===- Generic.cpp - Evaluates `linalg.generic` ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The lanes of the body's program are consecutive elements of the result. A
// reduction runs the program once for each of its steps, in their order.
//
//===----------------------------------------------------------------------===//

#include "Evaluate.h"
#include "Product.h"
#include "Program.h"

#include "onnxcc/Dialect/Kernel/Structure.h"
#include "onnxcc/Support/StridedCopy.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::fold;
using linalg::GenericOp;

/// Few enough that a program's registers stay in the cache.
static constexpr int64_t maxLanes = 512;
/// A longer reduction is quicker in a kernel.
static constexpr int64_t maxReductionLength = 1 << 16;
/// A reduction that reads its inputs more than once may take this many steps.
static constexpr int64_t maxReductionSteps = 1 << 22;
/// A product of matrices of floats may take this many.
static constexpr int64_t maxProductSteps = int64_t(1) << 33;

namespace {
/// A linear function of the loop counters: an offset into an operand, or a
/// `linalg.index`.
struct Linear {
  int64_t constant = 0;
  SmallVector<int64_t> steps;

  explicit Linear(size_t loops) : steps(loops) {}
};

/// Gives the body one of its values: an element of `data` or, without any, the
/// position itself.
struct Source {
  Value value;
  Linear position;
  std::optional<ConstantData> data;
};

/// Steps through the values of a `Linear` as some of the loops run.
class Cursor {
public:
  Cursor(const Linear &linear, ArrayRef<unsigned> loops,
         ArrayRef<int64_t> extents);

  /// Whether all the values are 0.
  bool isStill() const { return inner.step == 0 && outer.empty(); }
  /// Whether the values are 0, 1, 2 and so on.
  bool isConsecutive() const { return inner.step == 1 && outer.empty(); }
  /// Writes the next `count` values. After the last it starts again.
  void take(Bits *values, int64_t count);

private:
  struct Loop {
    int64_t extent = 1, step = 0, counter = 0;
  };
  Loop inner;
  /// From the inside out.
  SmallVector<Loop> outer;
  int64_t base = 0;
};

class Evaluator {
public:
  explicit Evaluator(GenericOp op)
      : op(op), body(*op.getBody()),
        type(cast<ShapedType>(op->getResultTypes()[0])) {}
  ElementsAttr evaluate();

private:
  LogicalResult readLoops();
  LogicalResult addSource(OpOperand &operand);
  std::optional<Linear> getOffset(AffineMap map, ArrayRef<int64_t> shape) const;
  bool isUniform() const;
  ElementsAttr copy(const Source &source);
  ElementsAttr multiply();
  LogicalResult run(int64_t elements, char *bytes);

  GenericOp op;
  Block &body;
  ShapedType type;
  SmallVector<int64_t> extents;
  /// The parallel loops are in the order of the result's axes.
  SmallVector<unsigned> parallelLoops, reductionLoops;
  int64_t reductionLength = 1, largestOperand = 0;
  std::vector<Source> sources;
};
} // namespace

Cursor::Cursor(const Linear &linear, ArrayRef<unsigned> loops,
               ArrayRef<int64_t> extents) {
  // Merged loops make longer runs.
  for (unsigned loop : llvm::reverse(loops)) {
    Loop next{extents[loop], linear.steps[loop]};
    Loop &last = outer.empty() ? inner : outer.back();
    if (next.extent == 1)
      continue;
    if (last.extent == 1)
      last = next;
    else if (next.step == last.extent * last.step)
      last.extent *= next.extent;
    else
      outer.push_back(next);
  }
}

void Cursor::take(Bits *values, int64_t count) {
  while (count > 0) {
    int64_t run = std::min(count, inner.extent - inner.counter);
    int64_t first = base + inner.counter * inner.step, step = inner.step;
    for (int64_t i = 0; i < run; ++i)
      values[i] = first + i * step;
    values += run;
    count -= run;
    inner.counter += run;
    if (inner.counter < inner.extent)
      return;
    inner.counter = 0;
    for (Loop &loop : outer) {
      base += loop.step;
      if (++loop.counter < loop.extent)
        break;
      base -= loop.extent * loop.step;
      loop.counter = 0;
    }
  }
}

/// Adds `factor` times `expr` to `sum`. Fails unless that is linear.
static LogicalResult accumulate(AffineExpr expr, int64_t factor, Linear &sum) {
  int64_t product = 0;
  if (auto loop = dyn_cast<AffineDimExpr>(expr)) {
    int64_t &step = sum.steps[loop.getPosition()];
    return failure(llvm::AddOverflow(step, factor, step));
  }
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return failure(llvm::MulOverflow(constant.getValue(), factor, product) ||
                   llvm::AddOverflow(sum.constant, product, sum.constant));
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (expr.getKind() == AffineExprKind::Add)
    return success(succeeded(accumulate(binary.getLHS(), factor, sum)) &&
                   succeeded(accumulate(binary.getRHS(), factor, sum)));
  if (expr.getKind() != AffineExprKind::Mul)
    return failure();
  auto scale = dyn_cast<AffineConstantExpr>(binary.getRHS());
  if (!scale || llvm::MulOverflow(scale.getValue(), factor, product))
    return failure();
  return accumulate(binary.getLHS(), product, sum);
}

/// Like `getConstant`, but a fill counts as a splat.
static ElementsAttr getContents(Value value) {
  auto fill = value.getDefiningOp<linalg::FillOp>();
  if (!fill)
    return getConstant(value);
  auto type = cast<ShapedType>(value.getType());
  TypedAttr scalar = getScalar(fill.value());
  if (!scalar || !type.hasStaticShape() ||
      scalar.getType() != type.getElementType())
    return {};
  return DenseElementsAttr::get(type, ArrayRef<Attribute>(scalar));
}

LogicalResult Evaluator::readLoops() {
  extents.assign(op.getNumLoops(), ShapedType::kDynamic);
  for (OpOperand &operand : op->getOpOperands()) {
    ElementsAttr constant = getConstant(operand.get());
    ArrayRef<int64_t> shape =
        constant ? constant.getShapedType().getShape() : op.getShape(&operand);
    if (constant)
      largestOperand = std::max(largestOperand, constant.getNumElements());
    for (auto [expr, extent] : llvm::zip_equal(
             op.getMatchingIndexingMap(&operand).getResults(), shape))
      if (auto loop = dyn_cast<AffineDimExpr>(expr))
        if (ShapedType::isDynamic(extents[loop.getPosition()]))
          extents[loop.getPosition()] = extent;
  }
  AffineMap resultMap = op.getIndexingMapsArray().back();
  if (ShapedType::isDynamicShape(extents) ||
      !resultMap.isProjectedPermutation())
    return failure();

  for (auto [axis, extent] : llvm::enumerate(type.getShape())) {
    parallelLoops.push_back(resultMap.getDimPosition(axis));
    if (extents[parallelLoops.back()] != extent)
      return failure();
  }
  uint64_t length = 1;
  for (auto [loop, extent] : llvm::enumerate(extents)) {
    if (llvm::is_contained(parallelLoops, loop))
      continue;
    reductionLoops.push_back(loop);
    length = llvm::SaturatingMultiply<uint64_t>(length, extent);
  }
  if (length > maxReductionLength)
    return failure();
  reductionLength = static_cast<int64_t>(length);
  return success();
}

/// Where `map` reads in a tensor of `shape`, if that is always in bounds.
std::optional<Linear> Evaluator::getOffset(AffineMap map,
                                           ArrayRef<int64_t> shape) const {
  Linear offset(extents.size());
  for (auto [expr, size] : llvm::zip_equal(map.getResults(), shape)) {
    Linear index(extents.size());
    if (failed(accumulate(expr, 1, index)))
      return std::nullopt;
    int64_t lowest = index.constant, highest = index.constant;
    if (lowest < 0 || highest >= size)
      return std::nullopt;
    offset.constant = offset.constant * size + index.constant;
    for (auto [loop, extent] : llvm::enumerate(extents)) {
      int64_t step = extent > 1 ? index.steps[loop] : 0, reach = 0;
      if (llvm::MulOverflow(step, extent - 1, reach) || reach < -lowest ||
          reach >= size - highest)
        return std::nullopt;
      (reach < 0 ? lowest : highest) += reach;
      offset.steps[loop] = offset.steps[loop] * size + step;
    }
  }
  return offset;
}

LogicalResult Evaluator::addSource(OpOperand &operand) {
  ElementsAttr contents = getContents(operand.get());
  if (!contents)
    return failure();
  FailureOr<ConstantData> data = ConstantData::get(contents);
  std::optional<Linear> offset = getOffset(op.getMatchingIndexingMap(&operand),
                                           contents.getShapedType().getShape());
  if (failed(data) || !offset)
    return failure();
  if (data->isSplat())
    offset = Linear(extents.size());
  sources.push_back(
      {op.getMatchingBlockArgument(&operand), *offset, std::move(data)});
  return success();
}

/// Whether all elements of the result are computed from the same values.
bool Evaluator::isUniform() const {
  return llvm::all_of(sources, [&](const Source &source) {
    return Cursor(source.position, parallelLoops, extents).isStill();
  });
}

/// The result of a body that only yields `source`, such as a transpose's.
ElementsAttr Evaluator::copy(const Source &source) {
  int64_t width = getElementBytes(type.getElementType());
  const char *first =
      source.data->getBytes().data() + source.position.constant * width;
  if (isUniform())
    return createSplat(type, first);
  OpOperand *operand =
      op.getMatchingOpOperand(cast<BlockArgument>(source.value));
  if (ElementsAttr whole = getConstant(operand->get());
      whole.getNumElements() == type.getNumElements() &&
      Cursor(source.position, parallelLoops, extents).isConsecutive())
    return reinterpretConstant(whole, type);

  SmallVector<CopyAxis> axes;
  for (auto [loop, stride] :
       llvm::zip_equal(parallelLoops, computeSuffixProduct(type.getShape())))
    axes.push_back({extents[loop], source.position.steps[loop], stride});
  return createConstant(type, [&](MutableArrayRef<char> bytes) {
    copyStrided(bytes.data(), first, width, axes);
  });
}

/// The result of a sum of products of floats, if it is a batch of matrices.
ElementsAttr Evaluator::multiply() {
  if (!isSumOfProducts(op) || sources.size() != 3 ||
      !llvm::all_of(body.getArgumentTypes(), llvm::IsaPred<Float32Type>) ||
      !llvm::hasNItems(body.without_terminator(), 2) ||
      !sources[2].data->isSplat() ||
      type.getNumElements() > maxProductSteps / reductionLength)
    return {};
  const Source *left = &sources[0], *right = &sources[1];
  auto takeUnread = [](const Source *source, ArrayRef<unsigned> &loops) {
    size_t count = loops.size();
    while (count && source->position.steps[loops[count - 1]] == 0)
      --count;
    ArrayRef<unsigned> taken = loops.drop_front(count);
    loops = loops.take_front(count);
    return taken;
  };
  auto list = [&](const Source *source, ArrayRef<unsigned> loops) {
    int64_t count = 1;
    for (unsigned loop : loops)
      count *= extents[loop];
    std::vector<Bits> offsets(count);
    Cursor(source->position, loops, extents).take(offsets.data(), count);
    return offsets;
  };
  if (left->position.steps[parallelLoops.back()] != 0)
    std::swap(left, right);
  ArrayRef<unsigned> batch = parallelLoops;
  std::vector<Bits> columns = list(right, takeUnread(left, batch));
  std::vector<Bits> rows = list(left, takeUnread(right, batch));
  if (columns.size() == 1 || rows.size() == 1)
    return {};

  std::vector<Bits> leftTerms = list(left, reductionLoops),
                    rightTerms = list(right, reductionLoops);
  auto locate = [](const Source *source, Bits offset) {
    return source->data->getBytes().data() +
           (source->position.constant + offset) * sizeof(float);
  };
  return createConstant(type, [&](MutableArrayRef<char> bytes) {
    for (size_t i = 0; i < bytes.size(); i += sizeof(float))
      std::memcpy(&bytes[i], sources[2].data->getBytes().data(), sizeof(float));
    auto *result = reinterpret_cast<float *>(bytes.data());
    for (auto [first, second] :
         llvm::zip(list(left, batch), list(right, batch))) {
      addProduct({locate(left, first), rows, leftTerms},
                 {locate(right, second), columns, rightTerms}, result);
      result += rows.size() * columns.size();
    }
  });
}

/// Computes the first `elements` elements of the result.
LogicalResult Evaluator::run(int64_t elements, char *bytes) {
  struct Reader {
    const Source &source;
    Cursor parallel, reduction;
    Bits *offsets, *lanes;
  };
  int64_t lanes = std::min(elements, maxLanes);
  Program program(lanes);
  std::vector<Reader> readers;
  for (const Source &source : sources) {
    readers.push_back({source, Cursor(source.position, parallelLoops, extents),
                       Cursor(source.position, reductionLoops, extents),
                       program.allocate(), program.define(source.value)});
    if (!readers.back().lanes)
      return failure();
  }
  for (Operation &scalarOp : body.without_terminator())
    if (!isa<linalg::IndexOp>(scalarOp) && failed(program.append(&scalarOp)))
      return failure();
  const Bits *yielded = program.lookup(body.getTerminator()->getOperand(0));
  Bits *accumulator = program.lookup(body.getArguments().back());
  if (!yielded)
    return failure();

  // As in the kernels, a long sum is cut into blocks that are added as doubles.
  bool addsBlocks = reductionLength > sumBlockTerms && isFloatSum(op);
  std::vector<double> totals;
  auto addBlock = [&](int64_t count, bool isLast) {
    for (int64_t i = 0; i < count; ++i) {
      totals[i] += llvm::bit_cast<float>(static_cast<uint32_t>(accumulator[i]));
      accumulator[i] =
          isLast ? llvm::bit_cast<uint32_t>(static_cast<float>(totals[i])) : 0;
    }
  };

  Type element = type.getElementType();
  for (int64_t done = 0; done < elements; done += lanes) {
    int64_t count = std::min(lanes, elements - done);
    totals.assign(addsBlocks ? count : 0, 0);
    for (Reader &reader : readers)
      reader.parallel.take(reader.offsets, count);
    for (int64_t step = 0; step < reductionLength; ++step) {
      for (Reader &reader : readers) {
        Bits shift = 0;
        reader.reduction.take(&shift, 1);
        int64_t start =
            reader.source.position.constant + static_cast<int64_t>(shift);
        if (reader.lanes == accumulator && step > 0)
          continue;
        if (reader.source.data)
          gather(*reader.source.data, reader.source.value.getType(), start,
                 reader.offsets, reader.lanes, count);
        else
          std::transform(reader.offsets, reader.offsets + count, reader.lanes,
                         [&](Bits offset) { return start + offset; });
      }
      if (failed(program.run(count)))
        return failure();
      if (accumulator)
        std::memmove(accumulator, yielded, count * sizeof(Bits));
      bool isLast = step + 1 == reductionLength;
      if (addsBlocks && (isLast || (step + 1) % sumBlockTerms == 0))
        addBlock(count, isLast);
    }
    store(accumulator ? accumulator : yielded, count, element,
          bytes + done * getElementBytes(element));
  }
  return success();
}

ElementsAttr Evaluator::evaluate() {
  if (failed(readLoops()))
    return {};
  if (type.getNumElements() == 0)
    return createConstant(type, [](MutableArrayRef<char>) {});
  if (reductionLength == 0)
    return getContents(op.getOutputs().front());

  for (OpOperand &operand : op->getOpOperands())
    if (op.payloadUsesValueFromOperand(&operand) && failed(addSource(operand)))
      return {};
  if (reductionLength > 1 &&
      type.getNumElements() >
          std::max(maxReductionSteps, largestOperand) / reductionLength)
    return multiply();
  if (reductionLength == 1 && body.without_terminator().empty() &&
      sources.size() == 1)
    return copy(sources.front());
  for (linalg::IndexOp index : body.getOps<linalg::IndexOp>()) {
    sources.push_back({index, Linear(extents.size()), std::nullopt});
    sources.back().position.steps[index.getDim()] = 1;
  }

  bool uniform = isUniform();
  int64_t elements = uniform ? 1 : type.getNumElements();
  AsmResourceBlob blob = HeapAsmResourceBlob::allocate(
      elements * getElementBytes(type.getElementType()), /*align=*/16);
  if (failed(run(elements, blob.getMutableData().data())))
    return {};
  if (uniform)
    return createSplat(type, blob.getData().data());
  return createConstant(type, std::move(blob));
}

ElementsAttr fold::evaluateGeneric(GenericOp op) {
  return Evaluator(op).evaluate();
}
