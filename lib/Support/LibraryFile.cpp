//===- LibraryFile.cpp - Checks a library before it is loaded -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Support/LibraryFile.h"

#include <cstdio>
#include <cstring>
#include <elf.h>
#include <memory>

template <typename T>
static bool readAt(std::FILE *file, uint64_t offset, T &value) {
  return std::fseek(file, static_cast<long>(offset), SEEK_SET) == 0 &&
         std::fread(&value, sizeof value, 1, file) == 1;
}

bool onnxcc::isLibraryCutShort(const std::string &path) {
  std::unique_ptr<std::FILE, int (*)(std::FILE *)> file(
      std::fopen(path.c_str(), "rbe"), std::fclose);
  char magic[SELFMAG];
  if (!file || !readAt(file.get(), 0, magic) ||
      std::memcmp(magic, ELFMAG, SELFMAG) != 0)
    return false;
  Elf64_Ehdr header;
  if (!readAt(file.get(), 0, header))
    return true;
  if (header.e_ident[EI_CLASS] != ELFCLASS64 ||
      header.e_ident[EI_DATA] != ELFDATA2LSB)
    return false;

  for (uint64_t i = 0; i < header.e_phnum; ++i) {
    Elf64_Phdr segment;
    char last = 0;
    if (!readAt(file.get(), header.e_phoff + i * sizeof segment, segment) ||
        (segment.p_filesz != 0 &&
         !readAt(file.get(), segment.p_offset + segment.p_filesz - 1, last)))
      return true;
  }
  // The table of sections ends the file, and only its first entry is empty.
  Elf64_Shdr section;
  return header.e_shnum > 1 &&
         (!readAt(file.get(),
                  header.e_shoff + (header.e_shnum - 1) * sizeof section,
                  section) ||
          section.sh_type == SHT_NULL);
}
