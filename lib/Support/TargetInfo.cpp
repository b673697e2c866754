//===- TargetInfo.cpp - The CPU that code is generated for ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Support/TargetInfo.h"

#include "onnxcc/Support/Text.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/X86TargetParser.h"

#include <unistd.h>

using namespace mlir;
using namespace onnxcc;

static constexpr StringLiteral targetAttrName = "onnxcc.target";

/// Derives the register file from the features.
static TargetInfo describe(StringRef cpu, StringRef features) {
  TargetInfo target;
  target.triple = "x86_64-unknown-linux-gnu";
  target.cpu = cpu;
  target.features = features;
  auto has = [&](StringRef feature) {
    return llvm::is_contained(llvm::split(features, ','), feature);
  };
  target.hasFMA = has("+fma");
  if (has("+avx"))
    target.vectorBytes = 32;
  if (has("+avx512f") && has("+avx512vl") && has("+avx512bw")) {
    target.vectorBytes = 64;
    target.vectorRegisters = 32;
    target.hasMaskRegisters = true;
    target.l2Bytes = 1 << 20;
  }
  return target;
}

static std::string listFeatures(const llvm::StringMap<bool> &features) {
  SmallVector<std::string> list;
  for (const auto &[name, present] : features)
    list.push_back((present ? "+" : "-") + name.str());
  llvm::sort(list);
  return llvm::join(list, ",");
}

static TargetInfo describeHost() {
  StringRef cpu = llvm::sys::getHostCPUName();
  TargetInfo target = describe(cpu == "generic" ? "x86-64" : cpu,
                               listFeatures(llvm::sys::getHostCPUFeatures()));
  if (long bytes = sysconf(_SC_LEVEL1_DCACHE_SIZE); bytes > 0)
    target.l1Bytes = bytes;
  if (long bytes = sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0)
    target.l2Bytes = bytes;
  return target;
}

llvm::Expected<TargetInfo> TargetInfo::get(StringRef cpu) {
  if (cpu == "native")
    return describeHost();
  if (llvm::X86::parseArchX86(cpu, /*Only64Bit=*/true) == llvm::X86::CK_None) {
    SmallVector<StringRef> names;
    llvm::X86::fillValidCPUArchList(names, /*Only64Bit=*/true);
    return llvm::createStringError("unknown CPU " + quote(cpu) +
                                   ", expected native, " +
                                   llvm::join(names, ", "));
  }
  // The list for x86-64-v3 has avx2 and leaves avx implied.
  SmallVector<StringRef> listed;
  llvm::X86::getFeaturesForCPU(cpu, listed);
  llvm::StringMap<bool> features;
  for (StringRef feature : listed) {
    features[feature] = true;
    llvm::X86::updateImpliedFeatures(feature, /*Enabled=*/true, features);
  }
  return describe(cpu, listFeatures(features));
}

TargetInfo TargetInfo::of(Operation *op) {
  while (op->getParentOp())
    op = op->getParentOp();
  auto attr = op->getAttrOfType<DictionaryAttr>(targetAttrName);
  auto cpu = attr ? attr.getAs<StringAttr>("cpu") : StringAttr();
  auto features = attr ? attr.getAs<StringAttr>("features") : StringAttr();
  if (!cpu || !features) {
    static const TargetInfo host = describeHost();
    return host;
  }
  TargetInfo target = describe(cpu, features);
  if (auto bytes = attr.getAs<IntegerAttr>("l1_bytes"))
    target.l1Bytes = bytes.getInt();
  if (auto bytes = attr.getAs<IntegerAttr>("l2_bytes"))
    target.l2Bytes = bytes.getInt();
  return target;
}

void TargetInfo::attachTo(ModuleOp module) const {
  Builder b(module.getContext());
  module->setAttr(
      targetAttrName,
      b.getDictionaryAttr({{"cpu", b.getStringAttr(cpu)},
                           {"features", b.getStringAttr(features)},
                           {"l1_bytes", b.getI64IntegerAttr(l1Bytes)},
                           {"l2_bytes", b.getI64IntegerAttr(l2Bytes)}}));
}
