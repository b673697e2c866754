//===- Npz.cpp - NumPy's format for several arrays ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// It is a ZIP archive of `.npy` files, which PKWARE's APPNOTE.TXT specifies.
//
//===----------------------------------------------------------------------===//

#include "Files.h"

#include "onnxcc/Support/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/DataExtractor.h"

#include <zlib.h>

using namespace llvm;
using namespace onnxcc::run;

namespace {
struct Entry {
  StringRef name;
  uint64_t size, storedSize, offset, method, checksum;
};

/// Reads little-endian numbers, and zeros past the end.
struct Record {
  uint64_t get(uint64_t offset, uint32_t width) const {
    return DataExtractor(bytes, /*IsLittleEndian=*/true, 0)
        .getUnsigned(&offset, width);
  }
  StringRef bytes;
};
} // namespace

/// A number that does not fit 32 bits is in one of the entry's `extras`.
static void widen(Entry &entry, Record extras) {
  for (; !extras.bytes.empty();
       extras.bytes = extras.bytes.substr(4 + extras.get(2, 2))) {
    uint64_t next = 4;
    for (uint64_t *number : {&entry.size, &entry.storedSize, &entry.offset})
      if (extras.get(0, 2) == 1 && *number == UINT32_MAX)
        *number = extras.get(std::exchange(next, next + 8), 8);
  }
}

static Expected<std::vector<Entry>> listEntries(StringRef archive) {
  size_t end = archive.rfind("PK\5\6");
  if (end == StringRef::npos)
    return makeError("this is not a NumPy archive, or it is cut short");
  uint64_t start = Record{archive}.get(end + 16, 4);
  if (start == UINT32_MAX)
    start = Record{archive.substr(archive.rfind("PK\6\6"))}.get(48, 8);
  std::vector<Entry> entries;
  for (Record next = {archive.substr(start)};
       next.bytes.starts_with("PK\1\2");) {
    uint64_t nameEnd = 46 + next.get(28, 2),
             extrasEnd = nameEnd + next.get(30, 2);
    Entry entry = {next.bytes.slice(46, nameEnd),
                   next.get(24, 4),
                   next.get(20, 4),
                   next.get(42, 4),
                   next.get(10, 2),
                   next.get(16, 4)};
    widen(entry, {next.bytes.slice(nameEnd, extrasEnd)});
    entry.name.consume_back(".npy");
    entries.push_back(entry);
    next.bytes = next.bytes.substr(extrasEnd + next.get(32, 2));
  }
  return entries;
}

static Expected<OwnedValue> readEntry(StringRef archive, const Entry &entry) {
  Record header = {archive.substr(entry.offset)};
  StringRef bytes = header.bytes.substr(
      30 + header.get(26, 2) + header.get(28, 2), entry.storedSize);
  std::string inflated;
  if (entry.method == Z_DEFLATED) {
    z_stream stream = {};
    inflateInit2(&stream, -MAX_WBITS);
    std::array<char, 1 << 16> part;
    for (int status = Z_OK; status == Z_OK && inflated.size() <= entry.size;) {
      StringRef rest = bytes.substr(stream.total_in, part.size());
      stream.next_in = const_cast<Bytef *>(rest.bytes_begin());
      stream.avail_in = rest.size();
      stream.next_out = reinterpret_cast<Bytef *>(part.data());
      stream.avail_out = part.size();
      status = inflate(&stream, Z_NO_FLUSH);
      inflated.append(part.data(), part.size() - stream.avail_out);
    }
    inflateEnd(&stream);
    bytes = inflated;
  }
  if (bytes.size() != entry.size ||
      crc32_z(0, bytes.bytes_begin(), bytes.size()) != entry.checksum)
    return makeError("the array {0} is damaged", onnxcc::quote(entry.name));
  return parseNpy(bytes);
}

Expected<OwnedValue> onnxcc::run::parseNpz(StringRef bytes, StringRef name,
                                           std::optional<size_t> position) {
  Expected<std::vector<Entry>> entries = listEntries(bytes);
  if (!entries)
    return entries.takeError();
  if (!position && entries->size() == 1)
    return readEntry(bytes, entries->front());
  for (const std::string &wanted :
       {name.str(), position ? "arr_" + std::to_string(*position) : name.str()})
    for (const Entry &entry : *entries)
      if (entry.name == wanted)
        return readEntry(bytes, entry);
  std::string names = join(
      map_range(*entries,
                [](const Entry &entry) { return onnxcc::quote(entry.name); }),
      ", ");
  return makeError("no array has that name; the names are: {0}",
                   names.empty() ? "none" : names);
}
