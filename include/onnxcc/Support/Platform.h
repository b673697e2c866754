//===- Platform.h - The systems that we compile for -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_SUPPORT_PLATFORM_H
#define ONNXCC_SUPPORT_PLATFORM_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace onnxcc {

enum class Architecture : uint8_t { X86, AArch64, WebAssembly };
enum class System : uint8_t { Glibc, Musl, Windows, Web };

/// There is one object for each, so addresses compare.
struct Platform {
  llvm::StringLiteral triple;
  Architecture architecture;
  System system;

  /// The one that the compiler runs on.
  static const Platform &getHost();
  /// Takes a triple as people write it. An empty one is the host's.
  static llvm::Expected<const Platform &> find(llvm::StringRef triple);

  bool isLinux() const {
    return system == System::Glibc || system == System::Musl;
  }
  /// Of a library, with the dot.
  llvm::StringRef getExtension() const {
    return isLinux() ? ".so" : system == System::Windows ? ".dll" : ".wasm";
  }
  bool hasCPU(llvm::StringRef name) const;
  llvm::SmallVector<llvm::StringRef> listCPUs() const;
};

} // namespace onnxcc

#endif // ONNXCC_SUPPORT_PLATFORM_H
