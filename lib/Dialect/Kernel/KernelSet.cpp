//===- KernelSet.cpp - Functions that are kept once -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Dialect/Kernel/KernelSet.h"

#include "mlir/IR/Threading.h"

using namespace mlir;
using namespace onnxcc;

static constexpr auto flags = OperationEquivalence::IgnoreLocations;

static llvm::hash_code computeHash(Region &body) {
  llvm::hash_code hash(0);
  body.walk([&](Operation *op) {
    hash = llvm::hash_combine(
        hash, OperationEquivalence::computeHash(
                  op, OperationEquivalence::ignoreHashValue,
                  OperationEquivalence::ignoreHashValue, flags));
  });
  return hash;
}

static bool areEqual(Region &a, Region &b) {
  return OperationEquivalence::isRegionEquivalentTo(&a, &b, flags);
}

SmallVector<size_t> onnxcc::dropRepeatedBodies(MLIRContext *context,
                                               ArrayRef<Region *> bodies) {
  SmallVector<llvm::hash_code> hashes(bodies.size());
  parallelFor(context, 0, bodies.size(),
              [&](size_t i) { hashes[i] = computeHash(*bodies[i]); });
  llvm::MapVector<llvm::hash_code, SmallVector<size_t>> similar;
  for (auto [i, hash] : llvm::enumerate(hashes))
    similar[hash].push_back(i);

  SmallVector<size_t> firsts(bodies.size());
  parallelForEach(context, similar, [&](const auto &group) {
    for (size_t i : group.second) {
      firsts[i] = *llvm::find_if(group.second, [&](size_t j) {
        return j == i || (firsts[j] == j && areEqual(*bodies[i], *bodies[j]));
      });
      if (firsts[i] != i) {
        bodies[i]->dropAllReferences();
        bodies[i]->getBlocks().clear();
      }
    }
  });
  return firsts;
}

func::FuncOp KernelSet::intern(OwningOpRef<func::FuncOp> function,
                               StringRef kind) {
  Region &body = function->getBody();
  SmallVector<func::FuncOp, 1> &similar = byHash[computeHash(body)];
  for (func::FuncOp other : similar)
    if (areEqual(body, other.getBody()))
      return other;

  function->setSymName((kind + "_" + Twine(count++)).str());
  similar.push_back(function.release());
  module.push_back(similar.back());
  return similar.back();
}
