//===- Backend.cpp - LLVM's back end for a target -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Backend.h"

#include "onnxcc/Codegen/Machine/DotProducts.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/IR/Function.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"

using namespace llvm;
using namespace onnxcc;

/// What any kernel gains from. The others are for the kernels that ask for
/// them.
static constexpr StringLiteral commonFeatures =
    "avx avx2 avx512bw avx512cd avx512dq avx512f avx512vl bmi bmi2 evex512 "
    "f16c fma lzcnt popcnt sse sse2 sse3 sse4.1 sse4.2 ssse3 "
    "fp-armv8 neon relaxed-simd simd128";

#define INITIALIZE(name)                                                       \
  LLVMInitialize##name##TargetInfo();                                          \
  LLVMInitialize##name##Target();                                              \
  LLVMInitialize##name##TargetMC();                                            \
  LLVMInitialize##name##AsmPrinter()

Backend::Backend(const TargetInfo &target, ArrayRef<StringRef> intrinsics)
    : target(target) {
  StringSet<> wanted(from_range, split(commonFeatures, ' '));
  for (StringRef name : intrinsics)
    if (const DotProduct *instruction = DotProduct::find(target, name))
      wanted.insert(instruction->feature);
  SmallVector<std::string> used = target.getRequiredFeatures();
  erase_if(used,
           [&](StringRef name) { return !wanted.contains(name.substr(1)); });
  switch (target.platform->architecture) {
  case Architecture::X86:
    INITIALIZE(X86);
    break;
  case Architecture::AArch64:
    INITIALIZE(AArch64);
    break;
  case Architecture::WebAssembly:
    INITIALIZE(WebAssembly);
    // Every engine that has vectors has these.
    used.append({"+mutable-globals", "+nontrapping-fptoint", "+sign-ext"});
    break;
  }
  features = join(used, ",");
  // Since Zen 3 and Ice Lake, a branch to a narrower division saves nothing.
  tunedFeatures = target.has("vaes") ? features + ",-idivq-to-divl" : features;
}

StringRef Backend::getBaseline() const {
  return target.is(Architecture::X86)       ? "x86-64"
         : target.is(Architecture::AArch64) ? "generic"
                                            : "mvp";
}

std::unique_ptr<TargetMachine> Backend::createMachine() const {
  std::string error;
  Triple triple(target.platform->triple);
  const Target *backend = TargetRegistry::lookupTarget(triple, error);
  assert(backend && "TargetInfo names only targets that we have");
  return std::unique_ptr<TargetMachine>(backend->createTargetMachine(
      triple, getBaseline(), features, TargetOptions(),
      triple.isWasm() ? Reloc::Static : Reloc::PIC_, CodeModel::Small,
      CodeGenOptLevel::Default));
}

void Backend::setAttributes(Function &function) const {
  function.setDoesNotThrow();
  if (function.isDeclaration())
    return;
  function.setLinkage(GlobalValue::InternalLinkage);
  function.addFnAttr(Attribute::NoInline);
  // A CPU's name would imply all its features.
  function.addFnAttr("target-cpu", getBaseline());
  function.addFnAttr("target-features", tunedFeatures);
  if (target.is(Architecture::WebAssembly))
    return;
  function.addFnAttr("tune-cpu", target.cpu);
  // Profilers and debuggers can then walk the stack.
  function.setUWTableKind(UWTableKind::Async);
  // Some CPUs' tuning would split each 512-bit vector in two.
  std::string bits = std::to_string(target.vectorBytes * 8);
  function.addFnAttr("min-legal-vector-width", bits);
  function.addFnAttr("prefer-vector-width", bits);
}
