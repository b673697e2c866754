//===- FormChains.cpp - Joining kernels that can share tiles --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Kernels whose results have one reader form paths. Each path is cut into the
// chains that save the most.
//
//===----------------------------------------------------------------------===//

#include "ChainCost.h"

#include "onnxcc/Dialect/Kernel/Chain.h"
#include "onnxcc/Dialect/Kernel/Structure.h"
#include "onnxcc/Dialect/Kernel/Kernel.h"
#include "onnxcc/Codegen/Schedule/Passes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace onnxcc {
#define GEN_PASS_DEF_FORMCHAINS
#include "onnxcc/Codegen/Schedule/Passes.h.inc"
} // namespace onnxcc

using namespace mlir;
using namespace onnxcc;
using kernel::GroupOp;
using linalg::GenericOp;

static bool canBeStage(GroupOp kernel) {
  // These two keep notes in scratch memory from task to task.
  return kernel.getNumResults() == 1 &&
         getStructure(*kernel.getOps<GenericOp>().begin()) !=
             Structure::Plain &&
         llvm::none_of(kernel.getOps<kernel::UnpackOp>(), [](kernel::UnpackOp op) {
           return op.getWinograd() || op.getBlocks();
         });
}

/// The padding that alone uses the kernel's result, if it is a simple one.
static tensor::PadOp getPadding(GroupOp kernel) {
  auto pad = kernel->hasOneUse()
                 ? dyn_cast<tensor::PadOp>(*kernel->user_begin())
                 : tensor::PadOp();
  auto isKnown = [](int64_t amount) { return amount >= 0; };
  return pad && pad.getConstantPaddingValue() &&
                 llvm::all_of(pad.getStaticLow(), isKnown) &&
                 llvm::all_of(pad.getStaticHigh(), isKnown)
             ? pad
             : tensor::PadOp();
}

/// The kernel that alone reads `kernel`'s result, and everywhere alike.
static GroupOp getReader(GroupOp kernel) {
  tensor::PadOp pad = getPadding(kernel);
  GroupOp reader;
  Reaches reaches;
  for (OpOperand &use : pad ? pad->getUses() : kernel->getUses()) {
    auto op = dyn_cast<GenericOp>(use.getOwner());
    auto parent = dyn_cast<GroupOp>(use.getOwner()->getParentOp());
    if (!op || !parent || op.isDpsInit(&use) || !canBeStage(parent) ||
        parent->getBlock() != kernel->getBlock())
      return {};
    // Within a row, a stage may read whatever it likes.
    Reaches own = getReaches(use);
    unsigned numTiled = countTiledAxes(op, *parent.getOps<GenericOp>().begin());
    for (std::optional<Reach> &reach : own)
      if (reach && reach->axis >= numTiled)
        reach.reset();
    if (reader && (reader != parent || reaches != own))
      return {};
    // An epilogue's axes may be in another order than its reduction's.
    if (reader &&
        getStructure(*parent.getOps<GenericOp>().begin()) != Structure::Row &&
        !llvm::all_equal(use.get().getUsers()))
      return {};
    reader = parent;
    reaches = own;
  }
  return reader;
}

/// The kernels, and the paddings between them.
static SmallVector<Operation *> getLinks(ArrayRef<GroupOp> kernels) {
  SmallVector<Operation *> links;
  for (GroupOp kernel : kernels) {
    links.push_back(kernel);
    if (tensor::PadOp pad = getPadding(kernel); pad && kernel != kernels.back())
      links.push_back(pad);
  }
  return links;
}

/// Moves all into the last kernel.
static void join(ArrayRef<GroupOp> kernels, ArrayRef<int64_t> tile) {
  GroupOp last = kernels.back();
  Builder b(last);
  SmallVector<Location> locations;
  for (GroupOp kernel : kernels) {
    (*kernel.getOps<GenericOp>().begin())
        ->setAttr(stageAttrName, b.getUnitAttr());
    locations.push_back(kernel.getLoc());
  }
  last->setLoc(b.getFusedLoc(locations));
  Block *body = last.getBody();
  body->back().getPrevNode()->setAttr(tileAttrName,
                                      b.getDenseI64ArrayAttr(tile));

  Block::iterator start = body->begin();
  for (Operation *link : getLinks(kernels)) {
    auto kernel = dyn_cast<GroupOp>(link);
    if (!kernel) {
      link->moveBefore(body, start);
    } else if (kernel != last) {
      Block *own = kernel.getBody();
      kernel->replaceAllUsesWith(own->back().getOperands());
      own->back().erase();
      body->getOperations().splice(start, own->getOperations());
      kernel.erase();
    }
  }
}

static void cutIntoChains(ArrayRef<GroupOp> path, const TargetInfo &target) {
  constexpr size_t mostStages = 4;
  /// The best way to end a chain after each kernel.
  struct Choice {
    size_t length;
    ChainPlan plan;
    double total;
  };
  SmallVector<Choice, 0> best = {{0, {}, 0}};
  for (size_t end = 1; end <= path.size(); ++end) {
    best.push_back({1, {}, best.back().total});
    for (size_t length = 2; length <= std::min(end, mostStages); ++length) {
      ChainPlan plan =
          planChain(getLinks(path.slice(end - length, length)), target);
      double total = best[end - length].total + plan.savedCycles;
      if (plan.savedCycles > 0 && total > best.back().total)
        best.back() = {length, plan, total};
    }
  }
  for (size_t end = path.size(); end > 0; end -= best[end].length)
    if (size_t length = best[end].length; length > 1)
      join(path.slice(end - length, length), best[end].plan.tile);
}

namespace {
struct FormChainsPass : onnxcc::impl::FormChainsBase<FormChainsPass> {
  void runOnOperation() override;
};
} // namespace

void FormChainsPass::runOnOperation() {
  // Of two paths that meet, the longer one goes on.
  std::vector<SmallVector<GroupOp>> paths;
  DenseMap<Operation *, size_t> leadingTo;
  getOperation().walk([&](GroupOp kernel) {
    if (!canBeStage(kernel))
      return;
    size_t path = leadingTo.try_emplace(kernel, paths.size()).first->second;
    if (path == paths.size())
      paths.emplace_back();
    paths[path].push_back(kernel);
    if (GroupOp reader = getReader(kernel)) {
      size_t &other = leadingTo.try_emplace(reader, path).first->second;
      if (paths[other].size() < paths[path].size())
        other = path;
    }
  });
  TargetInfo target = TargetInfo::of(getOperation());
  for (const SmallVector<GroupOp> &path : paths)
    cutIntoChains(path, target);
}
