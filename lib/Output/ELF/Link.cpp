//===- Link.cpp - Links code, weights and the runtime, in this process ----===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Link.h"

#include "SystemStubs.h"

#include "onnxcc/Runtime/API.h"
#include "onnxcc/Support/Text.h"

#include "lld/Common/Driver.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ObjCopy/ConfigManager.h"
#include "llvm/ObjCopy/ObjCopy.h"
#include "llvm/Object/Binary.h"
#include "llvm/Support/Path.h"

#include <fcntl.h>
#include <unistd.h>

LLD_HAS_DRIVER(elf)

using namespace llvm;
using namespace onnxcc;

static StringRef getRuntime(const TargetInfo &target) {
  alignas(8) static constexpr char x86[] =
#include "X86Runtime.inc"
      ;
  alignas(8) static constexpr char aarch64[] =
#include "AArch64Runtime.inc"
      ;
  return target.isAArch64() ? StringRef(aarch64, sizeof(aarch64) - 1)
                            : StringRef(x86, sizeof(x86) - 1);
}

/// Links `objects`, the runtime, and whatever `flags` add.
static Error runLinker(ArrayRef<std::string> objects, const TargetInfo &target,
                       ArrayRef<std::string> flags, OutputFile &output) {
  OutputFile runtime(output.getDestination());
  if (Error error =
          runtime.write([&](raw_ostream &os) { os << getRuntime(target); }))
    return error;
  if (Error error = output.create())
    return error;

  // lld would take a `%` in the folder's name for a place to put a random
  // digit.
  std::string path = output.getPath();
  int folder =
      open(sys::path::parent_path(path).str().c_str(), O_PATH | O_CLOEXEC);
  auto closeFolder = make_scope_exit([&] { close(folder); });
  if (StringRef(path).contains('%'))
    path = ("/proc/self/fd/" + Twine(folder) + "/" + sys::path::filename(path))
               .str();

  std::vector<const char *> arguments = {
      "ld.lld", "--threads=1", "--no-mmap-output-file",
      "-o",     path.c_str(),  runtime.getPath().c_str()};
  for (const std::string &argument : concat<const std::string>(objects, flags))
    arguments.push_back(argument.c_str());
  std::string log;
  raw_string_ostream os(log);
  if (lld::lldMain(arguments, os, os, {{lld::Gnu, &lld::elf::link}}).retCode)
    return createStringError("cannot link: " +
                             escapeText(StringRef(log).trim()));
  return Error::success();
}

Error onnxcc::linkLibrary(ArrayRef<std::string> objects,
                          const TargetInfo &target, StringRef librarySymbol,
                          OutputFile &output) {
  OutputFile libc(output.getDestination()), libm(output.getDestination());
  if (Error error = libc.write([&](raw_ostream &os) {
        writeLibcStub(MemoryBufferRef(getRuntime(target), "runtime.o"), target,
                      os);
      }))
    return error;
  if (Error error =
          libm.write([&](raw_ostream &os) { writeLibmStub(target, os); }))
    return error;
  return runLinker(objects, target,
                   {"-shared", "-Bsymbolic", "-zdefs", "-znow", "-znoexecstack",
                    "--eh-frame-hdr", "--gc-sections",
                    "--defsym=" ONNXCC_LIBRARY_SYMBOL "=" + librarySymbol.str(),
                    "--as-needed", libm.getPath(), libc.getPath()},
                   output);
}

Error onnxcc::linkObject(ArrayRef<std::string> objects,
                         const TargetInfo &target, OutputFile &output) {
  OutputFile merged(output.getDestination());
  if (Error error = runLinker(objects, target, {"-r"}, merged))
    return error;
  auto binary = object::createBinary(merged.getPath());
  if (!binary)
    return binary.takeError();

  objcopy::ConfigManager config;
  config.ELF.LocalizeHidden = true;
  Error copied = Error::success();
  Error written = output.write([&](raw_ostream &os) {
    copied = joinErrors(
        std::move(copied),
        objcopy::executeObjcopyOnBinary(config, *binary->getBinary(), os));
  });
  return joinErrors(std::move(copied), std::move(written));
}
