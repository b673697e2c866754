//===- Files.h - Reading, writing and digesting files -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_HOST_FILES_H
#define ONNXCC_HOST_FILES_H

#include "llvm/ADT/StringRef.h"

#include <filesystem>
#include <memory>
#include <string>

namespace onnxcc::host {

using Path = std::filesystem::path;

/// Throws a `Load` failure with the cause that `errno` has.
[[noreturn]] void failOn(const Path &path);

/// A file that is open, and that child processes do not get.
class File {
public:
  File(const Path &path, int flags);
  ~File();
  File(const File &) = delete;
  File &operator=(const File &) = delete;

  size_t getSize() const;
  /// Fewer bytes only at the end of the file.
  std::string read(size_t offset, size_t count) const;

  const Path path;
  const int descriptor;
};

void writeFile(const Path &path, llvm::StringRef contents);

/// A file's contents, whatever becomes of its name. It holds no descriptor.
class Mapping {
public:
  explicit Mapping(const Path &path);
  llvm::StringRef get() const { return {data.get(), size}; }

private:
  std::shared_ptr<char> data;
  size_t size;
};

/// A new folder that only this user can enter, until it is destroyed.
class TemporaryFolder {
public:
  explicit TemporaryFolder(
      const Path &parent = std::filesystem::temp_directory_path());
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder &) = delete;
  TemporaryFolder &operator=(const TemporaryFolder &) = delete;

  Path path;
};

/// Equal contents have equal digests, in memory and in a file.
std::string digestBytes(llvm::StringRef bytes);
std::string digestFile(const File &file);

/// Nanoseconds on the clock that stamps files.
int64_t getFileClock();

/// When the file's contents, or its link, last changed.
int64_t getChangeTime(const Path &path);

} // namespace onnxcc::host

#endif // ONNXCC_HOST_FILES_H
