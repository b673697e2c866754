//===- AxisOrder.cpp - The layout that each op wants ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Contractions and windows state what they need. Everything else follows its
// largest input, so that one layout reaches across the graph.
//
//===----------------------------------------------------------------------===//

#include "AxisOrder.h"

#include "onnxcc/Dialect/Kernel/Structure.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace onnxcc;
using linalg::GenericOp;

/// Fewer channels than this do not repay a transposition.
static constexpr int64_t minChannels = 8;

Order onnxcc::followOrder(Order order, const Order &leader) {
  Order shared;
  for (unsigned item : leader)
    if (llvm::is_contained(order, item) && !llvm::is_contained(shared, item))
      shared.push_back(item);
  const unsigned *next = shared.begin();
  for (unsigned &item : order)
    if (llvm::is_contained(shared, item))
      item = *next++;
  return order;
}

static void moveToBack(Order &order, function_ref<bool(unsigned)> moves) {
  std::stable_partition(order.begin(), order.end(),
                        [&](unsigned item) { return !moves(item); });
}

namespace {
class LayoutChooser {
public:
  LayoutChooser(GenericOp op, const StoredTensors &stored);
  GenericLayout choose(std::optional<unsigned> vectorInput);

private:
  bool isUnitLoop(unsigned loop) const;
  bool reads(unsigned input, unsigned loop) const {
    return maps[input].isFunctionOfDim(loop);
  }
  Order getLoopsOfInput(unsigned input) const;
  Order getLoopsOfExtract(tensor::ExtractOp extract);
  void moveChannelsLast(unsigned input,
                        function_ref<bool(AffineExpr)> isChannel);
  bool hasNarrowGroups(unsigned vectors) const;
  bool poolsAlongMemory(unsigned input) const;
  bool chooseForContraction(std::optional<unsigned> vectorInput);
  bool followScores();
  void followInputs();

  GenericOp op;
  const StoredTensors &stored;
  SmallVector<AffineMap> maps;
  SmallVector<Value> operands;
  Order parallel, reductions;
  SmallVector<Order> inputs;
  bool givesScores = false;
};
} // namespace

LayoutChooser::LayoutChooser(GenericOp op, const StoredTensors &stored)
    : op(op), stored(stored), maps(op.getIndexingMapsArray()),
      operands(op->getOperands()) {
  for (unsigned axis : getNonUnitAxes(op.getResult(0)))
    parallel.push_back(maps.back().getDimPosition(axis));
  for (unsigned loop = 0; loop < op.getNumLoops(); ++loop)
    if (!maps.back().isFunctionOfDim(loop) && !isUnitLoop(loop))
      reductions.push_back(loop);
  for (Value input : op.getInputs())
    inputs.push_back(stored.getOrder(input));
}

bool LayoutChooser::isUnitLoop(unsigned loop) const {
  auto [tensor, axis] = getLoopSource(op, loop);
  return cast<ShapedType>(tensor.getType()).getDimSize(axis) == 1;
}

/// The loops in the order in which they step through an input's memory.
Order LayoutChooser::getLoopsOfInput(unsigned input) const {
  Order loops;
  for (unsigned axis : inputs[input])
    for (unsigned loop : llvm::concat<const unsigned>(parallel, reductions))
      if (maps[input].getResult(axis).isFunctionOfDim(loop))
        loops.push_back(loop);
  return loops;
}

/// The same for a tensor that the body reads at computed indices.
Order LayoutChooser::getLoopsOfExtract(tensor::ExtractOp extract) {
  Order loops;
  for (unsigned axis : stored.getOrder(extract)) {
    SetVector<Value> sources;
    sources.insert(extract.getIndices()[axis]);
    llvm::SmallDenseSet<unsigned> found;
    for (size_t i = 0; i < sources.size(); ++i) {
      Value source = sources[i];
      if (source.getParentBlock() != op.getBody())
        continue;
      if (auto argument = dyn_cast<BlockArgument>(source)) {
        for (unsigned loop : parallel)
          if (reads(argument.getArgNumber(), loop))
            found.insert(loop);
      } else if (auto index = source.getDefiningOp<linalg::IndexOp>()) {
        found.insert(index.getDim());
      } else {
        sources.insert_range(source.getDefiningOp()->getOperands());
      }
    }
    for (unsigned loop : parallel)
      if (found.contains(loop))
        loops.push_back(loop);
  }
  return loops;
}

/// Makes a channel axis of `input` the innermost, unless one already is.
void LayoutChooser::moveChannelsLast(unsigned input,
                                     function_ref<bool(AffineExpr)> isChannel) {
  Order &order = inputs[input];
  if (order.empty() || isChannel(maps[input].getResult(order.back())))
    return;
  Order axes = getNonUnitAxes(operands[input]);
  for (unsigned axis : llvm::reverse(axes)) {
    if (!isChannel(maps[input].getResult(axis)))
      continue;
    int64_t extent =
        cast<ShapedType>(operands[input].getType()).getDimSize(axis);
    // A symbolic first axis is a batch, and mostly small.
    if (ShapedType::isDynamic(extent) ? axis != 0 : extent >= minChannels)
      moveToBack(order, [&](unsigned other) { return other == axis; });
    return;
  }
}

/// Whether this is a convolution of floats whose groups fill a vector better
/// than the filters of one group do.
bool LayoutChooser::hasNarrowGroups(unsigned vectors) const {
  constexpr int64_t mostFilters = 4, fewestGroups = 16;
  SmallVector<int64_t> extents = getLoopExtents(op), filters, groups;
  for (unsigned loop : parallel)
    if (reads(vectors, loop))
      (reads(1 - vectors, loop) ? groups : filters).push_back(extents[loop]);
  return !maps[1 - vectors].isProjectedPermutation(true) &&
         getElementTypeOrSelf(operands.back()).isF32() && filters.size() == 1 &&
         groups.size() == 1 && ShapedType::isStatic(filters[0]) &&
         filters[0] <= mostFilters && groups[0] >= fewestGroups;
}

bool LayoutChooser::chooseForContraction(std::optional<unsigned> vectorInput) {
  if (!isSumOfProducts(op))
    return false;
  auto isOwnedBy = [&](unsigned input, unsigned loop) {
    return reads(input, loop) && !reads(1 - input, loop);
  };
  // The operand that is read in vectors, and packed if it is constant, is the
  // filter of a convolution, or the weights, or `vectorInput`, or has the
  // result's last axis.
  auto getMerit = [&](unsigned input) {
    bool hasColumns = llvm::any_of(
        parallel, [&](unsigned loop) { return isOwnedBy(input, loop); });
    return std::tuple(hasColumns && maps[input].isProjectedPermutation(true),
                      stored.isConstant(operands[input]), input == vectorInput,
                      hasColumns && isOwnedBy(input, parallel.back()));
  };
  unsigned vectors = getMerit(1) >= getMerit(0), scalars = 1 - vectors;
  auto [usable, constant, named, last] = getMerit(vectors);
  if (!usable || hasNarrowGroups(vectors))
    return false;

  if (constant || !maps[scalars].isProjectedPermutation(true)) {
    moveChannelsLast(scalars, [&](AffineExpr expr) {
      auto uses = [&](unsigned loop) { return expr.isFunctionOfDim(loop); };
      return llvm::any_of(reductions, uses) &&
             llvm::none_of(parallel, [&](unsigned loop) {
               return uses(loop) && isOwnedBy(scalars, loop);
             });
    });
    parallel = followOrder(parallel, getLoopsOfInput(scalars));
    // The groups of a convolution stay next to their channels.
    moveToBack(parallel, [&](unsigned loop) { return reads(vectors, loop); });
  } else {
    givesScores = parallel.size() > 2;
  }
  moveToBack(parallel, [&](unsigned loop) { return isOwnedBy(vectors, loop); });
  reductions = followOrder(reductions, getLoopsOfInput(scalars));
  return true;
}

/// Whether this pools only the last axis of `input`, with unit strides. Vectors
/// can run along that axis, and what looks like channels is an image's height.
bool LayoutChooser::poolsAlongMemory(unsigned input) const {
  if (inputs.size() != 1 || reductions.size() != 1 || inputs[input].empty())
    return false;
  std::optional<LinearForm> form = getLinearForm(
      maps[input].getResult(inputs[input].back()), maps[input].getNumDims());
  return form && form->coefficients[reductions[0]] != 0 &&
         llvm::any_of(parallel, [&](unsigned loop) {
           return form->coefficients[loop] == 1;
         });
}

/// Scores keep their order, so that attention stays a chain. A bias in another,
/// such as one that is looked up for all heads at once, is rearranged.
bool LayoutChooser::followScores() {
  auto isScores = [&](unsigned input) {
    return stored.holdsScores(operands[input]) &&
           getLoopsOfInput(input).size() == parallel.size();
  };
  auto all = llvm::seq<unsigned>(inputs.size());
  auto leader = llvm::find_if(all, isScores);
  if (leader == all.end() || !reductions.empty() ||
      !llvm::all_of(
          maps, [](AffineMap map) { return map.isProjectedPermutation(true); }))
    return false;
  parallel = followOrder(parallel, getLoopsOfInput(*leader));
  for (auto [order, map] : llvm::zip(inputs, maps))
    for (unsigned loop : parallel)
      moveToBack(order, [&, map = map](unsigned axis) {
        return map.getResult(axis).isFunctionOfDim(loop);
      });
  return givesScores = true;
}

void LayoutChooser::followInputs() {
  // The leader covers the most loops. Among equals, one that was permuted wins:
  // a kernel asked for that, and the next one is likely to.
  Order leader;
  std::tuple<size_t, bool, bool> best;
  auto consider = [&](Value tensor, const Order &axes, const Order &loops) {
    std::tuple merit(loops.size(), !stored.isConstant(tensor),
                     !llvm::is_sorted(axes));
    if (merit > best) {
      best = merit;
      leader = loops;
    }
  };
  for (unsigned input = 0; input < inputs.size(); ++input) {
    if (op.getBody()->getArgument(input).use_empty())
      continue;
    bool slides =
        !reductions.empty() && !maps[input].isProjectedPermutation(true);
    if (slides && !poolsAlongMemory(input))
      moveChannelsLast(input, [&](AffineExpr expr) {
        auto dim = dyn_cast<AffineDimExpr>(expr);
        return dim && llvm::is_contained(parallel, dim.getPosition());
      });
    // Vectors cannot run along channels that are summed, as for a single
    // filter.
    auto isAcross = [&](unsigned axis) {
      return llvm::any_of(parallel, [&](unsigned loop) {
        return maps[input].getResult(axis).isFunctionOfDim(loop);
      });
    };
    if (slides && !inputs[input].empty() && !isAcross(inputs[input].back()))
      moveToBack(inputs[input], isAcross);
    consider(operands[input], inputs[input], getLoopsOfInput(input));
  }
  for (auto extract : op.getBody()->getOps<tensor::ExtractOp>())
    consider(extract.getTensor(), stored.getOrder(extract),
             getLoopsOfExtract(extract));
  parallel = followOrder(parallel, leader);
  reductions = followOrder(reductions, leader);

  // Constants, and the filters of a window, are rearranged to be read along
  // the same loop as the leader.
  if (leader.empty())
    return;
  bool alongReduction = llvm::is_contained(reductions, leader.back()) &&
                        llvm::all_of(maps, [](AffineMap map) {
                          return map.isProjectedPermutation(true);
                        });
  if (!alongReduction && parallel.empty())
    return;
  unsigned fastest = alongReduction ? reductions.back() : parallel.back();
  for (unsigned input = 0; input < inputs.size(); ++input)
    if (stored.isConstant(operands[input]) ||
        (!reductions.empty() && getLoopsOfInput(input).size() < leader.size()))
      moveToBack(inputs[input], [&](unsigned axis) {
        return maps[input].getResult(axis).isFunctionOfDim(fastest);
      });
}

GenericLayout LayoutChooser::choose(std::optional<unsigned> vectorInput) {
  if (!chooseForContraction(vectorInput) && !followScores())
    followInputs();
  GenericLayout layout{parallel, inputs, givesScores};
  layout.loops.append(reductions);
  return layout;
}

GenericLayout onnxcc::chooseGenericLayout(GenericOp op,
                                          const StoredTensors &stored,
                                          const VectorInputs &vectorInputs) {
  auto named = vectorInputs.find(op);
  return LayoutChooser(op, stored)
      .choose(named == vectorInputs.end() ? std::nullopt
                                          : std::optional(named->second));
}
