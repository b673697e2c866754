//===- Partition.cpp - A module in parts, for several threads -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Partition.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Threading.h"

using namespace mlir;
using namespace onnxcc;

using SizedFunction = std::pair<size_t, LLVM::LLVMFuncOp>;

/// Whether each part that refers to `op` can have a copy of it.
static bool canCopy(Operation &op) {
  auto global = dyn_cast<LLVM::GlobalOp>(op);
  return global && global.getConstant() && global.getValue() &&
         global.getLinkage() == LLVM::Linkage::Private;
}

/// Adds parts of up to about `partSize` operations. They get smaller and
/// smaller, so that the threads finish together.
static void deal(MutableArrayRef<SizedFunction> functions, size_t partSize,
                 bool isPlain, std::vector<Part> &parts) {
  constexpr size_t mostParts = 64;
  size_t total = 0, first = parts.size();
  for (auto [size, function] : functions)
    total += size;
  size_t count =
      std::min({2 * total / partSize + 1, mostParts, functions.size()});
  SmallVector<int64_t> room;
  for (size_t i = 0; i < count; ++i)
    room.push_back(2 * total * (count - i) / (count * (count + 1)));
  llvm::stable_sort(functions, [](const auto &a, const auto &b) {
    return a.first > b.first;
  });
  for (auto [size, function] : functions) {
    int64_t *most = llvm::max_element(room);
    *most -= static_cast<int64_t>(size);
    // The parts are first used in their order.
    size_t part = first + (most - room.begin());
    if (part == parts.size())
      parts.push_back({ModuleOp::create(function.getLoc()), isPlain});
    Block *body = parts[part].module->getBody();
    function->moveBefore(body, body->end());
  }
}

static void declareOthers(ModuleOp part,
                          const DenseMap<StringAttr, Operation *> &symbols) {
  SetVector<Operation *> used;
  part.walk([&](Operation *op) {
    FlatSymbolRefAttr name;
    if (auto call = dyn_cast<LLVM::CallOp>(op))
      name = call.getCalleeAttr();
    else if (auto address = dyn_cast<LLVM::AddressOfOp>(op))
      name = address.getGlobalNameAttr();
    if (name)
      used.insert(symbols.at(name.getAttr()));
  });
  for (Operation *symbol : used) {
    if (symbol->getParentOp() == part)
      continue;
    Operation *copy = symbol->cloneWithoutRegions();
    if (auto function = dyn_cast<LLVM::LLVMFuncOp>(copy))
      function.setLinkage(LLVM::Linkage::External);
    part.push_back(copy);
  }
}

std::vector<Part> onnxcc::partition(ModuleOp module,
                                    function_ref<Load(StringRef)> describe) {
  // A part takes up to a third of a second.
  constexpr size_t partSize = 12'000, plainPartSize = 4 * partSize;
  DenseMap<StringAttr, Operation *> symbols;
  std::vector<SizedFunction> functions[2];
  size_t total = 0;
  for (Operation &op : *module.getBody()) {
    auto function = dyn_cast<LLVM::LLVMFuncOp>(op);
    if (!function && !canCopy(op))
      return {};
    symbols[SymbolTable::getSymbolName(&op)] = &op;
    if (!function || function.isExternal())
      continue;
    auto [size, isPlain] = describe(function.getName());
    functions[isPlain].emplace_back(size, function);
    total += size;
  }
  if (total < partSize / 2)
    return {};

  // The entry function may be the largest, and so starts first.
  std::vector<Part> parts;
  deal(functions[true], plainPartSize, /*isPlain=*/true, parts);
  deal(functions[false], partSize, /*isPlain=*/false, parts);
  parallelForEach(module.getContext(), parts,
                  [&](Part &part) { declareOthers(*part.module, symbols); });
  return parts;
}
