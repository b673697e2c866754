//===- LibraryFile.h - Checks a library before it is loaded ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_SUPPORT_LIBRARYFILE_H
#define ONNXCC_SUPPORT_LIBRARYFILE_H

#include <string>

namespace onnxcc {

/// The section in which a library of any format describes itself as text.
inline constexpr char summarySection[] = ".onnxcc";

/// Whether `path` is an ELF file whose end is missing or was never written.
/// `dlopen` maps such a file all the same, and the process dies of reading it.
bool isLibraryCutShort(const std::string &path);

} // namespace onnxcc

#endif // ONNXCC_SUPPORT_LIBRARYFILE_H
