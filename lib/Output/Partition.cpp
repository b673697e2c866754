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

/// Adds parts of about `partSize` operations.
static void deal(MutableArrayRef<SizedFunction> functions, size_t partSize,
                 bool isPlain, std::vector<Part> &parts) {
  constexpr size_t mostParts = 32;
  size_t total = 0, first = parts.size();
  for (auto [size, function] : functions)
    total += size;
  std::vector<size_t> loads(std::min(
      {llvm::bit_floor(total / partSize + 1), mostParts, functions.size()}));
  for (size_t i = 0; i < loads.size(); ++i)
    parts.push_back({ModuleOp::create(functions[i].second.getLoc()), isPlain});
  llvm::stable_sort(functions, [](const auto &a, const auto &b) {
    return a.first > b.first;
  });
  for (auto [size, function] : functions) {
    auto least = llvm::min_element(loads);
    *least += size;
    Block *body = parts[first + (least - loads.begin())].module->getBody();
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
  // A part takes about a tenth of a second.
  constexpr size_t partSize = 10'000, plainPartSize = 4 * partSize;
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
  if (total < partSize)
    return {};

  // The entry function may be the largest, and so starts first.
  std::vector<Part> parts;
  deal(functions[true], plainPartSize, /*isPlain=*/true, parts);
  deal(functions[false], partSize, /*isPlain=*/false, parts);
  parallelForEach(module.getContext(), parts,
                  [&](Part &part) { declareOthers(*part.module, symbols); });
  return parts;
}
