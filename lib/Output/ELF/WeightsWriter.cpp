//===- WeightsWriter.cpp - Weights as an object or as a file --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// LLVM's object writers hold a whole section in memory. Our object has only one
// section with contents and one symbol, so we write it ourselves.
//
//===----------------------------------------------------------------------===//

#include "WeightsWriter.h"

#include "onnxcc/Runtime/ABI.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;
using namespace llvm::ELF;
using namespace onnxcc;

static_assert(endianness::native == endianness::little,
              "headers and weights are written in the host's byte order");

int64_t onnxcc::getTotalSize(ArrayRef<to_llvm::Weight> weights) {
  return weights.empty() ? 0 : weights.back().offset + weights.back().size;
}

static void writeWeight(const to_llvm::Weight &weight, raw_ostream &os) {
  ArrayRef<char> bytes = weight.data.getBytes();
  if (!weight.data.isSplat()) {
    os.write(bytes.data(), bytes.size());
    return;
  }
  std::string run(bytes.begin(), bytes.end());
  while (static_cast<int64_t>(run.size()) <
         std::min<int64_t>(weight.size, 1 << 16))
    run += run;
  for (int64_t left = weight.size; left > 0; left -= run.size())
    os << StringRef(run).take_front(left);
}

static void writeWeights(ArrayRef<to_llvm::Weight> weights, raw_ostream &os) {
  int64_t position = 0;
  for (const to_llvm::Weight &weight : weights) {
    os.write_zeros(weight.offset - position);
    writeWeight(weight, os);
    position = weight.offset + weight.size;
  }
}

uint64_t onnxcc::computeDigest(ArrayRef<to_llvm::Weight> weights) {
  SmallVector<uint64_t> parts;
  for (const to_llvm::Weight &weight : weights)
    parts.append({static_cast<uint64_t>(weight.offset),
                  xxh3_64bits(toStringRef(weight.data.getBytes()))});
  return xxh3_64bits(
      {reinterpret_cast<const uint8_t *>(parts.data()), parts.size_in_bytes()});
}

int64_t onnxcc::writeWeightsPart(ArrayRef<to_llvm::Weight> weights,
                                 uint64_t digest, raw_ostream &os) {
  static_assert(sizeof(OnnxccWeightsHeader) % OnnxccAlignment == 0);
  uint64_t size = getTotalSize(weights);
  OnnxccWeightsHeader header{
      ONNXCC_WEIGHTS_MAGIC, ONNXCC_WEIGHTS_VERSION, size, digest, {}};
  os.write(reinterpret_cast<const char *>(&header), sizeof(header));
  writeWeights(weights, os);
  uint64_t padded = alignTo(size, OnnxccAlignment);
  os.write_zeros(padded - size);
  return sizeof(header) + padded;
}

void onnxcc::writeWeightsObject(ArrayRef<to_llvm::Weight> weights,
                                StringRef symbolName, const TargetInfo &target,
                                raw_ostream &os) {
  std::string names(1, '\0');
  auto addName = [&](StringRef name) {
    Elf64_Word offset = names.size();
    names += name.str() + '\0';
    return offset;
  };

  enum : uint8_t { Data = 1, StackNote, Symbols, Names, SectionCount };
  struct Prefix {
    Elf64_Ehdr header;
    Elf64_Shdr sections[SectionCount];
    Elf64_Sym symbols[2];
  } prefix = {};

  Elf64_Ehdr &header = prefix.header;
  llvm::copy(StringRef(ElfMagic), header.e_ident);
  header.e_ident[EI_CLASS] = ELFCLASS64;
  header.e_ident[EI_DATA] = ELFDATA2LSB;
  header.e_ident[EI_VERSION] = header.e_version = EV_CURRENT;
  header.e_type = ET_REL;
  header.e_machine = target.isAArch64() ? EM_AARCH64 : EM_X86_64;
  header.e_ehsize = sizeof(header);
  header.e_shoff = offsetof(Prefix, sections);
  header.e_shentsize = sizeof(Elf64_Shdr);
  header.e_shnum = SectionCount;
  header.e_shstrndx = Names;

  Elf64_Sym &symbol = prefix.symbols[1];
  symbol.st_name = addName(symbolName);
  symbol.setBindingAndType(STB_GLOBAL, STT_OBJECT);
  symbol.st_other = STV_HIDDEN;
  symbol.st_shndx = Data;
  symbol.st_size = getTotalSize(weights);

  auto addSection = [&](unsigned index, StringRef name,
                        Elf64_Word type) -> Elf64_Shdr & {
    Elf64_Shdr &section = prefix.sections[index];
    section.sh_name = addName(name);
    section.sh_type = type;
    return section;
  };
  // Linkers keep a large section from coming between code and its data.
  Elf64_Shdr &data = addSection(
      Data, target.isAArch64() ? ".rodata" : ".lrodata", SHT_PROGBITS);
  // Without this one, a program would get an executable stack.
  addSection(StackNote, ".note.GNU-stack", SHT_PROGBITS);
  Elf64_Shdr &symbols = addSection(Symbols, ".symtab", SHT_SYMTAB);
  Elf64_Shdr &strings = addSection(Names, ".strtab", SHT_STRTAB);

  symbols.sh_offset = offsetof(Prefix, symbols);
  symbols.sh_size = sizeof(prefix.symbols);
  symbols.sh_entsize = sizeof(Elf64_Sym);
  symbols.sh_addralign = alignof(Elf64_Sym);
  symbols.sh_link = Names;
  symbols.sh_info = 1;
  strings.sh_offset = sizeof(prefix);
  strings.sh_size = names.size();
  data.sh_flags = target.isAArch64() ? SHF_ALLOC : SHF_ALLOC | SHF_X86_64_LARGE;
  data.sh_addralign = OnnxccAlignment;
  data.sh_offset = alignTo(sizeof(prefix) + names.size(), data.sh_addralign);
  data.sh_size = symbol.st_size;

  os.write(reinterpret_cast<const char *>(&prefix), sizeof(prefix)) << names;
  os.write_zeros(data.sh_offset - sizeof(prefix) - names.size());
  writeWeights(weights, os);
}
