//===- Generator.cpp - Choosing the loops of a map ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A map is emitted as a window without a reduction.
//
//===----------------------------------------------------------------------===//

#include "../Window/Schedule.h"

#include "onnxcc/Codegen/Machine/CostModel.h"
#include "onnxcc/Dialect/Kernel/Structure.h"

using namespace mlir;
using namespace onnxcc;
using linalg::GenericOp;

/// The elements that `input` has in a row, if that row is not along the columns
/// of the result, although `input` varies with those. Otherwise zero.
static int64_t measureTransposition(OpOperand &input,
                                    ArrayRef<int64_t> extents) {
  auto op = cast<GenericOp>(input.getOwner());
  AffineMap map = op.getMatchingIndexingMap(&input);
  unsigned columnLoop = op.getNumLoops() - 1;
  if (!op.payloadUsesValueFromOperand(&input) ||
      !map.isFunctionOfDim(columnLoop) ||
      map.getResults().back().isFunctionOfDim(columnLoop))
    return 0;
  SmallVector<int64_t> steps =
      getLinearForm(map.getResults().back(), extents.size())->coefficients;
  size_t loop = llvm::find(steps, 1) - steps.begin();
  if (loop == steps.size())
    return 0;
  // Axes that both sides have in the same order are one.
  size_t run = 1;
  while (run <= loop && run < map.getNumResults() &&
         map.getResult(map.getNumResults() - 1 - run) ==
             getAffineDimExpr(loop - run, op.getContext()))
    ++run;
  return cost::multiply(extents.slice(loop + 1 - run, run),
                        cost::guessedLength);
}

namespace {

struct MapSchedule : WindowSchedule {
  void map(Parameters &io) {
    io.map("unroll", unroll, Parameters::maxUnroll);
    io.map("transpose", transpose);
    mapTasks(io);
  }
};

struct MapGenerator : GeneratorOf<MapSchedule> {
  MapGenerator() : GeneratorOf("map") {}

  bool matches(const Workload &work) const override {
    return getStructure(work.getLeader()) == Structure::Map;
  }

  MapSchedule chooseSchedule(const Workload &work) const override {
    GenericOp op = work.getLeader();
    int64_t instructions = cost::countInstructions(op);
    MapSchedule schedule;
    schedule.chooseTasks(work, instructions);

    // The body is repeated for each row of a square. Tasks are squares too,
    // which both sides can cache.
    constexpr int64_t mostRepeated = 32, fewestRows = 4, squareVectors = 16;
    schedule.transpose =
        instructions <= mostRepeated && op.getNumLoops() > 1 &&
        llvm::any_of(op.getDpsInputOperands(), [&](OpOperand *input) {
          return measureTransposition(*input, work.extents) >= fewestRows;
        });
    if (schedule.transpose)
      schedule.block = squareVectors * work.target.getLanes();
    // Finding a row that is looked up costs more than a vector of it.
    constexpr int64_t mostUnrolled = 64, rowVectors = 4;
    if (!schedule.transpose && extractsRows(op) &&
        instructions <= mostUnrolled && op.getNumLoops() > 1 &&
        ShapedType::isStatic(work.extents.back()))
      schedule.unroll = rowVectors;
    return schedule;
  }

  void emitLoops(KernelBuilder &b, TensorMap &tensors, const Workload &work,
                 const MapSchedule &schedule) const override {
    emitWindow(b, Nest(tensors, work.getLeader()), schedule);
  }
};

} // namespace

const Generator &onnxcc::getMapGenerator() {
  static const MapGenerator generator;
  return generator;
}
