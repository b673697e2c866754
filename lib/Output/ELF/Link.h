//===- Link.h - Linking in this process -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_OUTPUT_ELF_LINK_H
#define ONNXCC_LIB_OUTPUT_ELF_LINK_H

#include "onnxcc/Codegen/Machine/TargetInfo.h"
#include "onnxcc/Output/OutputFile.h"

namespace onnxcc {

/// Links `objects` and the runtime into a library that needs only libc and
/// libm. Its entry is the function `librarySymbol`.
llvm::Error linkLibrary(llvm::ArrayRef<std::string> objects,
                        const TargetInfo &target, llvm::StringRef librarySymbol,
                        OutputFile &output);

/// Merges `objects` and the runtime into one object, in which every hidden
/// symbol is local so that several models can link into one program.
llvm::Error linkObject(llvm::ArrayRef<std::string> objects,
                       const TargetInfo &target, OutputFile &output);

} // namespace onnxcc

#endif // ONNXCC_LIB_OUTPUT_ELF_LINK_H
