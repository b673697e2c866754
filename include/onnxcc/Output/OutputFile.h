//===- OutputFile.h - Files that appear whole or not at all ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_OUTPUT_OUTPUTFILE_H
#define ONNXCC_OUTPUT_OUTPUTFILE_H

#include "llvm/Support/Error.h"
#include "llvm/Support/raw_ostream.h"

#include <string>

namespace onnxcc {

/// A file that is written under a temporary name beside its destination. Unless
/// committed, it is removed on destruction or on a fatal signal.
class OutputFile {
public:
  /// "-" is the standard output. It and other devices are written in place.
  explicit OutputFile(llvm::StringRef destination);
  ~OutputFile();
  OutputFile(const OutputFile &) = delete;
  OutputFile &operator=(const OutputFile &) = delete;

  llvm::StringRef getDestination() const { return destination; }
  bool isWrittenInPlace() const { return inPlace; }

  /// Makes the file, empty. Whoever else fills it finds it at `getPath()`.
  llvm::Error create();
  const std::string &getPath() const { return path; }

  /// Makes the file if need be, and has `fill` add to its contents.
  llvm::Error write(llvm::function_ref<void(llvm::raw_ostream &)> fill);

  /// Replaces the first bytes that were written.
  llvm::Error rewriteStart(llvm::StringRef bytes);

  /// Puts the file in the place of its destination.
  llvm::Error commit();

private:
  llvm::Error describe(std::error_code error) const;

  std::string destination;
  /// The destination once links are followed.
  std::string target;
  std::string path;
  bool inPlace = false;
};

} // namespace onnxcc

#endif // ONNXCC_OUTPUT_OUTPUTFILE_H
