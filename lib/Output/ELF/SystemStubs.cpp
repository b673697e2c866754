//===- SystemStubs.cpp - Stand-ins for libc and libm at link time ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A stub has a library's name and symbols and no code. That gives the output
// its NEEDED entries with no sysroot, and lets the linker refuse any symbol
// that would be missing at load time.
//
//===----------------------------------------------------------------------===//

#include "SystemStubs.h"

#include "../Format.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/StringTableBuilder.h"
#include "llvm/Object/ELF.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/ObjectYAML/yaml2obj.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/YAMLTraits.h"

#include <set>

using namespace llvm;
using namespace onnxcc;

namespace {
struct Version {
  StringRef name;
  /// Separated by spaces.
  StringRef symbols;
};
} // namespace

// A reference without a version binds to glibc's oldest. For these symbols that
// one is slower, or has another interface.
static constexpr Version libcVersions[] = {
    {"GLIBC_2.3.2", "pthread_cond_broadcast pthread_cond_destroy "
                    "pthread_cond_init pthread_cond_signal "
                    "pthread_cond_timedwait pthread_cond_wait"},
    {"GLIBC_2.3.4", "sched_getaffinity sched_setaffinity"},
    {"GLIBC_2.14", "memcpy"}};
static constexpr Version libmVersions[] = {
    {"GLIBC_2.27", "exp2f expf log2f logf powf"},
    {"GLIBC_2.29", "exp exp2 log log2 pow"}};

static void writeStub(StringRef soname, const std::set<std::string> &symbols,
                      ArrayRef<Version> versions, const Platform &platform,
                      raw_ostream &os) {
  // The first definition is the library itself, and stands for no version.
  std::string definitions, indices = "0", entries;
  StringMap<unsigned> versionOf;
  StringTableBuilder strings(StringTableBuilder::ELF);
  auto define = [&](unsigned index, StringRef name) {
    strings.add(name);
    definitions += formatv("{{VersionNdx: {0}, Hash: {1}, Names: [{2}]},",
                           index, object::hashSysV(name), name);
  };
  define(ELF::VER_NDX_GLOBAL, soname);
  for (auto [index, version] : enumerate(versions)) {
    define(index + 2, version.name);
    for (StringRef symbol : split(version.symbols, ' '))
      versionOf[symbol] = index + 2;
  }
  for (const std::string &symbol : symbols) {
    strings.add(symbol);
    indices += "," + utostr(std::max(versionOf.lookup(symbol), 1U));
    entries += "{Name: " + symbol +
               ", Type: STT_FUNC, Section: .text, Binding: STB_GLOBAL},";
  }

  // The soname is an offset into the strings, which yaml2obj lays out so.
  strings.finalize();
  std::string text = formatv(
      R"(--- !ELF
FileHeader:
  {{Class: ELFCLASS64, Data: ELFDATA2LSB, Type: ET_DYN, Machine: {4}}
Sections:
  - {{Name: .text, Type: SHT_PROGBITS}
  - {{Name: .gnu.version, Type: SHT_GNU_versym, AddressAlign: 2, Entries: [{0}]}
  - {{Name: .gnu.version_d, Type: SHT_GNU_verdef, AddressAlign: 4, Entries: [{1}]}
  - {{Name: .dynamic, Type: SHT_DYNAMIC, AddressAlign: 8,
     Entries: [{{Tag: DT_SONAME, Value: {2}}]}
DynamicSymbols: [{3}]
)",
      indices, definitions, strings.getOffset(soname), entries,
      platform.architecture == Architecture::X86 ? "EM_X86_64" : "EM_AARCH64");
  yaml::Input input(text);
  [[maybe_unused]] bool isWritten =
      yaml::convertYAML(input, os, [](const Twine &) {});
  assert(isWritten && "the stub's description is malformed");
}

void onnxcc::writeLibcStub(MemoryBufferRef runtime, const Platform &platform,
                           raw_ostream &os) {
  std::set<std::string> symbols = {"bcmp", "memcmp", "memcpy", "memmove",
                                   "memset"};
  auto object = cantFail(object::ObjectFile::createObjectFile(runtime));
  for (const object::SymbolRef &symbol : object->symbols())
    if (cantFail(symbol.getFlags()) & object::SymbolRef::SF_Undefined)
      symbols.insert(cantFail(symbol.getName()).str());
  // musl has one library, and no versions.
  if (platform.system == System::Musl) {
    symbols.merge(listMathFunctions());
    return writeStub("libc.so", symbols, {}, platform, os);
  }
  // The port to AArch64 is younger than all those versions.
  writeStub("libc.so.6", symbols,
            platform.architecture == Architecture::X86 ? libcVersions
                                                       : ArrayRef<Version>(),
            platform, os);
}

void onnxcc::writeLibmStub(const Platform &platform, raw_ostream &os) {
  writeStub("libm.so.6", listMathFunctions(), libmVersions, platform, os);
}
