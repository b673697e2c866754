//===- Emit.cpp - Products with blockwise quantized weights ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The weights are expanded in registers. Scales apply to the sum of a whole
// block. If the model allows it the rows are rounded to bytes, and then zero
// points apply to the sum too. With floats, that would cancel an infinity.
//
//   task:  block of rows x panel
//     copy or round the rows, unless this thread's last task did
//     for each tile of rows, and each block of the weights
//
//===----------------------------------------------------------------------===//

#include "../Body.h"

#include "../GroupProducts.h"
#include "../Sums.h"
#include "../Tasks.h"
#include "Schedule.h"
#include "onnxcc/Runtime/ABI.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace onnxcc;

/// Rows of floats are divided by this, so that no block's sum overflows before
/// it is scaled.
static constexpr double headroom = 1 << 16;
/// A small integer in the low bits of this float is added to it. A whole zero
/// point takes it away again, which saves a conversion.
static constexpr float wholeBias = 1 << 23;

namespace {

class BlockProductEmitter {
public:
  BlockProductEmitter(KernelBuilder &b, Product product,
                      const BlockLayout &layout,
                      const BlocksSchedule &schedule);
  void emit();

private:
  Polys getRowPoint(const Poly &row);
  void prepareBlock(const Poly &source, const Poly &slot, const Poly &block);
  void addWord(const Poly &position, const Poly &element, int64_t numRows,
               ArrayRef<Value> offsets, Values &sums);
  void addBlock(const Poly &panel, const Poly &slot, const Poly &block,
                Values &totals);
  void emitTile(const Poly &panel, const Poly &slot, int64_t numRows);

  KernelBuilder &b;
  Product product;
  Nest &nest;
  const BlockLayout &layout;
  const BlocksSchedule &schedule;
  Lanes whole;
  int64_t depth, blocks, numVectors;
  /// Scratch memory for the rows: their padded elements, also as words, and for
  /// each block of bytes its scale and its sum.
  Buffer elements, words, facts;
  /// What waits for the epilogue.
  Buffer results;
};

} // namespace

BlockProductEmitter::BlockProductEmitter(KernelBuilder &b, Product given,
                                         const BlockLayout &layout,
                                         const BlocksSchedule &schedule)
    : b(b), product(std::move(given)), nest(product.nest), layout(layout),
      schedule(schedule), whole{b.vectorWidth, {}},
      depth(nest.extents.back().getConstantTerm()),
      blocks(llvm::divideCeilSigned(depth, layout.size)),
      numVectors(layout.width / b.vectorWidth) {
  nest.coalesce(0, /*keepLastParallel=*/true, /*keepLast=*/true);
}

Polys BlockProductEmitter::getRowPoint(const Poly &row) {
  return b.delinearize(row, nest.getParallelExtents().drop_back());
}

void BlockProductEmitter::prepareBlock(const Poly &source, const Poly &slot,
                                       const Poly &block) {
  const Access &rows = nest.reduction.reads[0].second;
  auto reduce =
      [&](vector::CombiningKind kind,
          function_ref<Value(Value x, const Poly &k, Value total)> add)
      -> Value {
    Values total = {
        b.splat(arith::ConstantOp::create(b, b.getF32FloatAttr(0)), whole)};
    b.vectorLoop(
        layout.size, schedule.unrollRows, total, [&](ArrayRef<Chunk> chunks) {
          for (const Chunk &chunk : chunks) {
            Poly k = block * layout.size + chunk.start;
            Lanes lanes =
                depth % layout.size == 0 ? whole : b.firstLanes(depth - k);
            Value x =
                b.splat(b.load(rows.buffer, source + k * rows.strides.back(),
                               rows.strides.back(), lanes),
                        whole);
            if (rows.strides.back() == 0 && lanes.mask)
              x = arith::SelectOp::create(b, lanes.mask, x,
                                          b.constantLike(x, 0));
            total[0] = add(x, k, total[0]);
          }
        });
    return vector::ReductionOp::create(b, kind, total[0]);
  };

  Value scale, inverse;
  if (layout.integerProducts) {
    Value most = reduce(vector::CombiningKind::MAXIMUMF,
                        [&](Value x, const Poly &, Value total) -> Value {
                          return arith::MaximumFOp::create(
                              b, math::AbsFOp::create(b, x), total);
                        });
    most = arith::MaximumFOp::create(b, most, b.constantLike(most, 1e-35));
    scale =
        arith::MulFOp::create(b, most, b.constantLike(most, 1.0 / INT8_MAX));
    inverse = b.splat(
        arith::DivFOp::create(b, b.constantLike(most, INT8_MAX), most), whole);
  }
  Value sum = reduce(
      vector::CombiningKind::ADD,
      [&](Value x, const Poly &k, Value total) -> Value {
        Value stored;
        if (inverse) {
          // Adding this rounds to an integer, which the low bits of the sum
          // spell.
          Value shifter = b.constantLike(x, 3 << 22);
          Value shifted = b.multiplyAdd(x, inverse, shifter);
          x = arith::SubFOp::create(b, shifted, shifter);
          stored = arith::BitcastOp::create(
              b, VectorType::get(b.vectorWidth, b.getI32Type()), shifted);
          stored = arith::TruncIOp::create(
              b, VectorType::get(b.vectorWidth, b.getI8Type()), stored);
        } else {
          stored = arith::MulFOp::create(b, x, b.constantLike(x, 1 / headroom));
        }
        b.store(stored, elements, slot * (blocks * layout.size) + k, 1, whole);
        return arith::AddFOp::create(b, total, x);
      });

  if (!layout.integerProducts)
    return;
  Poly place = (slot * blocks + block) * 2;
  b.store(scale, facts, place);
  sum = arith::MulFOp::create(b, sum, scale);
  if (layout.zero)
    sum = arith::MulFOp::create(b, sum, b.constantLike(sum, -*layout.zero));
  b.store(sum, facts, place + 1);
}

/// The entry of `table` for each lane of `codes`. Instruction selection makes a
/// permutation of the lanes that come from each vector's worth of the table.
static Value lookUp(KernelBuilder &b, ArrayRef<float> table, Value codes) {
  auto type = VectorType::get(b.vectorWidth, b.getF32Type());
  Value places = arith::AndIOp::create(
      b, codes, b.constantLike(codes, static_cast<double>(b.vectorWidth - 1)));
  Value result;
  for (int64_t first = 0; first < static_cast<int64_t>(table.size());
       first += b.vectorWidth) {
    Value part = arith::ConstantOp::create(
        b, DenseElementsAttr::get(type, table.slice(first, b.vectorWidth)));
    Value found = part;
    for (int64_t lane = 0; lane < b.vectorWidth; ++lane) {
      Value place = arith::IndexCastUIOp::create(
          b, b.getIndexType(), vector::ExtractOp::create(b, places, lane));
      found = vector::InsertOp::create(
          b, vector::ExtractOp::create(b, part, OpFoldResult(place)), found,
          lane);
    }
    Value isHere = arith::CmpIOp::create(
        b, arith::CmpIPredicate::sge, codes,
        b.constantLike(codes, static_cast<double>(first)));
    result = result ? arith::SelectOp::create(b, isHere, found, result) : found;
  }
  return result;
}

/// Multiplies one row of words of the panel. `element` is the first row's
/// first. `offsets` are added to weights that become floats.
void BlockProductEmitter::addWord(const Poly &position, const Poly &element,
                                  int64_t numRows, ArrayRef<Value> offsets,
                                  Values &sums) {
  Values packed;
  for (int64_t i = 0; i < numVectors; ++i)
    packed.push_back(b.load(nest.reduction.reads[1].second.buffer,
                            position + i * b.vectorWidth, 1, whole));
  int64_t group = layout.integerProducts ? 4 : 1;
  int64_t mask = ((1 << layout.bits) - 1) * (group == 4 ? 0x01010101LL : 1);

  auto toFloat = [&](Value word, Type floats) -> Value {
    if (layout.codebook)
      return lookUp(b, getCodebook(layout.codebook), word);
    if (!layout.zero)
      return arith::SIToFPOp::create(b, floats, word);
    Value exponent = b.constantLike(word, llvm::bit_cast<int32_t>(wholeBias));
    return arith::BitcastOp::create(b, floats,
                                    arith::OrIOp::create(b, word, exponent));
  };

  for (int64_t field = 0; field < layout.getFieldsPerWord(); field += group) {
    Values weights;
    for (auto [i, stored] : llvm::enumerate(packed)) {
      Value word = stored;
      word = arith::ShRUIOp::create(
          b, word, b.constantLike(word, layout.getShift(field)));
      word = arith::AndIOp::create(
          b, word, b.constantLike(word, static_cast<int32_t>(mask)));
      if (!layout.integerProducts)
        word = toFloat(word, sums[0].getType());
      if (!offsets.empty())
        word = b.add(word, offsets[i]);
      weights.push_back(word);
    }
    Value *sum = sums.begin();
    for (int64_t row = 0; row < numRows; ++row) {
      Value x = b.splat(
          b.load(words, element + (row * blocks * layout.size + field) / group),
          whole);
      for (Value weight : weights) {
        *sum = group == 4 ? addByteProducts(b, *sum, weight, x, layout.bits)
                          : b.multiplyAdd(x, weight, *sum);
        ++sum;
      }
    }
  }
}

void BlockProductEmitter::addBlock(const Poly &panel, const Poly &slot,
                                   const Poly &block, Values &totals) {
  auto numRows = static_cast<int64_t>(totals.size()) / numVectors;
  int64_t group = layout.integerProducts ? 4 : 1,
          perWord = layout.getFieldsPerWord();
  Poly start =
      panel * *product.panelStride + block * (layout.getRows() * layout.width);
  Type floats = totals[0].getType();
  auto loadHeader = [&](int64_t row, int64_t vector) -> Value {
    return arith::BitcastOp::create(
        b, floats,
        b.load(nest.reduction.reads[1].second.buffer,
               start + row * layout.width + vector * b.vectorWidth, 1, whole));
  };
  // So few rows wait for memory.
  if (numRows <= schedule.rest)
    b.prefetchStream(nest.reduction.reads[1].second.buffer, start,
                     layout.getRows() * layout.width);

  Values offsets;
  bool isShifted =
      !layout.integerProducts && !(layout.codebook && layout.zero == 0);
  double bias = layout.codebook ? 0 : wholeBias;
  for (int64_t i = 0; i < numVectors && isShifted; ++i)
    offsets.push_back(
        layout.zero ? b.constantLike(totals[0],
                                     -bias - static_cast<double>(*layout.zero))
                    : loadHeader(1, i));
  Values sums(totals.size(),
              arith::ConstantOp::create(b, b.getZeroAttr(VectorType::get(
                                               b.vectorWidth, words.element))));
  b.unrolledLoop(layout.size / perWord, schedule.unrollWords, sums,
                 [&](const Poly &first, int64_t count) {
                   for (int64_t i = 0; i < count; ++i)
                     addWord(start + (first + i + layout.getHeaderRows()) *
                                         layout.width,
                             (slot * blocks + block) * (layout.size / group) +
                                 (first + i) * (perWord / group),
                             numRows, offsets, sums);
                 });

  for (int64_t row = 0; row < numRows; ++row) {
    Poly place = ((slot + row) * blocks + block) * 2;
    for (int64_t i = 0; i < numVectors; ++i) {
      Value sum = sums[row * numVectors + i], scale = loadHeader(0, i),
            &total = totals[row * numVectors + i];
      if (layout.integerProducts) {
        Value offset = b.splat(b.load(facts, place + 1), whole);
        if (!layout.zero)
          offset = arith::MulFOp::create(b, offset, loadHeader(1, i));
        sum = arith::SIToFPOp::create(b, floats, sum);
        sum = b.multiplyAdd(sum, b.splat(b.load(facts, place), whole), offset);
      } else {
        scale =
            arith::MulFOp::create(b, scale, b.constantLike(scale, headroom));
      }
      total = b.multiplyAdd(sum, scale, total);
    }
  }
}

void BlockProductEmitter::emitTile(const Poly &panel, const Poly &slot,
                                   int64_t numRows) {
  Values totals(numRows * numVectors, b.splat(nest.init, whole));
  sumInBlocks(b, Poly(blocks), 1, totals,
              [&](ArrayRef<Poly> starts, ArrayRef<Poly> sizes) {
                b.loop(sizes[0], totals, [&](const Poly &block) {
                  addBlock(panel, slot, starts[0] + block, totals);
                });
              });

  for (int64_t i = 0; i < numRows * numVectors; ++i)
    b.store(totals[i], results, slot * layout.width + i * b.vectorWidth, 1,
            whole);
}

void BlockProductEmitter::emit() {
  Poly rows = onnxcc::product(nest.getParallelExtents().drop_back());
  if (rows == 0)
    return;
  int64_t columns = nest.getParallelExtents().back().getConstantTerm();
  int64_t rowBytes =
      blocks * layout.size * (layout.integerProducts ? 1 : laneBytes);
  int64_t mostRows = schedule.block;
  Blocks rowBlocks(rows);
  rowBlocks.size =
      b.max(b.ceilDiv(rows, b.max(b.ceilDiv(rows, mostRows), 1)), 1);
  rowBlocks.count = b.ceilDiv(rows, rowBlocks.size);

  int64_t elementsStart = OnnxccAlignment + mostRows * layout.width * laneBytes;
  int64_t factsStart = elementsStart + mostRows * rowBytes;
  auto emitTask = [&](const Polys &point, Value scratch) {
    const Poly &panel = point[1];
    Poly firstRow = point[0] * rowBlocks.size,
         numRows = rowBlocks.getSize(b, point[0]);
    Type f32 = b.getF32Type();
    results = b.viewAs(scratch, OnnxccAlignment, f32);
    elements = b.viewAs(scratch, elementsStart,
                        layout.integerProducts ? b.getI8Type() : f32);
    words = b.viewAs(scratch, elementsStart,
                     layout.integerProducts ? b.getI32Type() : f32);
    facts = b.viewAs(scratch, factsStart, f32);
    unlessLastTaskDid(b, scratch, point[0], [&] {
      b.loop(numRows, [&](const Poly &slot) {
        Poly source =
            nest.reduction.reads[0].second.at(getRowPoint(firstRow + slot));
        b.loop(blocks,
               [&](const Poly &block) { prepareBlock(source, slot, block); });
      });
    });

    Poly done;
    for (int64_t height = schedule.rows; height > 0;
         height = std::min(height - 1, schedule.rest)) {
      Poly tiles = b.floorDiv(numRows - done, height);
      b.loop(tiles, [&](const Poly &tile) {
        emitTile(panel, done + tile * height, height);
      });
      done += tiles * height;
    }

    Poly left = columns % layout.width == 0
                    ? layout.width
                    : b.min(layout.width, columns - panel * layout.width);
    b.loop(numRows, [&](const Poly &slot) {
      Polys row = getRowPoint(firstRow + slot);
      Values none;
      b.vectorLoop(left, 1, none, [&](ArrayRef<Chunk> chunks) {
        Site site{row, nest.numParallel - 1, chunks[0].lanes};
        site.point.push_back(panel * layout.width + chunks[0].start);
        emitEpilogue(
            b, nest, site,
            b.load(results, slot * layout.width + chunks[0].start, 1, whole));
      });
    });
  };
  forEachPoint(b,
               {rowBlocks.count, llvm::divideCeilSigned(columns, layout.width)},
               rowBlocks.size * (depth * numVectors), schedule.grain,
               factsStart + mostRows * blocks * 2 * laneBytes, emitTask);
}

void onnxcc::emitBlockProduct(KernelBuilder &b, Product product,
                              const BlockLayout &layout,
                              const BlocksSchedule &schedule) {
  BlockProductEmitter(b, std::move(product), layout, schedule).emit();
}
