//===- Parse.cpp - A binary model's bytes to its messages -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Parsing copies the weights, so the graph's nodes and initializers are parsed
// on all cores.
//
//===----------------------------------------------------------------------===//

#include "Importer.h"

#include "onnx/onnx_pb.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/LEB128.h"
#include "llvm/Support/Parallel.h"
#include "llvm/Support/Process.h"

#include <sys/mman.h>

using namespace mlir;
using google::protobuf::MessageLite;
using ::onnx::GraphProto;
using ::onnx::ModelProto;

static constexpr unsigned wireTypeBits = 3;

namespace {
/// A field that states its length.
struct Field {
  uint64_t number;
  /// With and without the tag and the length.
  StringRef whole, contents;
};
} // namespace

/// Visits the fields of a message up to one that no writer makes, which is left
/// for the parser to judge. Returns whether `bytes` end within a field.
static bool forEachField(StringRef bytes, function_ref<void(Field)> visit) {
  constexpr uint64_t varint = 0, delimited = 2;
  const uint8_t *next = bytes.bytes_begin(), *end = bytes.bytes_end();
  const char *error = nullptr;
  auto read = [&](ptrdiff_t mostBytes) {
    return llvm::decodeULEB128AndInc(
        next, next + std::min(end - next, mostBytes), &error);
  };
  while (next != end) {
    const uint8_t *start = next;
    uint64_t tag = read(5), type = tag % (1 << wireTypeBits);
    if (!error && type != varint && type != delimited)
      return false;
    uint64_t value = error ? 0 : read(type == varint ? 10 : 5);
    if (error)
      return next == end;
    if (type == varint)
      continue;
    if (value > static_cast<uint64_t>(end - next))
      return true;
    next += value;
    StringRef whole = llvm::toStringRef(ArrayRef(start, next));
    visit({tag >> wireTypeBits, whole, whole.take_back(value)});
  }
  return false;
}

bool onnxcc::isCutShort(StringRef bytes) {
  return bytes.starts_with(ModelProto::kIrVersionFieldNumber << wireTypeBits) &&
         forEachField(bytes, [](Field) {});
}

/// Merges the fields in `bytes` into `message`, but gives the contents of those
/// with one of the `numbers` to `take`.
static bool mergeOthers(MessageLite &message, StringRef bytes,
                        ArrayRef<uint64_t> numbers,
                        function_ref<bool(uint64_t, StringRef)> take) {
  const char *merged = bytes.begin();
  auto mergeUpTo = [&](const char *end) {
    return message.MergeFromString(std::string_view(merged, end - merged));
  };
  bool isValid = true;
  forEachField(bytes, [&](Field field) {
    if (!isValid || !llvm::is_contained(numbers, field.number))
      return;
    isValid =
        mergeUpTo(field.whole.begin()) && take(field.number, field.contents);
    merged = field.whole.end();
  });
  return isValid && mergeUpTo(bytes.end());
}

/// Unmaps the pages of `bytes` until they are read again.
static void dropPages(StringRef bytes) {
  size_t page = llvm::sys::Process::getPageSizeEstimate(), size = bytes.size();
  void *start = const_cast<char *>(bytes.data());
  if (std::align(page, page, start, size))
    madvise(start, llvm::alignDown(size, page), MADV_DONTNEED);
}

bool onnxcc::parseModel(const llvm::MemoryBuffer &contents, ModelProto &model) {
  constexpr size_t smallBytes = 1 << 20;
  StringRef bytes = contents.getBuffer();
  if (bytes.size() < smallBytes)
    return model.ParseFromString(std::string_view(bytes));

  std::vector<std::pair<MessageLite *, StringRef>> parts;
  auto takeGraph = [&](uint64_t, StringRef fields) {
    GraphProto &graph = *model.mutable_graph();
    return mergeOthers(
        graph, fields,
        {GraphProto::kNodeFieldNumber, GraphProto::kInitializerFieldNumber},
        [&](uint64_t number, StringRef part) {
          if (number == GraphProto::kNodeFieldNumber)
            parts.emplace_back(graph.add_node(), part);
          else
            parts.emplace_back(graph.add_initializer(), part);
          return true;
        });
  };
  if (!mergeOthers(model, bytes, {ModelProto::kGraphFieldNumber}, takeGraph))
    return false;
  std::atomic<bool> isValid = true;
  llvm::parallelForEach(parts, [&](const auto &part) {
    if (!part.first->ParseFromString(std::string_view(part.second)))
      isValid = false;
    // The weights would be in memory twice.
    if (contents.getBufferKind() == llvm::MemoryBuffer::MemoryBuffer_MMap)
      dropPages(part.second);
  });
  return isValid;
}
