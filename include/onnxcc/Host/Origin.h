//===- Origin.h - From a model to its libraries -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_HOST_ORIGIN_H
#define ONNXCC_HOST_ORIGIN_H

#include "onnxcc/Host/Failure.h"
#include "onnxcc/Host/Library.h"

#include <optional>

namespace onnxcc::host {

class Cache;
struct Source;

// Keys of the entries of a session's options.
inline constexpr char flushingKey[] = "session.set_denormal_as_zero",
                      memoryLimitKey[] = "onnxcc.memory_limit";

/// What ONNX Runtime's session options decide here.
struct SessionOptions {
  int32_t threads = 0;
  uint64_t seed = 0;
  bool keepsMemory = true;
  std::optional<std::string> profilePrefix;
  std::string optimizedPath;
  std::map<std::string, std::string> entries;
  /// For `onnx-translate`.
  std::vector<std::string> flags;
  /// Sizes by their names and by their denotations, if the model has them.
  std::map<std::string, int64_t> dims, denotations;
  /// By name: what replaces an initializer, and files of external data.
  std::map<std::string, std::shared_ptr<const std::string>> initializers, files;

  /// Copies the numeric `tensor`.
  void addInitializer(llvm::StringRef name, const onnxcc_value &tensor);
  void addFile(llvm::StringRef name, llvm::StringRef contents);
};

/// Whether a run option asks to give the memory back after the call.
bool asksToShrink(llvm::StringRef key, llvm::StringRef value);

/// How to get a library that the cache does not have.
struct Compiling {
  Poll poll = [] {};
  bool showsProgress = false;
  /// Whether it must go into the cache, where other users may read it if they
  /// may read the model.
  bool publishes = false;
};

/// A model, or a compiled library. Any threads may share it.
class Origin {
public:
  Origin(const Path &file, SessionOptions options);
  /// A library's bytes may have `companions`, the files beside it.
  Origin(std::string bytes, SessionOptions options,
         std::map<std::string, std::string> companions = {});

  /// The library for the session's options and for `flags`. Null if it is not
  /// in the cache, and there is no `compiling`.
  std::shared_ptr<Library> load(llvm::ArrayRef<std::string> flags,
                                const Compiling *compiling) const;

  /// Stands for ONNX Runtime's optimized model, if the options name a file.
  void saveCopy(const Library &library) const;

  bool isCompiled() const { return compiled; }
  /// Whether what is compiled stays for other processes.
  bool canKeep() const;
  const Settings &getSettings() const { return settings; }
  const std::string &getDigest() const { return digest; }
  /// What the user should know about the cache, or nothing.
  const std::string &getWarning() const { return warning; }

private:
  void prepare();
  std::string makeKey(llvm::ArrayRef<std::string> flags) const;
  std::vector<Source> build(const Path &library, std::vector<std::string> flags,
                            const Compiling &compiling) const;

  Path file;
  std::string name, bytes;
  std::map<std::string, std::string> companions;
  SessionOptions options;
  Settings settings;
  std::shared_ptr<const Cache> cache;
  int64_t start = getFileClock();
  std::string digest, warning;
  bool compiled = false;
};

} // namespace onnxcc::host

#endif // ONNXCC_HOST_ORIGIN_H
