//===- Cache.h - The folder of compiled libraries ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_HOST_CACHE_H
#define ONNXCC_LIB_HOST_CACHE_H

#include "onnxcc/Host/Failure.h"
#include "onnxcc/Host/Library.h"

namespace onnxcc::host {

/// A file that the compiler read, besides the model.
struct Source {
  /// Whether the name is relative to the model's folder.
  bool isData;
  std::string name;
};

struct Request {
  /// Covers all that decides the library, but for its sources.
  std::string key;
  /// Empty if the model is no file.
  Path model;
  Settings settings;
  /// Writes the library, and lists its sources. Without it, the cache is only
  /// searched.
  std::function<std::vector<Source>(const Path &library)> build;
  Poll poll;
  /// Whether other users may read a new entry.
  bool isPublic = false;
};

struct Entry {
  std::shared_ptr<Library> library;
  std::vector<Path> sources;
  /// Why the cache does not have it, or nothing.
  std::string problem;
};

class Cache {
public:
  /// The one that the environment names.
  Cache();

  /// A large file is read only if it has changed since it last was.
  std::string digest(const Path &path) const;

  Entry load(const Request &request) const;

  /// Why it is neither read nor written, or nothing.
  const std::string &getDistrust() const { return distrust; }

  bool isWritable() const;

  void noteCompiler(const Path &file) const;
  /// Empty if none is noted.
  Path recallCompiler() const;

private:
  bool makeFolder(const Path &path) const;
  Entry open(const Path &entry, const Request &request, bool &isDamaged) const;
  Entry find(const Path &stripe, const Request &request, bool isLocked) const;
  void add(const Path &draft, const Request &request,
           llvm::ArrayRef<Source> sources, int64_t start) const;
  void trim() const;

  /// Empty if there is none to use.
  Path folder;
  std::string distrust;
  size_t limit;
};

/// Reads a size such as `500M`, which `what` has.
size_t parseSize(llvm::StringRef text, llvm::StringRef what);

/// Fields that each end with a zero byte.
llvm::SmallVector<llvm::StringRef> splitFields(llvm::StringRef text);

} // namespace onnxcc::host

#endif // ONNXCC_LIB_HOST_CACHE_H
