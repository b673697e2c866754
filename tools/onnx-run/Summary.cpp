//===- Summary.cpp - Describing a library of any target -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Summary.h"

#include "onnxcc/Support/LibraryFile.h"

#include "llvm/Object/Archive.h"
#include "llvm/Object/COFF.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Object/Wasm.h"

using namespace llvm;
using namespace llvm::object;

/// `createBinary` would bring in all of LLVM's IR, for bitcode.
static Expected<std::unique_ptr<ObjectFile>> openObject(MemoryBufferRef file) {
  StringRef bytes = file.getBuffer();
  if (bytes.starts_with("MZ"))
    return ObjectFile::createCOFFObjectFile(file);
  if (bytes.starts_with(StringRef(wasm::WasmMagic, sizeof wasm::WasmMagic)))
    return ObjectFile::createWasmObjectFile(file);
  if (bytes.starts_with(ELF::ElfMagic))
    return ObjectFile::createELFObjectFile(file);
  Expected<std::unique_ptr<Archive>> archive = Archive::create(file);
  if (!archive)
    return archive.takeError();
  Error error = Error::success();
  Archive::child_iterator first = (*archive)->child_begin(error);
  if (error)
    return error;
  if ((*archive)->isThin() || first == (*archive)->child_end())
    return createStringError("the archive has no object");
  Expected<MemoryBufferRef> member = first->getMemoryBufferRef();
  return member ? openObject(*member) : member.takeError();
}

std::optional<std::string> onnxcc::run::readSummary(StringRef path) {
  auto file = MemoryBuffer::getFile(path, /*IsText=*/false,
                                    /*RequiresNullTerminator=*/false);
  auto object = file ? expectedToOptional(openObject(**file)) : std::nullopt;
  if (!object)
    return std::nullopt;
  for (const SectionRef &section : (*object)->sections()) {
    if (expectedToOptional(section.getName()) != summarySection)
      continue;
    std::string text;
    for (char c : expectedToOptional(section.getContents()).value_or(""))
      if (c != 0)
        text += c == '\n' || static_cast<uint8_t>(c) >= ' ' ? c : '?';
    return text;
  }
  return std::nullopt;
}
