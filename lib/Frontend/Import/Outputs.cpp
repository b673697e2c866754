//===- Outputs.cpp - Making inner tensors outputs -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Importer.h"

#include "onnxcc/Support/Text.h"

#include "onnx/onnx_pb.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using ::onnx::GraphProto;

namespace onnxcc {

static llvm::StringSet<> getTensorNames(const GraphProto &graph) {
  llvm::StringSet<> names;
  for (const auto &input : graph.input())
    names.insert(input.name());
  for (const auto &tensor : graph.initializer())
    names.insert(tensor.name());
  for (const auto &node : graph.node())
    names.insert_range(node.output());
  names.erase("");
  return names;
}

/// Takes the first name from `list`. A name may itself contain commas.
static StringRef takeName(StringRef &list, const llvm::StringSet<> &names) {
  constexpr unsigned mostCommas = 16;
  size_t end = list.find(','), longest = end;
  for (unsigned i = 0; i < mostCommas && end != StringRef::npos; ++i) {
    end = list.find(',', end + 1);
    if (names.contains(list.take_front(end)))
      longest = end;
  }
  StringRef name = list.take_front(longest);
  list = list.substr(name.size() + 1);
  return names.contains(name) ? name : name.trim();
}

static LogicalResult refuseName(StringRef name, const GraphProto &graph,
                                Location file) {
  InFlightDiagnostic error = emitError(file);
  error << "--outputs-at: the main graph has no tensor named " << quote(name);
  StringRef nearest;
  unsigned least = name.size() / 2 + 1;
  for (const auto &node : graph.node()) {
    if (node.name() == name && node.output_size() > 0)
      return error << "; that node's output is " << quote(node.output(0));
    for (StringRef output : node.output())
      if (unsigned edits = name.edit_distance(output, true, least);
          edits < least)
        std::tie(least, nearest) = std::pair(edits, output);
  }
  if (!nearest.empty())
    error << "; did you mean " << quote(nearest) << "?";
  return error;
}

LogicalResult addOutputs(GraphProto &graph, ArrayRef<std::string> lists,
                         Location file) {
  if (lists.empty())
    return success();
  llvm::StringSet<> names = getTensorNames(graph), outputs;
  for (const auto &output : graph.output())
    outputs.insert(output.name());
  for (StringRef list : lists) {
    do {
      StringRef name = takeName(list, names);
      if (!names.contains(name))
        return refuseName(name, graph, file);
      if (outputs.insert(name).second)
        graph.add_output()->set_name(name.str());
    } while (!list.empty());
  }
  return success();
}

} // namespace onnxcc
