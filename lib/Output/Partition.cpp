//===- Partition.cpp - A module in parts, for several threads -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Partition.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"

using namespace llvm;
using namespace onnxcc;

Partition::Partition(Module &module, StringRef suffix) {
  // A part takes about a third of a second.
  constexpr size_t partInstructions = 10'000, mostParts = 32;
  std::vector<std::pair<size_t, size_t>> sizes;
  size_t total = 0;
  for (auto [number, function] : enumerate(module)) {
    sizes.emplace_back(function.getInstructionCount(), number);
    total += sizes.back().first;
  }
  count = std::min(bit_floor(total / partInstructions + 1), mostParts);
  if (count == 1)
    return;

  owners.resize(sizes.size());
  std::vector<size_t> loads(count);
  sort(sizes, std::greater());
  for (auto [size, number] : sizes) {
    owners[number] = min_element(loads) - loads.begin();
    loads[owners[number]] += size;
  }
  for (Function &function : module) {
    if (!function.hasLocalLinkage())
      continue;
    function.setName(function.getName() + suffix);
    function.setLinkage(GlobalValue::ExternalLinkage);
    function.setVisibility(GlobalValue::HiddenVisibility);
  }
  raw_svector_ostream os(bitcode);
  WriteBitcodeToFile(module, os);
}

std::unique_ptr<Module> Partition::load(size_t part,
                                        LLVMContext &context) const {
  std::unique_ptr<Module> module = cantFail(
      getLazyBitcodeModule(MemoryBufferRef(bitcode, "model"), context));
  for (auto [function, owner] : zip_equal(*module, owners))
    if (owner != part && !function.isDeclaration())
      function.deleteBody();
  cantFail(module->materializeAll());

  // A part copies the local constants that it reads. The first has all others.
  for (GlobalVariable &global : module->globals())
    if (part != 0 && !global.hasLocalLinkage())
      global.setInitializer(nullptr);
  ModuleAnalysisManager analyses;
  GlobalDCEPass().run(*module, analyses);
  return module;
}
