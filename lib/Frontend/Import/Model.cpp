//===- Model.cpp - Binary ONNX and ONNX text to a module ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Importer.h"
#include "onnxcc/Dialect/ONNX/ElementTypes.h"
#include "onnxcc/Dialect/ONNX/ONNX.h"
#include "onnxcc/Support/Properties.h"
#include "onnxcc/Support/Text.h"

#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/text_format.h"
#include "google/protobuf/util/json_util.h"
#include "onnx/defs/parser.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using ::onnx::ModelProto;

namespace onnxcc {

static Opsets getOpsets(const ModelProto &model) {
  Opsets opsets;
  for (const auto &opset : model.opset_import())
    addOpset(opsets, opset.domain(), opset.version());
  // Opsets came with version 3 of the format.
  if (model.has_ir_version() && model.ir_version() < 3)
    opsets.try_emplace("", 1);
  return opsets;
}

static std::vector<Property> describeModel(const ModelProto &model) {
  std::vector<Property> properties = {
      {"producer", model.producer_name()},
      {"producer version", model.producer_version()},
      {"domain", model.domain()},
      {"model version",
       model.has_model_version() ? std::to_string(model.model_version()) : ""},
      {"description", model.doc_string()},
      {"graph", model.graph().name()},
      {"graph description", model.graph().doc_string()}};
  llvm::erase_if(properties, [](const Property &property) {
    return property.second.empty();
  });
  for (const auto &entry : model.metadata_props())
    properties.emplace_back("metadata " + entry.key(), entry.value());
  // Before version 4 of the format, every initializer had to be an input.
  llvm::StringSet<> inputs;
  for (const auto &input : model.graph().input())
    inputs.insert(input.name());
  for (const auto &tensor : model.graph().initializer())
    if (model.ir_version() >= 4 && inputs.contains(tensor.name()))
      properties.emplace_back(
          "initializer " + tensor.name(),
          llvm::formatv(
              "{0}[{1:$[, ]}]", onnx::getElementTypeName(tensor.data_type()),
              llvm::make_range(tensor.dims().begin(), tensor.dims().end())));
  return properties;
}

/// Removes the initializers of the inputs `names`.
static LogicalResult dropDefaults(::onnx::GraphProto &graph,
                                  ArrayRef<std::string> names, Location file) {
  for (const std::string &name : names) {
    auto isNamed = [&](const auto &proto) { return proto.name() == name; };
    if (llvm::none_of(graph.input(), isNamed))
      return emitError(file)
             << "--as-input: the graph lists no input named " << quote(name);
    auto &tensors = *graph.mutable_initializer();
    tensors.erase(llvm::remove_if(tensors, isNamed), tensors.end());
  }
  return success();
}

static OwningOpRef<ModuleOp> takeModel(ModelProto &model, StringRef path,
                                       const ImportOptions &options,
                                       Location file) {
  if (!model.has_graph()) {
    emitError(file) << "the file has no graph; it is not an ONNX model, or it "
                       "is cut short";
    return nullptr;
  }
  if (failed(addOutputs(*model.mutable_graph(), options.outputsAt, file)) ||
      failed(applyOverrides(*model.mutable_graph(), options, file)) ||
      failed(dropDefaults(*model.mutable_graph(), options.asInputs, file)))
    return nullptr;
  std::vector<Property> properties = describeModel(model);
  Opsets opsets = getOpsets(model);
  SmallString<128> owner(path);
  if (!options.dataFolder.empty()) {
    owner = options.dataFolder;
    llvm::sys::path::append(owner, llvm::sys::path::filename(path));
  }
  TensorImporter tensors(file.getContext(), owner);
  OwningOpRef<ModuleOp> module = ModuleOp::create(file);
  OwningOpRef<func::FuncOp> main =
      takeMainGraph(*model.mutable_graph(), opsets, tensors, file);
  if (!main)
    return nullptr;
  module->push_back(main.release());
  for (auto [index, proto] : llvm::enumerate(*model.mutable_functions())) {
    OwningOpRef<func::FuncOp> function =
        takeFunction(proto, opsets, tensors, file);
    if (!function)
      return nullptr;
    // A function's own name may be "main", or recur in another domain.
    function->setName("function" + std::to_string(index));
    module->push_back(function.release());
  }

  for (const std::string &location : tensors.getLocations()) {
    properties.emplace_back(externalDataKey, location);
    options.noteData(owner, location);
  }
  addProperties(*module, properties);
  return module;
}

OwningOpRef<func::FuncOp> importFunction(const ::onnx::FunctionProto &function,
                                         int64_t opset, Location loc) {
  ::onnx::FunctionProto copy = function;
  TensorImporter tensors(loc.getContext());
  return takeFunction(copy, Opsets{{"", opset}}, tensors, loc);
}

OwningOpRef<ModuleOp> importBinary(std::unique_ptr<llvm::MemoryBuffer> contents,
                                   StringRef path, const ImportOptions &options,
                                   Location file) {
  size_t size = contents->getBufferSize();
  if (size > INT_MAX) {
    emitError(file) << "the file has " << size << " bytes, but a binary ONNX "
                    << "file holds at most 2 GiB; save it with external data";
    return nullptr;
  }
  if (isCutShort(contents->getBuffer())) {
    emitError(file) << "the file is cut short: it ends in the middle of the "
                    << "model, after " << size << " bytes";
    return nullptr;
  }

  ModelProto model;
  bool parsed = parseModel(*contents, model);
  contents.reset();
  if (!parsed) {
    emitError(file) << "the file is not an ONNX model, is damaged, or has "
                    << "subgraphs nested more than " << maxSubgraphDepth
                    << " deep";
    return nullptr;
  }
  return takeModel(model, path, options, file);
}

/// What is wrong with `text`, or nothing.
static std::optional<std::string>
parseText(const std::string &text, ModelProto &model, bool hasGraph = true) {
  ::onnx::OnnxParser parser(text.c_str());
  std::string problem = "Unexpected text after the model.";
  try {
    ::onnx::Common::Status status;
    if (hasGraph)
      status = parser.Parse(model);
    while (!hasGraph && status.IsOK() && !parser.EndOfInput())
      status = parser.Parse(*model.add_functions());
    if (status.IsOK() && parser.EndOfInput())
      return std::nullopt;
    // The lines before the last give the position and quote the source.
    if (!status.IsOK())
      problem = StringRef(status.ErrorMessage()).rsplit('\n').second;
  } catch (const std::logic_error &) {
    // Thrown by std::stoll and its kin.
    problem = "A number is malformed or out of range.";
  } catch (const std::exception &error) {
    problem = error.what();
  }
  return parser.GetCurrentPos() + ": " + escapeText(problem);
}

/// What is wrong with `text`, which is JSON or a textproto, or nothing.
static std::optional<std::string> parseMessage(std::string_view text,
                                               ModelProto &model) {
  namespace protobuf = google::protobuf;
  if (getTextForm(text) == TextForm::JSON) {
    absl::Status status = protobuf::util::JsonStringToMessage(text, &model);
    if (status.ok())
      return std::nullopt;
    return "JSON: " + escapeText(status.message());
  }
  struct FirstError : protobuf::io::ErrorCollector {
    void RecordError(int line, int column, std::string_view message) override {
      if (!problem)
        problem = llvm::formatv("textproto (line: {0} column: {1}): {2}",
                                line + 1, column + 1, escapeText(message));
    }
    std::optional<std::string> problem;
  } errors;
  protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&errors);
  parser.SetRecursionLimit(
      protobuf::io::CodedInputStream::GetDefaultRecursionLimit());
  if (parser.ParseFromString(text, &model))
    return std::nullopt;
  return errors.problem.value_or("textproto");
}

OwningOpRef<ModuleOp> importText(std::unique_ptr<llvm::MemoryBuffer> contents,
                                 StringRef path, const ImportOptions &options,
                                 Location file) {
  ModelProto model;
  StringRef text = contents->getBuffer();
  bool isMessage = getTextForm(text) != TextForm::ONNX;
  if (std::optional<std::string> problem = isMessage
                                               ? parseMessage(text, model)
                                               : parseText(text.str(), model)) {
    emitError(file) << "the file is not valid ONNX "
                    << (isMessage ? "" : "text ") << *problem;
    return nullptr;
  }
  contents.reset();
  return takeModel(model, path, options, file);
}

/// A library is a model, of which only the functions count, or bare functions.
static std::optional<std::string>
parseLibrary(StringRef contents, bool isBinary, ModelProto &model) {
  if (!isBinary && getTextForm(contents) != TextForm::ONNX)
    return parseMessage(contents, model);
  if (!isBinary) {
    // A function without attributes reads as a graph too.
    std::optional<std::string> problem = parseText(contents.str(), model);
    if (model.has_ir_version() || (!problem && !model.has_domain()))
      return problem;
    model.Clear();
    return parseText(contents.str(), model, /*hasGraph=*/false);
  }
  constexpr char nameTag = ::onnx::FunctionProto::kNameFieldNumber << 3 | 2;
  google::protobuf::MessageLite *message = &model;
  if (contents.starts_with(nameTag))
    message = model.add_functions();
  if (message->ParseFromString(std::string_view(contents)))
    return std::nullopt;
  return "(it is damaged, or of another kind)";
}

LogicalResult importLibrary(StringRef contents, bool isBinary, StringRef path,
                            const ImportOptions &options, Location file,
                            ModuleOp module) {
  ModelProto model;
  if (std::optional<std::string> problem =
          parseLibrary(contents, isBinary, model))
    return emitError(file) << "the file is not a library of ONNX functions "
                           << *problem;
  if (model.functions().empty())
    return emitError(file) << "the library defines no function";

  auto getKey = [](Operation *function) {
    return std::tuple(function->getAttr("onnx.domain"),
                      function->getAttr("onnx.op_type"),
                      function->getAttr("onnx.overload"));
  };
  DenseSet<std::tuple<Attribute, Attribute, Attribute>> defined;
  for (Operation &function : *module.getBody())
    defined.insert(getKey(&function));
  SymbolTable symbols(module);
  Opsets opsets = getOpsets(model);
  TensorImporter tensors(file.getContext(), path);
  for (::onnx::FunctionProto &proto : *model.mutable_functions()) {
    OwningOpRef<func::FuncOp> function =
        takeFunction(proto, opsets, tensors, file);
    if (!function)
      return failure();
    function->setName("library");
    if (!defined.contains(getKey(*function)))
      symbols.insert(function.release());
  }
  for (const std::string &location : tensors.getLocations())
    options.noteData(path, location);
  return success();
}

} // namespace onnxcc
