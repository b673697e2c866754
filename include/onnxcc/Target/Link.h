//===- Link.h - Links code, weights and the runtime, in this process ------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_TARGET_LINK_H
#define ONNXCC_TARGET_LINK_H

#include "onnxcc/Target/OutputFile.h"
#include "onnxcc/ToLLVM/Weights.h"

namespace onnxcc {

/// The bytes from the start of the first weight to the end of the last.
int64_t getTotalSize(llvm::ArrayRef<to_llvm::Weight> weights);

/// Streams an object file that holds `weights` in a read-only section.
void writeWeightsObject(llvm::ArrayRef<to_llvm::Weight> weights,
                        llvm::raw_ostream &os);

/// Links `objects` and the runtime into a library that needs only libc and
/// libm. Its entry is the function `librarySymbol`.
llvm::Error linkLibrary(llvm::ArrayRef<std::string> objects,
                        llvm::StringRef librarySymbol, OutputFile &output);

/// Merges `objects` and the runtime into one object, in which every hidden
/// symbol is local so that several models can link into one program.
llvm::Error linkObject(llvm::ArrayRef<std::string> objects, OutputFile &output);

} // namespace onnxcc

#endif // ONNXCC_TARGET_LINK_H
