//===- COFF.cpp - DLLs for Windows ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Description.h"
#include "../Format.h"

#include "onnxcc/Runtime/ABI.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Object/COFF.h"
#include "llvm/Object/COFFImportFile.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

LLD_HAS_DRIVER(coff)

using namespace llvm;
using namespace onnxcc;

namespace {
class COFFFormat : public Format {
public:
  COFFFormat(const Platform &platform, OutputFile &output)
      : Format(platform, output), header(addCompanion("h")),
        importLibrary(addCompanion("lib")) {}

  std::string wrapWeights(int64_t size) const override;
  Error checkSize(mlir::ModuleOp, const Signature &, int64_t weightBytes,
                  bool areInside) const override;
  Error link(const Parts &parts) override;

private:
  OutputFile &header, &importLibrary;
};

/// A DLL of the system, and what the runtime or LLVM's code may take from it.
struct Imports {
  StringLiteral library, symbols;
};
} // namespace

static constexpr Imports systemImports[] = {
    {"api-ms-win-core-synch-l1-2-0.dll", "WaitOnAddress WakeByAddressSingle"},
    {"kernel32.dll",
     "CloseHandle CreateFileMappingW CreateFileW CreateThread "
     "GetCurrentProcess GetCurrentThreadId GetFileSizeEx "
     "GetLogicalProcessorInformation GetModuleFileNameW GetModuleHandleExW "
     "GetProcessAffinityMask LCMapStringEx MapViewOfFile MultiByteToWideChar "
     "QueryPerformanceCounter QueryPerformanceFrequency SwitchToThread "
     "UnmapViewOfFile WaitForSingleObject WideCharToMultiByte"},
    {"ntdll.dll", "__chkstk"},
    {"ucrtbase.dll",
     "__stdio_common_vsprintf _aligned_free _aligned_malloc _create_locale "
     "_free_locale _strtod_l calloc free memcmp memcpy memmove memset strchr "
     "strcmp strcspn strlen strncmp strtoll strtoull"}};

std::string COFFFormat::wrapWeights(int64_t size) const {
  struct {
    object::coff_file_header header;
    object::coff_section section;
    object::coff_symbol16 symbol;
    support::ulittle32_t namesSize;
  } prefix = {};
  prefix.header.Machine = COFF::IMAGE_FILE_MACHINE_AMD64;
  prefix.header.NumberOfSections = 1;
  prefix.header.PointerToSymbolTable = offsetof(decltype(prefix), symbol);
  prefix.header.NumberOfSymbols = 1;
  prefix.symbol.Name.Offset.Offset = sizeof(prefix.namesSize);
  prefix.symbol.SectionNumber = 1;
  prefix.symbol.StorageClass = COFF::IMAGE_SYM_CLASS_EXTERNAL;
  prefix.namesSize = sizeof(prefix.namesSize) + weightsSymbol.size() + 1;
  size_t start =
      alignTo(sizeof(prefix) + weightsSymbol.size() + 1, OnnxccAlignment);
  copy(StringRef(".weights"), prefix.section.Name);
  prefix.section.SizeOfRawData = size;
  prefix.section.PointerToRawData = start;
  prefix.section.Characteristics = COFF::IMAGE_SCN_CNT_INITIALIZED_DATA |
                                   COFF::IMAGE_SCN_ALIGN_64BYTES |
                                   COFF::IMAGE_SCN_MEM_READ;
  std::string bytes(reinterpret_cast<const char *>(&prefix), sizeof(prefix));
  (bytes += weightsSymbol).resize(start);
  return bytes;
}

Error COFFFormat::checkSize(mlir::ModuleOp, const Signature &,
                            int64_t weightBytes, bool areInside) const {
  constexpr int64_t mostBytes = int64_t{1800} << 20;
  if (!areInside || weightBytes <= mostBytes)
    return Error::success();
  return createStringError("the weights have " + Twine(weightBytes) +
                           " bytes, which no DLL can hold; use --weights=file");
}

static Error writeImports(const Imports &imports, StringRef path) {
  std::set<std::string> symbols;
  if (imports.library == "ucrtbase.dll")
    symbols = listMathFunctions();
  for (StringRef symbol : split(imports.symbols, ' '))
    symbols.insert(symbol.str());
  std::vector<object::COFFShortExport> exports;
  for (const std::string &symbol : symbols)
    exports.emplace_back().Name = symbol;
  return object::writeImportLibrary(imports.library, path, exports,
                                    COFF::IMAGE_FILE_MACHINE_AMD64,
                                    /*MinGW=*/false);
}

Error COFFFormat::link(const Parts &parts) {
  static constexpr char runtimeBytes[] =
#include "WindowsRuntime.inc"
      ;
  // A DLL and its import library hold the name that it was linked under.
  SmallString<128> folder;
  if (std::error_code error = sys::fs::createUniqueDirectory("onnxcc", folder))
    return createStringError("cannot make a temporary folder: " +
                             error.message());
  auto clean =
      make_scope_exit([&] { (void)sys::fs::remove_directories(folder); });
  std::string linked =
      (folder + "/" + sys::path::filename(output.getDestination())).str();
  OutputFile runtime(output.getDestination());
  if (Error error = appendText(runtime, getEmbedded(runtimeBytes)))
    return error;

  std::string symbol = getLibrarySymbol(parts.name);
  std::vector<std::string> arguments = {"lld-link",
                                        "-dll",
                                        "-noentry",
                                        "-nodefaultlib",
                                        "-machine:x64",
                                        "-brepro",
                                        "-opt:ref",
                                        "-threads:1",
                                        "-lldignoreenv",
                                        "-out:" + linked,
                                        "-implib:" + linked + ".lib",
                                        "-export:" + symbol,
                                        "-export:" ONNXCC_LIBRARY_SYMBOL "=" +
                                            symbol + ",PRIVATE",
                                        runtime.getPath()};
  append_range(arguments, parts.objects);
  if (!parts.weights.empty())
    arguments.push_back(parts.weights);
  for (const Imports &imports : systemImports)
    if (Error error = writeImports(
            imports, arguments.emplace_back(linked + "." +
                                            imports.library.str() + ".a")))
      return error;
  if (Error error = runLinker({lld::WinLink, &lld::coff::link}, arguments))
    return error;
  if (Error error = appendFile(output, linked))
    return error;
  if (Error error = appendFile(importLibrary, linked + ".lib"))
    return error;
  return header.write(
      [&](raw_ostream &os) { writeHeader(parts.signature, parts.name, os); });
}

std::unique_ptr<Format> onnxcc::createCOFF(const Platform &platform,
                                           OutputFile &output) {
  return std::make_unique<COFFFormat>(platform, output);
}
