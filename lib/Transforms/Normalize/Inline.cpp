//===- Inline.cpp - Leaves one function -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Upstream's inliner leaves recursion and external functions in place without a
// word, has no bound on growth, and canonicalizes what it touches.
//
//===----------------------------------------------------------------------===//

#include "Normalize.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace onnxcc;

LogicalResult normalize::inlineCalls(func::FuncOp main) {
  constexpr int64_t maxDepth = 100, maxOps = 2'000'000;
  SymbolTable symbols(main->getParentOp());
  SmallVector<std::pair<func::CallOp, int64_t>> calls;
  main.walk([&](func::CallOp call) { calls.emplace_back(call, 0); });
  int64_t numOps = 0;
  while (!calls.empty()) {
    auto [call, depth] = calls.pop_back_val();
    auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
    if (!callee || callee.isExternal())
      return call.emitOpError("calls a function that has no body");
    if (callee == main || depth == maxDepth)
      return call.emitOpError("is recursive, or nested more than ")
             << maxDepth << " deep";
    if (numOps > maxOps)
      return call.emitOpError("expands to more than ") << maxOps << " ops";

    OpBuilder b(call);
    IRMapping mapping;
    mapping.map(callee.getArguments(), call.getOperands());
    for (Operation &op : callee.front().without_terminator()) {
      b.clone(op, mapping)->walk([&, depth = depth](Operation *copy) {
        ++numOps;
        if (auto inner = dyn_cast<func::CallOp>(copy))
          calls.emplace_back(inner, depth + 1);
      });
    }
    for (auto [result, returned] : llvm::zip_equal(
             call.getResults(), callee.front().back().getOperands()))
      result.replaceAllUsesWith(mapping.lookup(returned));
    call.erase();
  }
  for (auto function :
       llvm::make_early_inc_range(main->getBlock()->getOps<func::FuncOp>()))
    if (function != main)
      function.erase();
  return success();
}
