//===- Generator.cpp - Choosing the loops of a product with quantized weights
//===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Contraction/Panels.h"
#include "../Contraction/Schedule.h"
#include "Schedule.h"

#include "onnxcc/Codegen/Generators/Packer.h"
#include "onnxcc/Codegen/Machine/CostModel.h"
#include "onnxcc/Support/Constants.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace onnxcc;
using kernel::DequantizeOp;
using linalg::GenericOp;

/// Whether the user multiplies rows of floats by the transposed weights.
static bool multipliesRows(OpOperand &use) {
  auto op = dyn_cast<GenericOp>(use.getOwner());
  if (!op || getStructure(op) != Structure::Contraction ||
      use.getOperandNumber() != getVectorInput(op))
    return false;
  return op.getNumReductionLoops() == 1 &&
         op.getMatchingIndexingMap(&use) ==
             AffineMap::getMinorIdentityMap(op.getNumLoops(), 2,
                                            op.getContext()) &&
         llvm::all_of(op.getBody()->getArgumentTypes(),
                      llvm::IsaPred<Float32Type>);
}

static bool isBlockSize(int64_t size) {
  constexpr int64_t widestVector = 16;
  return size % widestVector == 0 && size <= sumBlockTerms;
}

bool onnxcc::canPackBlocks(DequantizeOp op) {
  return isBlockSize(op.getBlockSize()) &&
         llvm::all_of(op->getUses(), multipliesRows) &&
         llvm::all_of(op->getOperands(), [](Value operand) {
           auto constant = operand.getDefiningOp<arith::ConstantOp>();
           return constant && succeeded(ConstantData::get(
                                  cast<ElementsAttr>(constant.getValue())));
         });
}

/// How weights that are packed already say that they are, if that is valid.
static std::optional<BlockLayout> readLayout(kernel::UnpackOp unpack) {
  FailureOr<BlockLayout> layout = Parameters::read<BlockLayout>(
      unpack.getPacking(), [] { return InFlightDiagnostic(); });
  if (failed(layout) || !isBlockSize(layout->size) ||
      !llvm::is_contained({2, 4, 8}, layout->bits) ||
      (layout->codebook && (layout->bits != 4 || layout->integerProducts)))
    return std::nullopt;
  return layout;
}

namespace {

struct BlocksGenerator : GeneratorOf<BlocksSchedule> {
  BlocksGenerator()
      : GeneratorOf("blocks", {/*fuses=*/true, /*canBeChained=*/false,
                               /*readsQuantizedWeights=*/true}) {}

  bool matches(const Workload &work) const override {
    GenericOp op = work.getLeader();
    if (getStructure(op) != Structure::Contraction ||
        !multipliesRows(getWeights(op)))
      return false;
    if (kernel::UnpackOp unpack = work.getUnpack())
      return readLayout(unpack).has_value();
    auto weights = getWeights(op).get().getDefiningOp<DequantizeOp>();
    return weights && canPackBlocks(weights);
  }

  BlocksSchedule chooseSchedule(const Workload &work) const override;

  kernel::PackingAttr getPacking(const Workload &work,
                                 const BlockLayout &layout) const {
    return Parameters::write<kernel::PackingAttr>(work.getLeader().getContext(),
                                                  name, layout);
  }

  LogicalResult verifySchedule(const Workload &work,
                               const BlocksSchedule &schedule,
                               EmitErrorFn emitError) const override {
    if (failed(verifyTile(work.target, schedule.rows, schedule.columns,
                          emitError)))
      return failure();
    kernel::UnpackOp unpack = work.getUnpack();
    if (!unpack)
      return success();
    BlockLayout layout = *readLayout(unpack);
    layout.width = schedule.columns;
    return verifyPacking(work, getPacking(work, layout),
                         layout.getType(unpack.getType()), emitError);
  }

  void packWeights(const Workload &work, const BlocksSchedule &schedule,
                   Packer &packer) const override {
    OpOperand &operand = getWeights(work.getLeader());
    auto weights = operand.get().getDefiningOp<DequantizeOp>();
    if (!weights)
      return;
    BlockLayout layout = BlockLayout::of(weights, schedule.columns);
    auto fill = [&](MutableArrayRef<char> bytes) {
      layout.pack(weights, bytes);
    };
    packer.replace(
        operand, getPacking(work, layout),
        packer.getPanels(weights, layout.getType(weights.getType()), {}, fill));
  }

  void emitLoops(KernelBuilder &b, TensorMap &tensors, const Workload &work,
                 const BlocksSchedule &schedule) const override {
    emitBlockProduct(b, Product(tensors, work.getLeader(), work.getEpilogue()),
                     *readLayout(work.getUnpack()), schedule);
  }
};

} // namespace

BlocksSchedule BlocksGenerator::chooseSchedule(const Workload &work) const {
  const TargetInfo &target = work.target;
  // Each vector has two sums: of a block, and of all blocks.
  int64_t width = 2 * target.getLanes();
  BlockLayout layout = work.getUnpack()
                           ? *readLayout(work.getUnpack())
                           : BlockLayout::of(getWeights(work.getLeader())
                                                 .get()
                                                 .getDefiningOp<DequantizeOp>(),
                                             width);
  BlocksSchedule schedule;
  schedule.rows = target.vectorRegisters >= 32 ? 6 : 2;
  schedule.columns = layout.width;
  schedule.rest = 2;
  schedule.unrollWords = layout.integerProducts ? 4 : 1;
  schedule.unrollRows = 4;

  // The prepared rows take a quarter of the cache.
  constexpr int64_t mostTiles = 11;
  auto rowBytes =
      static_cast<int64_t>(llvm::alignTo(work.extents.back(), layout.size) *
                           (layout.integerProducts ? 1 : laneBytes));
  schedule.block =
      schedule.rows *
      std::clamp<int64_t>(target.l2Bytes / 4 / rowBytes / schedule.rows, 1,
                          mostTiles);

  // An instruction takes four terms, and fetching a panel costs as much as
  // twelve rows. A dynamic count is that of a decoder's step.
  constexpr int64_t terms = 4, fetchRows = 12;
  int64_t rows = cost::multiply(ArrayRef(work.extents).drop_back(2), 1);
  rows = llvm::divideCeilSigned(rows,
                                llvm::divideCeilSigned(rows, schedule.block));
  schedule.grain = cost::taskInstructions * terms * rows / (rows + fetchRows);
  return schedule;
}

const Generator &onnxcc::getBlocksGenerator() {
  static const BlocksGenerator generator;
  return generator;
}
