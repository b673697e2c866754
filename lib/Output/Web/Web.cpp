//===- Web.cpp - WebAssembly modules, and their JavaScript ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The weights are a custom section at the end, which the session copies into
// memory, so that the engine neither parses them nor keeps a second copy.
//
//===----------------------------------------------------------------------===//

#include "../Description.h"
#include "../Format.h"

#include "onnxcc/Runtime/API.h"
#include "onnxcc/Support/Text.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Object/Wasm.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/LEB128.h"
#include "llvm/Support/Path.h"

LLD_HAS_DRIVER(wasm)

using namespace llvm;
using namespace onnxcc;

/// `session.mjs` has these two too. It refuses a module of another version.
static constexpr uint32_t moduleVersion = 1;
static constexpr int64_t mostPages = 65535;
static constexpr int64_t memoryBytes = mostPages * wasm::WasmDefaultPageSize;

namespace {
class WebFormat : public Format {
public:
  WebFormat(const Platform &platform, OutputFile &output)
      : Format(platform, output), script(addCompanion("mjs")),
        types(addCompanion("d.mts")) {}

  std::string wrapWeights(int64_t size) const override;
  bool linksWeights() const override { return false; }
  Error checkSize(mlir::ModuleOp module, const Signature &signature,
                  int64_t weightBytes, bool) const override;
  Error link(const Parts &parts) override;

private:
  Error writeScript(const Parts &parts);

  OutputFile &script, &types;
};
} // namespace

/// The start of a custom section with `size` bytes.
static std::string beginSection(StringRef name, uint64_t size) {
  std::string bytes(1, wasm::WASM_SEC_CUSTOM);
  raw_string_ostream os(bytes);
  encodeULEB128(1 + name.size() + size, os, /*PadTo=*/5);
  os << static_cast<char>(name.size()) << name;
  return bytes;
}

std::string WebFormat::wrapWeights(int64_t size) const {
  return beginSection("onnxcc.weights", size);
}

/// The fewest bytes that a value can have.
static uint64_t countFewestBytes(const ValueInfo &value) {
  uint64_t bits = onnxcc_element_bits(value.elementType);
  for (int64_t extent : value.shape)
    bits = SaturatingMultiply<uint64_t>(bits,
                                        extent == ONNXCC_DYNAMIC ? 0 : extent);
  return bits / 8;
}

Error WebFormat::checkSize(mlir::ModuleOp module, const Signature &signature,
                           int64_t weightBytes, bool) const {
  constexpr uint64_t mostBufferBytes = 1U << 31, ownBytes = 16 << 20;
  uint64_t total = weightBytes;
  std::string problem;
  auto add = [&](const Twine &name, uint64_t bytes) {
    total = SaturatingAdd(total, bytes);
    if (bytes >= mostBufferBytes && problem.empty())
      problem = (name + " needs " + Twine(bytes) +
                 " bytes, and a buffer has less than 2 GiB")
                    .str();
  };
  for (const ValueInfo &input : signature.inputs)
    add("input " + quote(input.name), countFewestBytes(input));
  for (const ValueInfo &result : signature.outputs)
    add("output " + quote(result.name), countFewestBytes(result));
  module.walk([&](mlir::LLVM::CallOp call) {
    APInt bytes;
    if (call.getCallee() == "onnxccArena" &&
        mlir::matchPattern(call.getOperand(1), mlir::m_ConstantInt(&bytes)))
      add("its working memory", bytes.getZExtValue());
  });
  if (problem.empty() && total > memoryBytes - ownBytes)
    problem = "it needs " + utostr(total) + " bytes, " + itostr(weightBytes) +
              " of them for its weights, and there are 4 GiB";
  if (problem.empty())
    return Error::success();
  return createStringError(
      "the model is too large for the 32-bit memory of wasm32: " + problem);
}

/// A name as JavaScript's string. It can end no comment and no HTML element.
static std::string toLiteral(StringRef name) {
  std::string plain, literal;
  raw_string_ostream(plain)
      << json::Value(json::isUTF8(name) ? name.str() : json::fixUTF8(name));
  for (char c : plain)
    literal += c == '/' ? "\\/" : std::string(1, c);
  return literal;
}

Error WebFormat::writeScript(const Parts &parts) {
  static constexpr char session[] =
#include "WebSession.inc"
      ;
  static constexpr char declarations[] =
#include "WebTypes.inc"
      ;
  if (Error error = script.write([&](raw_ostream &os) {
        os << "// Written by onnx-translate.\nconst OWN_MODULE = "
           << toLiteral(sys::path::filename(output.getDestination())) << ";\n\n"
           << getEmbedded(session);
      }))
    return error;
  return types.write([&](raw_ostream &os) {
    os << "// Written by onnx-translate.\n";
    listValues(parts.signature, os);
    os << '\n' << getEmbedded(declarations);
  });
}

/// The size that the memory must have at first.
static Expected<uint32_t> countPages(StringRef path) {
  auto module = object::ObjectFile::createObjectFile(path);
  if (!module)
    return module.takeError();
  for (const wasm::WasmImport &import :
       cast<object::WasmObjectFile>(module->getBinary())->imports())
    if (import.Kind == wasm::WASM_EXTERNAL_MEMORY)
      return import.Memory.Minimum;
  llvm_unreachable("the module imports its memory");
}

Error WebFormat::link(const Parts &parts) {
  static constexpr char runtimeBytes[] =
#include "WebRuntime.inc"
      ;
  OutputFile runtime(output.getDestination());
  if (Error error = appendText(runtime, getEmbedded(runtimeBytes)))
    return error;
  if (Error error = output.create())
    return error;
  LinkerPath target(output.getPath());
  std::vector<std::string> arguments = {"wasm-ld",
                                        "--threads=1",
                                        "--fatal-warnings",
                                        "--no-entry",
                                        "--import-memory",
                                        "--shared-memory",
                                        "--max-memory=" + itostr(memoryBytes),
                                        "--stack-first",
                                        "-zstack-size=1048576",
                                        "--export=__stack_pointer",
                                        "--undefined=onnxccWebRun",
                                        "--strip-all",
                                        "--compress-relocations",
                                        "-o",
                                        target.path,
                                        runtime.getPath()};
  append_range(arguments, parts.objects);
  if (Error error = runLinker({lld::Wasm, &lld::wasm::link}, arguments))
    return error;

  Expected<uint32_t> pages = countPages(output.getPath());
  if (!pages)
    return pages.takeError();
  if (Error error = output.write([&](raw_ostream &os) {
        uint32_t layout[] = {moduleVersion, *pages};
        os << beginSection("onnxcc.layout", sizeof layout);
        os.write(reinterpret_cast<const char *>(layout), sizeof layout);
        os << beginSection(summarySection, parts.summary.size())
           << parts.summary;
      }))
    return error;
  if (!parts.weights.empty())
    if (Error error = appendFile(output, parts.weights))
      return error;
  return writeScript(parts);
}

std::unique_ptr<Format> onnxcc::createWeb(const Platform &platform,
                                          OutputFile &output) {
  return std::make_unique<WebFormat>(platform, output);
}
