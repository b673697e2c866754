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

#include "google/protobuf/io/coded_stream.h"
#include "onnx/onnx_pb.h"
#include "llvm/Support/Parallel.h"
#include "llvm/Support/Process.h"

#include <sys/mman.h>

using namespace mlir;
using google::protobuf::MessageLite;
using ::onnx::GraphProto;
using ::onnx::ModelProto;

/// Merges the fields in `bytes` into `message`, but gives the contents of those
/// with one of the `numbers` to `take`.
static bool mergeOthers(MessageLite &message, StringRef bytes,
                        ArrayRef<uint32_t> numbers,
                        function_ref<bool(uint32_t, StringRef)> take) {
  constexpr uint32_t typeBits = 3, varint = 0, delimited = 2;
  google::protobuf::io::CodedInputStream stream(bytes.bytes_begin(),
                                                static_cast<int>(bytes.size()));
  size_t merged = 0;
  for (;;) {
    size_t start = stream.CurrentPosition();
    uint32_t tag = stream.ReadTag(), number = tag >> typeBits,
             type = tag - (number << typeBits);
    // What no writer makes is left for the parser to judge.
    uint64_t size = 0;
    if (number == 0 || (type != varint && type != delimited) ||
        !stream.ReadVarint64(&size))
      break;
    if (type == varint)
      continue;
    size_t first = stream.CurrentPosition();
    if (size > bytes.size() || !stream.Skip(static_cast<int>(size)))
      break;
    if (!llvm::is_contained(numbers, number))
      continue;
    if (!message.MergeFromString(
            std::string_view(bytes.slice(merged, start))) ||
        !take(number, bytes.substr(first, size)))
      return false;
    merged = first + size;
  }
  return message.MergeFromString(std::string_view(bytes.substr(merged)));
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
  auto takeGraph = [&](uint32_t, StringRef fields) {
    GraphProto &graph = *model.mutable_graph();
    return mergeOthers(
        graph, fields,
        {GraphProto::kNodeFieldNumber, GraphProto::kInitializerFieldNumber},
        [&](uint32_t number, StringRef part) {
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
