//===- PackPanel.cpp - Packing a contraction's operand at run time --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Panels.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace onnxcc;

/// Moves squares of elements through registers, to read along memory.
static void packTransposed(KernelBuilder &b, const Access &source,
                           const Poly &rows, const Poly &columns,
                           const Access &panel) {
  Values none;
  b.loop(b.ceilDiv(columns, b.vectorWidth), [&](const Poly &vector) {
    Poly first = vector * b.vectorWidth;
    bool whole = columns.getConstant().value_or(1) % b.vectorWidth == 0;
    b.vectorLoop(rows, 1, none, [&](ArrayRef<Chunk> chunks) {
      const auto &[row, count, lanes] = chunks.front();
      Values square = b.loadTransposed(source.buffer, source.at({row, first}),
                                       lanes, source.strides[1],
                                       whole ? b.vectorWidth : columns - first);
      for (int64_t i = 0; i < b.vectorWidth; ++i) {
        b.store(b.widen(square[i]), panel.buffer, panel.at({row + i, first}), 1,
                {b.vectorWidth, {}});
        // The next panel's square.
        b.prefetch(source.buffer,
                   source.at({row, first + panel.strides[0] + i}));
      }
    });
  });
}

void onnxcc::emitPackPanel(KernelBuilder &b, const Access &source,
                           ArrayRef<Poly> rows, const Poly &columns,
                           const Buffer &panel, int64_t width) {
  Access packed{panel, 0, getRowMajorStrides(rows, width)};
  const Poly &step = source.strides.back();
  Values none;
  if (step != 1 && !rows.empty() && source.strides[rows.size() - 1] == 1) {
    b.loops(rows.drop_back(), none, [&](const Polys &outer) {
      packTransposed(b, {source.buffer, source.at(outer), {1, step}},
                     rows.back(), columns,
                     {panel, packed.at(outer), {width, 1}});
    });
    return;
  }
  b.loops(rows, none, [&](const Polys &row) {
    b.vectorLoop(
        columns, width / b.vectorWidth, none, [&](ArrayRef<Chunk> chunks) {
          for (const auto &[column, count, lanes] : chunks)
            b.store(
                b.widen(b.load(source.buffer, source.at(row) + column * step,
                               step, lanes)),
                panel, packed.at(row) + column, 1, {b.vectorWidth, {}});
        });
  });
}

void onnxcc::emitPackGroups(KernelBuilder &b, const Access &source,
                            ArrayRef<Poly> rows, const Poly &columns,
                            const Groups &groups, const Buffer &panel,
                            int64_t width) {
  Access packed{panel, 0, getRowMajorStrides(rows, width)};
  const Poly &step = source.strides.back();
  Lanes whole{b.vectorWidth, {}};
  auto type = VectorType::get(b.vectorWidth, b.getI32Type());
  Values none;
  b.loops(rows, none, [&](const Polys &row) {
    // Past the end the last row repeats. The other operand has zeros there.
    Poly last =
        groups.rest == 0
            ? groups.size
            : (rows.back() - row.back() - 1) * groups.size + groups.rest - 1;
    b.vectorLoop(columns, 1, none, [&](ArrayRef<Chunk> chunks) {
      const auto &[column, count, lanes] = chunks.front();
      Value words = arith::ConstantOp::create(b, b.getZeroAttr(type));
      for (int64_t k = 0; k < groups.size; ++k) {
        Value bytes = b.load(
            source.buffer,
            source.at(row) + b.min(k, last) * groups.vectorStep + column * step,
            step, lanes);
        Value part = arith::ExtUIOp::create(b, type, b.splat(bytes, whole));
        part = arith::ShLIOp::create(b, part, b.constantLike(part, 8 * k));
        words = arith::OrIOp::create(b, words, part);
      }
      b.store(words, panel, packed.at(row) + column, 1, whole);
    });
  });
}
