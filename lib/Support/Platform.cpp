//===- Platform.cpp - The systems that we compile for ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Support/Platform.h"

#include "onnxcc/Support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/TargetParser/AArch64TargetParser.h"
#include "llvm/TargetParser/X86TargetParser.h"

using namespace llvm;
using namespace onnxcc;

static constexpr Platform platforms[] = {
    {"x86_64-unknown-linux-gnu", Architecture::X86, System::Glibc},
    {"aarch64-unknown-linux-gnu", Architecture::AArch64, System::Glibc},
    {"x86_64-unknown-linux-musl", Architecture::X86, System::Musl},
    {"aarch64-unknown-linux-musl", Architecture::AArch64, System::Musl},
    {"x86_64-pc-windows-msvc", Architecture::X86, System::Windows},
    {"wasm32-unknown-unknown", Architecture::WebAssembly, System::Web}};

const Platform &Platform::getHost() { return platforms[0]; }

Expected<const Platform &> Platform::find(StringRef triple) {
  // In the order of the enumerations.
  static constexpr StringLiteral machines[] = {" x86_64 amd64 x64",
                                               "aarch64 arm64", "wasm32 wasm"},
                                 systems[] = {
                                     " linux linux-gnu", "linux-musl musl",
                                     "windows windows-msvc windows-gnu mingw32",
                                     " unknown"};
  std::string lower = triple.trim().lower();
  if (StringRef(lower).starts_with("x86-64"))
    lower[3] = '_';
  auto [machine, system] = StringRef(lower).split('-');
  for (StringRef vendor : {"unknown-", "pc-", "w64-", "alpine-"})
    system.consume_front(vendor);
  for (const Platform &platform : platforms)
    if (is_contained(split(machines[to_underlying(platform.architecture)], ' '),
                     machine) &&
        is_contained(split(systems[to_underlying(platform.system)], ' '),
                     system))
      return platform;
  return createStringError("unknown target " + quote(triple) +
                           ", expected x86_64-linux-gnu, aarch64-linux-gnu, "
                           "x86_64-linux-musl, aarch64-linux-musl, "
                           "x86_64-windows or wasm32");
}

bool Platform::hasCPU(StringRef name) const {
  if (architecture == Architecture::X86)
    return X86::parseArchX86(name, /*Only64Bit=*/true) != X86::CK_None;
  return is_contained(listCPUs(), name);
}

SmallVector<StringRef> Platform::listCPUs() const {
  SmallVector<StringRef> names;
  switch (architecture) {
  case Architecture::X86:
    X86::fillValidCPUArchList(names, /*Only64Bit=*/true);
    break;
  case Architecture::AArch64:
    AArch64::fillValidCPUArchList(names);
    break;
  case Architecture::WebAssembly:
    names = {"simd128", "relaxed-simd"};
    break;
  }
  return names;
}
