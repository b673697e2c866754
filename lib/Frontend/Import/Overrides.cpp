//===- Overrides.cpp - What a session's options change --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Importer.h"

#include "onnxcc/Support/Text.h"

#include "onnx/onnx_pb.h"

#include <fstream>

using namespace mlir;
using namespace onnxcc;
using ::onnx::GraphProto;
using ::onnx::TensorProto;

static LogicalResult fixDenoted(GraphProto &graph, StringRef option,
                                Location file) {
  auto [denotation, text] = option.rsplit('=');
  int64_t size = 0;
  if (text.getAsInteger(10, size) || size < 0)
    return emitError(file) << "the size for " << quote(denotation) << " is "
                           << quote(text) << ", expected a count";
  for (auto &input : *graph.mutable_input()) {
    if (!input.type().tensor_type().has_shape())
      continue;
    auto &type = *input.mutable_type()->mutable_tensor_type();
    for (auto &extent : *type.mutable_shape()->mutable_dim()) {
      if (!denotation.equals_insensitive(extent.denotation()))
        continue;
      if (extent.has_dim_value() && extent.dim_value() != size)
        return emitError(file)
               << "input " << quote(input.name()) << " has the size "
               << extent.dim_value() << " for " << quote(denotation)
               << ", so that cannot be " << size;
      extent.set_dim_value(size);
    }
  }
  return success();
}

static LogicalResult
replaceInitializers(GraphProto &graph,
                    const llvm::StringMap<TensorProto> &given, Location file) {
  for (TensorProto &tensor : *graph.mutable_initializer()) {
    auto found = given.find(tensor.name());
    if (found == given.end())
      continue;
    if (found->second.data_type() != tensor.data_type() ||
        !llvm::equal(found->second.dims(), tensor.dims()))
      return emitError(file)
             << "the value that is given for initializer "
             << quote(tensor.name()) << " has another type or shape";
    tensor = found->second;
  }
  for (auto &node : *graph.mutable_node())
    for (auto &attribute : *node.mutable_attribute())
      if (attribute.has_g() &&
          failed(replaceInitializers(*attribute.mutable_g(), given, file)))
        return failure();
  return success();
}

LogicalResult onnxcc::applyOverrides(GraphProto &graph,
                                     const ImportOptions &options,
                                     Location file) {
  for (StringRef option : options.overrides.denotations)
    if (failed(fixDenoted(graph, option, file)))
      return failure();
  llvm::StringMap<TensorProto> given;
  for (const std::string &path : options.overrides.initializers) {
    TensorProto tensor;
    std::ifstream stream(path, std::ios::binary);
    if (!stream || !tensor.ParseFromIstream(&stream))
      return emitError(file) << "cannot read a tensor from " << quote(path);
    TensorProto &slot = given[tensor.name()];
    slot = std::move(tensor);
  }
  return success(given.empty() ||
                 succeeded(replaceInitializers(graph, given, file)));
}
