//===- Bytecode.cpp - Reads StableHLO's portable bytecode -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Bytecode.h"

#include "onnxcc/Support/Text.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Parallel.h"
#include "llvm/Support/VersionTuple.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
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

/// A child inherits the stacks of the threads that parsed the model.
static size_t countStackBytes() {
  pthread_attr_t defaults;
  size_t each = 0;
  pthread_attr_init(&defaults);
  pthread_attr_getstacksize(&defaults, &each);
  pthread_attr_destroy(&defaults);
  return each * llvm::parallel::strategy.compute_thread_count();
}

/// Bounds this process in proportion to the `size` of a payload.
static void limitResources(size_t size) {
  struct mallinfo2 heap = mallinfo2();
  rlim_t bytes = heap.arena + heap.hblkhd + countStackBytes() + (256 << 20) +
                 std::min<rlim_t>(100 * size, 1 << 30) + 3 * size;
  rlim_t seconds = 5 + size / (10 << 20);
  rlimit memory = {bytes, bytes}, time = {seconds, seconds}, nothing = {0, 0};
  // AddressSanitizer's own mappings are beyond any limit.
  if (!LLVM_ADDRESS_SANITIZER_BUILD)
    setrlimit(RLIMIT_DATA, &memory);
  setrlimit(RLIMIT_CPU, &time);
  setrlimit(RLIMIT_CORE, &nothing);
}

/// Writes the payload's op again, or else a complaint.
static void rewrite(llvm::MemoryBufferRef buffer, MLIRContext *context,
                    llvm::raw_ostream &output) {
  Block block;
  BytecodeWriterConfig config;
  // In this version the properties are among the attributes.
  config.setDesiredBytecodeVersion(1);
  if (std::optional<std::string> complaint = parse(buffer, block, context))
    output << *complaint;
  else if (!llvm::hasSingleElement(block) ||
           failed(writeBytecodeToFile(&block.front(), output, config)))
    output << "it is not one module";
  output.flush();
}

/// MLIR's reader trusts the counts and the references in a file, so that one
/// wrong byte can have it fill the memory, or write outside its buffers and go
/// on. Only a child process reads the file, and this one reads what MLIR's
/// writer made of it.
static std::optional<std::string>
parseApart(llvm::MemoryBufferRef buffer, Block &block, MLIRContext *context) {
  int descriptor = memfd_create("payload", MFD_CLOEXEC);
  llvm::raw_fd_ostream file(descriptor, /*shouldClose=*/true);
  pid_t child = fork();
  if (child == 0) {
    limitResources(buffer.getBufferSize());
    close(STDERR_FILENO);
    rewrite(buffer, context, file);
    _exit(file.has_error());
  }
  int status = -1;
  if (child > 0)
    llvm::sys::RetryAfterSignal(-1, waitpid, child, &status, 0);
  auto answer = llvm::MemoryBuffer::getOpenFile(
      descriptor, "payload", -1, /*RequiresNullTerminator=*/false);
  if (status != 0 || !answer)
    return "its parts do not fit together";
  return isBytecode(**answer) ? parse(**answer, block, context)
                              : (*answer)->getBuffer().str();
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
  std::optional<std::string> complaint = parseApart(buffer, *block, context);
  if (!complaint)
    return block;
  return *version > newestVersion ? makeTooNewError(*version)
                                  : makeDamagedError(*complaint);
}

} // namespace onnxcc::payload
