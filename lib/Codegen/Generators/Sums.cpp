//===- Sums.cpp - Long sums, in blocks ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Sums.h"

#include "onnxcc/Dialect/Kernel/Structure.h"

using namespace mlir;
using namespace onnxcc;

LoopCut::LoopCut(KernelBuilder &b, ArrayRef<Poly> extents, int64_t limit,
                 int64_t lanes) {
  for (loop = extents.size() - 1; loop > 0; --loop) {
    int64_t steps =
        llvm::divideCeilSigned(extents[loop].getConstant().value_or(0), lanes);
    if (steps == 0 || innerSteps * steps > limit)
      break;
    innerSteps *= steps;
    lanes = 1;
  }
  blocks = Blocks(b, extents[loop], limit / innerSteps * lanes, lanes);
}

void onnxcc::sumInBlocks(
    KernelBuilder &b, ArrayRef<Poly> extents, int64_t lanes, Values &sums,
    function_ref<void(ArrayRef<Poly>, ArrayRef<Poly>)> body) {
  if (extents.empty())
    return body({}, {});
  LoopCut cut(b, extents, sumBlockTerms, lanes);
  Polys counts(extents.take_front(cut.loop));
  counts.push_back(cut.blocks.count);
  if (product(counts) == 1)
    return body(Polys(extents.size()), extents);

  Value zero = b.constantLike(sums.front(), 0);
  Values totals;
  for (Value sum : sums)
    totals.push_back(b.toDouble(sum));
  b.loops(counts, totals, [&](Polys starts) {
    Polys sizes(extents);
    std::fill_n(sizes.begin(), cut.loop, 1);
    sizes[cut.loop] = cut.blocks.getSize(b, starts.back());
    starts.back() = starts.back() * cut.blocks.size;
    starts.resize(extents.size());
    llvm::fill(sums, zero);
    body(starts, sizes);
    for (auto [total, sum] : llvm::zip_equal(totals, sums))
      total = b.add(total, b.toDouble(sum));
  });
  for (auto [total, sum] : llvm::zip_equal(totals, sums))
    sum = arith::TruncFOp::create(b, zero.getType(), total);
}
