//===- Destination.cpp - What kind of file to write, and where ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Destination.h"

#include "onnxcc/Support/Text.h"

#include "llvm/Support/Path.h"

using namespace llvm;
using namespace onnxcc;

static std::string getExtension(const CompileOptions &options) {
  return sys::path::extension(options.output).lower();
}

BinaryKind onnxcc::getBinaryKind(const CompileOptions &options) {
  if (getExtension(options) == ".a")
    return BinaryKind::Archive;
  return options.emit == Stage::Object || getExtension(options) == ".o"
             ? BinaryKind::Object
             : BinaryKind::Library;
}

Error onnxcc::completeDestination(CompileOptions &options) {
  std::string extension = getExtension(options);
  if (options.triple.empty())
    options.triple = extension == ".wasm"  ? "wasm32"
                     : extension == ".dll" ? "x86_64-windows"
                                           : "";
  Expected<const Platform &> platform = Platform::find(options.triple);
  if (!platform)
    return platform.takeError();
  if (options.emit < Stage::Object)
    return Error::success();

  if (!platform->isLinux() && getBinaryKind(options) != BinaryKind::Library)
    return createStringError("only Linux has objects and archives; for " +
                             platform->triple + ", write a " +
                             platform->getExtension() + " file");
  if (is_contained({".so", ".dll", ".wasm", ".js"}, extension) &&
      extension != platform->getExtension())
    return createStringError("the output is " + quote(options.output) +
                             ", but a library for " + platform->triple +
                             " ends in " + platform->getExtension());
  // A DLL goes to machines that are not known here. Input is read for each CPU.
  if (platform->system == System::Windows && options.cpus.empty() &&
      options.input != "-" && !StringRef(options.input).ends_with(".mlir"))
    options.cpus = {"x86-64-v3", "x86-64"};
  return Error::success();
}
