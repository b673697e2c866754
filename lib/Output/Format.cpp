//===- Format.cpp - What binary formats share -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Format.h"

#include "onnxcc/Support/Text.h"

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <fcntl.h>
#include <unistd.h>

using namespace llvm;
using namespace onnxcc;

std::string onnxcc::withExtension(StringRef file, StringRef extension) {
  SmallString<128> path(file);
  sys::path::replace_extension(path, extension);
  return path.str().str();
}

OutputFile &Format::addCompanion(StringRef extension) {
  return companions.emplace_back(
      withExtension(output.getDestination(), extension));
}

std::set<std::string> onnxcc::listMathFunctions() {
  constexpr StringLiteral functions =
      "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf "
      "erfc exp exp10 exp2 expm1 fabs floor fma fmax fmin fmod ldexp log log10 "
      "log1p log2 nearbyint pow rint round sin sincos sinh sqrt tan tanh trunc";
  std::set<std::string> symbols;
  for (StringRef function : split(functions, ' '))
    symbols.insert({function.str(), function.str() + "f"});
  return symbols;
}

Error onnxcc::runLinker(lld::DriverDef driver,
                        ArrayRef<std::string> arguments) {
  std::vector<const char *> words;
  for (const std::string &argument : arguments)
    words.push_back(argument.c_str());
  std::string log;
  raw_string_ostream os(log);
  if (lld::lldMain(words, os, os, driver).retCode)
    return createStringError("cannot link: " +
                             escapeText(StringRef(log).trim()));
  return Error::success();
}

LinkerPath::LinkerPath(StringRef file)
    : path(file), folder(open(sys::path::parent_path(file).str().c_str(),
                              O_PATH | O_CLOEXEC)) {
  if (file.contains('%'))
    path = ("/proc/self/fd/" + Twine(folder) + "/" + sys::path::filename(file))
               .str();
}

LinkerPath::~LinkerPath() { close(folder); }

Error onnxcc::appendText(OutputFile &file, StringRef contents) {
  return file.write([&](raw_ostream &os) { os << contents; });
}

Error onnxcc::appendFile(OutputFile &file, const Twine &path) {
  auto contents = MemoryBuffer::getFile(path, /*IsText=*/false,
                                        /*RequiresNullTerminator=*/false);
  if (!contents)
    return createFileError(path, contents.getError());
  return appendText(file, (*contents)->getBuffer());
}
