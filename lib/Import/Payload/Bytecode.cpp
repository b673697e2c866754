//===- Bytecode.cpp - Reads StableHLO's portable bytecode -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Bytecode.h"

#include "onnxcc/Support/Text.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/MemoryBufferRef.h"
#include "llvm/Support/VersionTuple.h"

#include <malloc.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace mlir;

namespace onnxcc::payload {

/// The newest version of StableHLO whose every op we know of.
static constexpr llvm::VersionTuple newestVersion(1, 27, 4);

llvm::Error makeDamagedError(const Twine &reason) {
  return llvm::createStringError("the StableHLO payload is damaged: " + reason +
                                 "; export it again");
}

static llvm::Error makeTooNewError(llvm::VersionTuple version) {
  return llvm::createStringError(
      "the StableHLO payload is too new: its version is " +
      version.getAsString() + ", expected at most " +
      newestVersion.getAsString() + "; export it with an older JAX");
}

/// The producer's name follows the magic number and one byte.
static std::optional<llvm::VersionTuple> getVersion(StringRef bytes) {
  StringRef producer = bytes.substr(5, 64).split('\0').first;
  llvm::VersionTuple version;
  if (!producer.consume_front("StableHLO_v") || version.tryParse(producer))
    return std::nullopt;
  return version;
}

/// Gives the reader's first complaint, if it fails.
static std::optional<std::string> parse(llvm::MemoryBufferRef buffer,
                                        Block &block, MLIRContext *context) {
  std::string complaint;
  ScopedDiagnosticHandler handler(context, [&](Diagnostic &diagnostic) {
    if (complaint.empty())
      complaint = escapeText(StringRef(diagnostic.str()).take_front(200));
  });
  auto restore = llvm::make_scope_exit(
      [context, before = context->allowsUnregisteredDialects()] {
        context->allowUnregisteredDialects(before);
      });
  context->allowUnregisteredDialects();

  ParserConfig config(context, /*verifyAfterParse=*/false);
  config.getBytecodeReaderConfig().attachTypeCallback(
      [](DialectBytecodeReader &reader, StringRef dialect, Type &type) {
        return success(dialect == "builtin" || (type = readType(reader)));
      });
  config.getBytecodeReaderConfig().attachAttributeCallback(
      [](DialectBytecodeReader &reader, StringRef dialect, Attribute &attr) {
        if (dialect == "builtin")
          return success();
        attr =
            dialect == "vhlo" ? readAttribute(reader) : skipAttribute(reader);
        return success(attr != nullptr);
      });
  if (succeeded(readBytecodeFile(buffer, &block, config)))
    return std::nullopt;
  return complaint;
}

/// MLIR's reader trusts the counts and the references in a file, so that one
/// wrong byte can crash it or have it fill the memory. A child process, whose
/// memory is in proportion to the file, goes first.
static bool isSafeToParse(llvm::MemoryBufferRef buffer, MLIRContext *context) {
  pid_t child = fork();
  if (child == 0) {
    struct mallinfo2 heap = mallinfo2();
    rlim_t bytes = heap.arena + heap.hblkhd + (256 << 20) +
                   std::min<rlim_t>(100 * buffer.getBufferSize(), 1 << 30) +
                   2 * buffer.getBufferSize();
    rlim_t seconds = 5 + buffer.getBufferSize() / (10 << 20);
    rlimit memory = {bytes, bytes}, time = {seconds, seconds}, nothing = {0, 0};
    // AddressSanitizer's own mappings are beyond any limit.
    if (!LLVM_ADDRESS_SANITIZER_BUILD)
      setrlimit(RLIMIT_DATA, &memory);
    setrlimit(RLIMIT_CPU, &time);
    setrlimit(RLIMIT_CORE, &nothing);
    close(STDERR_FILENO);
    (void)parse(buffer, *std::make_unique<Block>(), context);
    _exit(0);
  }
  int status = 0;
  llvm::sys::RetryAfterSignal(-1, waitpid, child, &status, 0);
  return status == 0;
}

llvm::Expected<std::unique_ptr<Block>> readBytecode(StringRef bytes,
                                                    MLIRContext *context) {
  llvm::MemoryBufferRef buffer(bytes, "payload");
  std::optional<llvm::VersionTuple> version = getVersion(bytes);
  if (!isBytecode(buffer) || !version)
    return llvm::createStringError(
        "the payload is not portable StableHLO bytecode, or is damaged; "
        "expected the bytes of `mlir_module_serialized` from jax.export");
  // Within a major version an op keeps its meaning, or gets another name.
  if (version->getMajor() > newestVersion.getMajor())
    return makeTooNewError(*version);

  registerProperties(context);
  auto block = std::make_unique<Block>();
  std::optional<std::string> complaint = isSafeToParse(buffer, context)
                                             ? parse(buffer, *block, context)
                                             : "its parts do not fit together";
  if (!complaint)
    return block;
  return *version > newestVersion ? makeTooNewError(*version)
                                  : makeDamagedError(*complaint);
}

} // namespace onnxcc::payload
