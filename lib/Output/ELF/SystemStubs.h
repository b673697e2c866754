//===- SystemStubs.h - Stand-ins for libc and libm at link time -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_OUTPUT_ELF_SYSTEMSTUBS_H
#define ONNXCC_LIB_OUTPUT_ELF_SYSTEMSTUBS_H

#include "onnxcc/Support/Platform.h"

#include "llvm/Support/MemoryBufferRef.h"
#include "llvm/Support/raw_ostream.h"

namespace onnxcc {

/// Writes a `libc.so.6` that has what `runtime`, an object file, imports and
/// what LLVM's code may call.
void writeLibcStub(llvm::MemoryBufferRef runtime, const Platform &platform,
                   llvm::raw_ostream &os);

/// Writes a `libm.so.6` that has what LLVM's code may call.
void writeLibmStub(const Platform &platform, llvm::raw_ostream &os);

} // namespace onnxcc

#endif // ONNXCC_LIB_OUTPUT_ELF_SYSTEMSTUBS_H
