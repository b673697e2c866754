//===- KernelBuilder.cpp - Loops, addresses and vectors -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "KernelBuilder.h"

#include "onnxcc/Codegen/Machine/CostModel.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace onnxcc;

KernelBuilder::KernelBuilder(Operation *op, const TargetInfo &target)
    : ImplicitLocOpBuilder(op->getLoc(), op), target(target),
      vectorWidth(target.getLanes()), outermost(op->getBlock()) {}

//===----------------------------------------------------------------------===//
// Indices
//===----------------------------------------------------------------------===//

Value KernelBuilder::index(const Poly &value) {
  Value result = value.getVariable();
  if (result)
    return result;
  if (std::optional<int64_t> constant = value.getConstant()) {
    Value &known = constants[*constant];
    if (!known) {
      InsertionGuard guard(*this);
      setInsertionPointToStart(outermost);
      known = arith::ConstantOp::create(*this, getIndexAttr(*constant));
    }
    return known;
  }
  for (const auto &[known, earlier] : llvm::reverse(computed))
    if (known == value)
      return earlier;
  constexpr auto neverWraps = arith::IntegerOverflowFlags::nsw;
  Poly::Step step = value.getLastStep();
  Value lhs = index(step.lhs), rhs = index(step.rhs);
  if (step.isSum)
    result = arith::AddIOp::create(*this, lhs, rhs, neverWraps);
  else
    result = arith::MulIOp::create(*this, lhs, rhs, neverWraps);
  computed.emplace_back(value, result);
  return result;
}

Poly KernelBuilder::toIndex(Value number) {
  if (number.getType().isInteger(1))
    return Poly::variable(
        arith::IndexCastUIOp::create(*this, getIndexType(), number));
  return Poly::variable(
      arith::IndexCastOp::create(*this, getIndexType(), number));
}

Poly KernelBuilder::floorDiv(const Poly &a, const Poly &b) {
  std::optional<int64_t> x = a.getConstant(), y = b.getConstant();
  if (b == 1 || a == 0)
    return a;
  if (x && y && *y != 0)
    return *x / *y;
  // A constant that is less than the divisor adds nothing to a multiple of it.
  if (y > 0)
    if (std::optional<Poly> exact =
            (a - llvm::mod(a.getConstantTerm(), *y)).divideExactly(*y))
      return *exact;
  Value dividend = index(a);
  return Poly::variable(arith::DivUIOp::create(*this, dividend, index(b)));
}

Poly KernelBuilder::min(const Poly &a, const Poly &b) {
  if (std::optional<int64_t> difference = (a - b).getConstant())
    return *difference < 0 ? a : b;
  // What divides both stays in sight, so that whole vectors need no mask.
  if (std::optional<Poly> x = a.divideExactly(vectorWidth),
      y = b.divideExactly(vectorWidth);
      x && y && vectorWidth > 1)
    return min(*x, *y) * vectorWidth;
  Value first = index(a);
  return Poly::variable(arith::MinSIOp::create(*this, first, index(b)));
}

Poly KernelBuilder::max(const Poly &a, const Poly &b) {
  if (std::optional<int64_t> difference = (a - b).getConstant())
    return *difference < 0 ? b : a;
  Value first = index(a);
  return Poly::variable(arith::MaxSIOp::create(*this, first, index(b)));
}

Polys KernelBuilder::delinearize(Poly position, ArrayRef<Poly> extents) {
  Polys point(extents.size());
  position = compute(position);
  for (size_t axis = extents.size(); axis-- > 0;) {
    if (llvm::all_of(extents.take_front(axis),
                     [](const Poly &extent) { return extent == 1; })) {
      point[axis] = position;
      break;
    }
    Poly rest = floorDiv(position, extents[axis]);
    point[axis] = compute(position - rest * extents[axis]);
    position = rest;
  }
  return point;
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

void KernelBuilder::buildIn(Block *block, function_ref<void()> build) {
  InsertionGuard guard(*this);
  size_t known = computed.size();
  setInsertionPointToStart(block);
  build();
  computed.resize(known);
}

Values KernelBuilder::ifLess(const Poly &a, const Poly &b,
                             function_ref<Values()> then,
                             function_ref<Values()> otherwise) {
  if (std::optional<int64_t> difference = (a - b).getConstant())
    return *difference < 0 ? then() : otherwise();
  Value first = index(a);
  Value less =
      arith::CmpIOp::create(*this, arith::CmpIPredicate::slt, first, index(b));
  // The types of the results are known only once a branch is built.
  auto draft = scf::IfOp::create(*this, TypeRange(), less,
                                 /*addThenBlock=*/true, /*addElseBlock=*/true);
  buildIn(draft.thenBlock(), [&] { scf::YieldOp::create(*this, then()); });
  buildIn(draft.elseBlock(), [&] { scf::YieldOp::create(*this, otherwise()); });
  auto branch =
      scf::IfOp::create(*this, draft.thenYield().getOperandTypes(), less,
                        /*addThenBlock=*/false, /*addElseBlock=*/false);
  branch.getThenRegion().takeBody(draft.getThenRegion());
  branch.getElseRegion().takeBody(draft.getElseRegion());
  draft.erase();
  return Values(branch.getResults());
}

void KernelBuilder::branch(const Poly &a, const Poly &b,
                           function_ref<void()> then,
                           function_ref<void()> otherwise) {
  auto run = [](function_ref<void()> body) {
    return [body] {
      body();
      return Values();
    };
  };
  ifLess(a, b, run(then), run(otherwise));
}

void KernelBuilder::loop(const Poly &count, Values &carried,
                         function_ref<void(const Poly &)> body) {
  std::optional<int64_t> trips = count.getConstant();
  if (trips && *trips <= 1) {
    if (*trips == 1)
      body(0);
    return;
  }
  auto nothing = [](OpBuilder &, Location, Value, ValueRange) {};
  Operation *op = nullptr;
  if (trips) {
    op = affine::AffineForOp::create(*this, 0, *trips, 1, carried, nothing);
  } else {
    Value zero = index(0), one = index(1);
    op = scf::ForOp::create(*this, zero, index(count), one, carried, nothing);
  }
  Block *block = &op->getRegion(0).front();
  buildIn(block, [&] {
    llvm::copy(block->getArguments().drop_front(), carried.begin());
    body(Poly::variable(block->getArgument(0)));
    if (trips)
      affine::AffineYieldOp::create(*this, carried);
    else
      scf::YieldOp::create(*this, carried);
  });
  llvm::copy(op->getResults(), carried.begin());
}

void KernelBuilder::loop(const Poly &count,
                         function_ref<void(const Poly &)> body) {
  Values none;
  loop(count, none, body);
}

void KernelBuilder::loops(ArrayRef<Poly> counts, Values &carried,
                          function_ref<void(Polys)> body) {
  if (counts.empty())
    return body({});
  loops(counts.drop_back(), carried, [&](Polys point) {
    loop(counts.back(), carried, [&](const Poly &i) {
      point.push_back(i);
      body(point);
    });
  });
}

void KernelBuilder::unrolledLoop(
    const Poly &count, int64_t factor, Values &carried,
    function_ref<void(const Poly &, int64_t)> body) {
  Poly steps = floorDiv(count, factor), done = steps * factor;
  loop(steps, carried, [&](const Poly &i) { body(i * factor, factor); });
  std::optional<int64_t> left = (count - done).getConstant();
  if (!left && factor == 2)
    carried = ifLess(
        done, count,
        [&] {
          body(done, 1);
          return carried;
        },
        [before = carried] { return before; });
  else if (!left)
    loop(count - done, carried, [&](const Poly &i) { body(done + i, 1); });
  else if (*left > 0)
    body(done, *left);
}

void KernelBuilder::taperedLoop(
    const Poly &count, int64_t factor,
    function_ref<void(const Poly &, int64_t)> body) {
  Values none;
  if (count.getConstant() || factor <= 2)
    return unrolledLoop(count, factor, none, body);
  Poly steps = floorDiv(count, factor), done = compute(steps * factor);
  loop(steps, [&](const Poly &i) { body(i * factor, factor); });
  loop(floorDiv(count - done, 2),
       [&](const Poly &i) { body(done + i * 2, 2); });
  branch(floorDiv(count - done, 2) * 2, count - done,
         [&] { body(count - 1, 1); });
}

void KernelBuilder::vectorLoop(const Poly &count, int64_t unroll,
                               Values &carried,
                               function_ref<void(ArrayRef<Chunk>)> body) {
  Poly whole = floorDiv(count, vectorWidth), done = whole * vectorWidth;
  unrolledLoop(whole, unroll, carried, [&](const Poly &first, int64_t number) {
    SmallVector<Chunk> chunks;
    for (int64_t i = 0; i < number; ++i)
      chunks.push_back(
          {(first + i) * vectorWidth, vectorWidth, {vectorWidth, {}}});
    body(chunks);
  });
  Values before = carried;
  carried = ifLess(
      done, count,
      [&] {
        body(Chunk{done, count - done, firstLanes(count - done)});
        return carried;
      },
      [&] { return before; });
}

//===----------------------------------------------------------------------===//
// Vectors
//===----------------------------------------------------------------------===//

static Type withElement(Type type, Type element) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.clone(element) : element;
}

Lanes KernelBuilder::firstLanes(const Poly &count, int64_t width) {
  auto type = VectorType::get(width, getI1Type());
  std::optional<int64_t> known = count.getConstant();
  if (!known)
    return {width, vector::CreateMaskOp::create(*this, type, index(count))};
  if (*known >= width)
    return {width, {}};
  return {width, vector::ConstantMaskOp::create(
                     *this, type, ArrayRef(std::max<int64_t>(*known, 0)))};
}

Value KernelBuilder::constantLike(Value like, double number) {
  Type element = getElementTypeOrSelf(like);
  TypedAttr attr;
  if (isa<FloatType>(element))
    attr = getFloatAttr(element, number);
  else
    attr = getIntegerAttr(element, static_cast<int64_t>(number));
  if (auto vector = dyn_cast<VectorType>(like.getType()))
    attr = DenseElementsAttr::get(vector, attr);
  return arith::ConstantOp::create(*this, attr);
}

Value KernelBuilder::constantF32(double number) {
  return arith::ConstantOp::create(*this,
                                   getF32FloatAttr(static_cast<float>(number)));
}

Value KernelBuilder::widen(Value x) {
  if (!isa<Float16Type, BFloat16Type>(getElementTypeOrSelf(x)))
    return x;
  return arith::ExtFOp::create(*this, withElement(x.getType(), getF32Type()),
                               x);
}

Value KernelBuilder::toDouble(Value x) {
  return arith::ExtFOp::create(*this, withElement(x.getType(), getF64Type()),
                               x);
}

Value KernelBuilder::add(Value x, Value y) {
  if (isa<FloatType>(getElementTypeOrSelf(x)))
    return arith::AddFOp::create(*this, x, y);
  return arith::AddIOp::create(*this, x, y);
}

Value KernelBuilder::multiplyAdd(Value x, Value y, Value z) {
  return vector::FMAOp::create(*this, x, y, z);
}

Value KernelBuilder::addLanes(Value x) {
  return vector::ReductionOp::create(*this, vector::CombiningKind::ADD, x,
                                     arith::FastMathFlags::reassoc);
}

Value KernelBuilder::compare(arith::CmpFPredicate predicate, Value x,
                             double y) {
  return arith::CmpFOp::create(*this, predicate, x, constantLike(x, y));
}

Value KernelBuilder::getMask(const Lanes &lanes) {
  if (lanes.mask)
    return lanes.mask;
  return vector::ConstantMaskOp::create(
      *this, VectorType::get(lanes.width, getI1Type()), ArrayRef(lanes.width));
}

Value KernelBuilder::splat(Value value, const Lanes &lanes) {
  if (lanes.width == 0 || isa<VectorType>(value.getType()))
    return value;
  return vector::BroadcastOp::create(
      *this, VectorType::get(lanes.width, value.getType()), value);
}

Value KernelBuilder::ramp(const Poly &start, const Poly &step,
                          const Lanes &lanes) {
  Value result = vector::StepOp::create(
      *this, VectorType::get(lanes.width, getIndexType()));
  if (step != 1)
    result = arith::MulIOp::create(*this, result, splat(index(step), lanes));
  if (start != 0)
    result = arith::AddIOp::create(*this, result, splat(index(start), lanes));
  return result;
}

Values KernelBuilder::transpose(Values rows) {
  // Each round interleaves the upper half of the rows with the lower half.
  int64_t size = static_cast<int64_t>(rows.size()), half = size / 2;
  for (int64_t round = 1; round < size; round *= 2) {
    Values next;
    for (int64_t row = 0; row < size; ++row) {
      SmallVector<int64_t> picks;
      for (int64_t lane = 0; lane < size; ++lane)
        picks.push_back(row % 2 * half + lane / 2 + lane % 2 * size);
      next.push_back(vector::ShuffleOp::create(*this, rows[row / 2],
                                               rows[row / 2 + half], picks));
    }
    rows = next;
  }
  return rows;
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

static VectorType getStoredType(const Buffer &buffer, const Lanes &lanes) {
  return VectorType::get(lanes.width, getElementTypeOrSelf(buffer.memref));
}

Buffer KernelBuilder::viewAs(Value bytes, const Poly &byteOffset,
                             Type element) {
  bool narrow = element.isInteger() && element.getIntOrFloatBitWidth() < 8;
  auto type =
      MemRefType::get({ShapedType::kDynamic}, narrow ? getI8Type() : element);
  if (byteOffset == 0 && bytes.getType() == type)
    return {bytes, element};
  Value shift = index(byteOffset);
  return {memref::ViewOp::create(*this, type, bytes, shift, index(0)), element};
}

Buffer KernelBuilder::advance(const Buffer &buffer, const Poly &position) {
  Poly shift =
      position *
      (getElementTypeOrSelf(buffer.memref).getIntOrFloatBitWidth() / 8);
  if (auto view = buffer.memref.getDefiningOp<memref::ViewOp>())
    return viewAs(view.getSource(), shift + Poly::of(view.getByteShift()),
                  buffer.element);
  return viewAs(buffer.memref, shift, buffer.element);
}

Value KernelBuilder::fromStored(Value value, Type element) {
  Type stored = value.getType(), type = withElement(stored, element);
  if (type == stored)
    return value;
  if (!element.isInteger(1))
    return arith::TruncIOp::create(*this, type, value);
  return arith::CmpIOp::create(
      *this, arith::CmpIPredicate::ne, value,
      arith::ConstantOp::create(*this, getZeroAttr(stored)));
}

/// Narrow offsets halve the number of gather instructions.
Value KernelBuilder::getOffsets(const Poly &step, const Lanes &lanes) {
  std::optional<int64_t> known = step.getConstant();
  if (!known || !llvm::isInt<24>(*known))
    return ramp(0, step, lanes);
  SmallVector<int32_t> offsets;
  for (int64_t lane = 0; lane < lanes.width; ++lane)
    offsets.push_back(static_cast<int32_t>(lane * *known));
  return arith::ConstantOp::create(*this, getI32VectorAttr(offsets));
}

static constexpr int64_t mostShuffledStep = 4;

/// Picks every `step`th element from whole vectors, of which the last ends with
/// the last element that is wanted. That is several times as fast as a gather.
static Value loadSpaced(KernelBuilder &b, const Buffer &buffer,
                        const Poly &position, int64_t step,
                        const Lanes &lanes) {
  int64_t width = lanes.width, last = (width - 1) * step;
  Value result = b.load(buffer, position, 1, lanes);
  for (int64_t part = 1; part * width <= last; ++part) {
    int64_t start = std::min(part * width, last + 1 - width);
    SmallVector<int64_t> picks;
    for (int64_t lane = 0; lane < width; ++lane) {
      int64_t wanted = lane * step;
      picks.push_back(wanted < part * width    ? (part == 1 ? wanted : lane)
                      : wanted < start + width ? width + wanted - start
                                               : -1);
    }
    result = vector::ShuffleOp::create(
        b, result, b.load(buffer, position + start, 1, lanes), picks);
  }
  return result;
}

Value KernelBuilder::load(const Buffer &buffer, const Poly &position,
                          const Poly &step, const Lanes &lanes) {
  if (int64_t known = step.getConstant().value_or(0);
      known > 1 && known <= mostShuffledStep && lanes.width > known &&
      !lanes.mask)
    return loadSpaced(*this, buffer, position, known, lanes);
  if (step != 0 && step != 1 && lanes.width != 0)
    return gather(buffer, position, getOffsets(step, lanes), lanes);
  Value at = index(position), value;
  if (step == 0 || lanes.width == 0) {
    value = memref::LoadOp::create(*this, buffer.memref, at);
  } else if (VectorType type = getStoredType(buffer, lanes); lanes.mask) {
    value = vector::MaskedLoadOp::create(
        *this, type, buffer.memref, at, lanes.mask,
        arith::ConstantOp::create(*this, getZeroAttr(type)));
  } else {
    value = vector::LoadOp::create(*this, type, buffer.memref, at);
  }
  return fromStored(value, buffer.element);
}

Values KernelBuilder::loadTransposed(const Buffer &buffer, const Poly &position,
                                     const Lanes &rows, const Poly &step,
                                     const Poly &columns) {
  Values square;
  for (int64_t i = 0; i < vectorWidth; ++i)
    square.push_back(
        load(buffer, position + min(i, columns - 1) * step, 1, rows));
  return transpose(square);
}

Value KernelBuilder::gather(const Buffer &buffer, const Poly &position,
                            Value offsets, const Lanes &lanes) {
  VectorType type = getStoredType(buffer, lanes);
  Value at = index(position), mask = getMask(lanes);
  Value zero = arith::ConstantOp::create(*this, getZeroAttr(type));
  return fromStored(vector::GatherOp::create(*this, type, buffer.memref, at,
                                             offsets, mask, zero),
                    buffer.element);
}

void KernelBuilder::store(Value value, const Buffer &buffer,
                          const Poly &position, const Poly &step,
                          const Lanes &lanes) {
  value = splat(value, lanes);
  Type stored =
      withElement(value.getType(), getElementTypeOrSelf(buffer.memref));
  if (stored != value.getType())
    value = arith::ExtUIOp::create(*this, stored, value);
  Value at = index(position);
  if (lanes.width == 0) {
    memref::StoreOp::create(*this, value, buffer.memref, at);
  } else if (step != 1) {
    Value offsets = getOffsets(step, lanes);
    vector::ScatterOp::create(*this, buffer.memref, at, offsets, getMask(lanes),
                              value);
  } else if (lanes.mask) {
    vector::MaskedStoreOp::create(*this, buffer.memref, at, lanes.mask, value);
  } else {
    vector::StoreOp::create(*this, value, buffer.memref, at);
  }
}

void KernelBuilder::copy(const Buffer &source, const Poly &from,
                         const Buffer &destination, const Poly &to,
                         const Poly &count) {
  auto getPart = [&](const Buffer &buffer, const Poly &position) -> Value {
    Value part = advance(buffer, position).memref;
    auto view = part.getDefiningOp<memref::ViewOp>();
    Value shift = view ? view.getByteShift() : index(0);
    return memref::ViewOp::create(*this, part.getType(),
                                  view ? view.getSource() : part, shift,
                                  index(count));
  };
  Value part = getPart(source, from);
  memref::CopyOp::create(*this, part, getPart(destination, to));
}

void KernelBuilder::prefetch(const Buffer &buffer, const Poly &position,
                             unsigned level) {
  memref::PrefetchOp::create(*this, buffer.memref, index(position),
                             /*isWrite=*/false, /*localityHint=*/4 - level,
                             /*isDataCache=*/true);
}

void KernelBuilder::prefetchStream(const Buffer &buffer, const Poly &position,
                                   int64_t count) {
  int64_t bytes =
      getElementTypeOrSelf(buffer.memref).getIntOrFloatBitWidth() / 8;
  for (int64_t i = 0; i < count * bytes; i += cacheLineLanes * laneBytes)
    prefetch(buffer, position + (cost::streamBytes + i) / bytes);
}

void KernelBuilder::prefetchShare(const Buffer &buffer, const Poly &position,
                                  const Poly &share, int64_t usual,
                                  int64_t most) {
  int64_t line = cacheLineLanes * laneBytes * 8 /
                 getElementTypeOrSelf(buffer.memref).getIntOrFloatBitWidth();
  if (std::optional<int64_t> known = share.getConstant())
    usual = most = *known;
  int64_t next = 0;
  auto prefetchTo = [&](int64_t end) {
    for (; next < end; next += line)
      prefetch(buffer, position + next);
  };
  prefetchTo(usual);
  if (next < most)
    branch(next, share, [&] { prefetchTo(most); });
}

void KernelBuilder::fence(ArrayRef<Value> vectors) {
  if (!target.is(Architecture::X86) ||
      getElementTypeOrSelf(vectors.front()).getIntOrFloatBitWidth() != 32)
    return;
  SmallVector<StringRef> places(vectors.size(),
                                target.vectorRegisters > 16 ? "v" : "x");
  LLVM::InlineAsmOp::create(*this, TypeRange(), vectors, "",
                            llvm::join(places, ","),
                            /*has_side_effects=*/true, /*is_align_stack=*/false,
                            LLVM::tailcallkind::TailCallKind::None,
                            LLVM::AsmDialectAttr(), ArrayAttr());
}
