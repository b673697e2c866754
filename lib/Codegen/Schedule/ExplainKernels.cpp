//===- ExplainKernels.cpp - What runs each node, and why ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Codegen/Schedule/Passes.h"
#include "onnxcc/Dialect/Kernel/Kernel.h"
#include "onnxcc/Dialect/Kernel/Structure.h"
#include "onnxcc/Support/Locations.h"
#include "onnxcc/Support/Text.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace onnxcc {
#define GEN_PASS_DEF_EXPLAINKERNELS
#include "onnxcc/Codegen/Schedule/Passes.h.inc"
} // namespace onnxcc

using namespace mlir;
using namespace onnxcc;

static void explain(kernel::GroupOp group, StringRef indent, raw_ostream &os) {
  kernel::ScheduleAttr schedule = group.getScheduleAttr();
  if (!schedule) {
    os << indent << "not scheduled\n";
    return;
  }
  os << indent << schedule;
  if (schedule.getGenerator() == "plain") {
    StringRef reason = explainPlain(group.getLeader());
    os << ", since "
       << (reason.empty() ? "-O0 or an edited schedule asks for it" : reason);
  }
  os << '\n';
}

static void explain(func::FuncOp kernel, raw_ostream &os) {
  bool hasGroups = false;
  for (Operation &op : kernel.getOps()) {
    if (auto group = dyn_cast<kernel::GroupOp>(op))
      explain(group, "  ", os);
    if (auto chain = dyn_cast<kernel::ChainOp>(op)) {
      os << "  chain, tile = [";
      llvm::interleaveComma(chain.getTile(), os);
      os << (chain.getSkips() ? "], skips masked keys\n" : "]\n");
      for (auto stage : chain.getOps<kernel::GroupOp>())
        explain(stage, "    ", os);
    }
    hasGroups |= isa<kernel::ChainOp, kernel::GroupOp>(op);
  }
  if (!hasGroups)
    os << "  plain loops, since it is a sequential algorithm"
       << (kernel.getOps<kernel::SplitOp>().empty() ? "\n" : ", in parts\n");
}

namespace {
struct ExplainKernelsPass
    : onnxcc::impl::ExplainKernelsBase<ExplainKernelsPass> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    raw_ostream &os = llvm::outs();
    getOperation().walk([&](func::CallOp call) {
      auto kernel = symbols.lookup<func::FuncOp>(call.getCallee());
      if (!kernel)
        return;
      std::string nodes = describeNodes(call.getLoc());
      os << escapeText(kernel.getName()) << (nodes.empty() ? "" : ": ")
         << escapeMessage(nodes) << '\n';
      explain(kernel, os);
    });
    os.flush();
    markAllAnalysesPreserved();
  }
};
} // namespace
