//===- Library.cpp - A compiled model, loaded -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Library.h"

#include "onnxcc/Support/LibraryFile.h"
#include "onnxcc/Support/Text.h"
#include "llvm/ADT/StringExtras.h"

#include <dlfcn.h>

using namespace llvm;
using namespace onnxcc;
using namespace onnxcc::run;

Expected<const onnxcc_library &> onnxcc::run::loadLibrary(StringRef path) {
  // dlopen looks for a bare name everywhere but in the current folder.
  std::string file = (path.contains('/') ? "" : "./") + path.str();
  if (isLibraryCutShort(file))
    return inFile(path, makeError("the library is cut short"));
  void *handle = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle) {
    StringRef cause = dlerror();
    cause.consume_front(file + ": ");
    if (path.ends_with(".onnx"))
      cause = "expected a compiled library; make one with onnx-translate";
    return inFile(path, makeError("{0}", escapeText(cause)));
  }
  auto getLibrary = reinterpret_cast<onnxcc_library_function>(
      dlsym(handle, ONNXCC_LIBRARY_SYMBOL));
  if (!getLibrary)
    return inFile(path, makeError("this library is not from onnx-translate"));
  return *getLibrary();
}

static void printType(raw_ostream &out, const onnxcc_value_info &info) {
  if (info.kind != ONNXCC_TENSOR) {
    out << getKindName(info.kind) << '(';
    if (info.kind == ONNXCC_MAP)
      out << onnxcc_element_name(info.element_type) << ", "
          << onnxcc_element_name(info.element->element_type);
    else
      printType(out, *info.element);
    out << ')';
    return;
  }
  out << onnxcc_element_name(info.element_type)
      << (info.rank < 0 ? "[..." : "[");
  ListSeparator comma;
  for (int32_t axis = 0; axis < info.rank; ++axis) {
    StringRef name = info.dim_names[axis];
    out << comma;
    if (info.shape[axis] != ONNXCC_DYNAMIC)
      out << info.shape[axis];
    else
      out << (name.empty() ? "?" : escapeText(name));
  }
  out << ']';
}

static void printValues(raw_ostream &out, StringRef title,
                        ArrayRef<const onnxcc_value_info *> infos) {
  out << title << ":\n";
  for (const onnxcc_value_info *info : infos) {
    out << "  " << escapeText(info->name) << ": ";
    printType(out, *info);
    out << '\n';
  }
}

void onnxcc::run::printInfo(raw_ostream &out, const onnxcc_library &library) {
  out << "name: " << escapeText(library.name) << '\n';
  printValues(out, "inputs", {library.inputs, library.input_count});
  printValues(out, "outputs", {library.outputs, library.output_count});
  out << "weights: " << library.weight_bytes << " bytes\n"
      << "target: " << escapeText(library.triple) << ", "
      << escapeText(library.cpu) << '\n'
      << "compiler: onnxcc " << escapeText(library.compiler_version)
      << ", C API version " << library.api_version << '\n';
  for (auto [key, value] : ArrayRef(library.properties, library.property_count))
    out << escapeText(key) << ": " << escapeText(value) << '\n';
}

Expected<Session> Session::create(const onnxcc_library &library,
                                  int32_t threads) {
  onnxcc_options options = onnxcc_default_options();
  options.threads = threads;
  onnxcc_error error;
  Session session;
  onnxcc_model *model = nullptr;
  if (onnxcc_create_model(&library, &options, &model, &error))
    return createStringError(error.message);
  session.model.reset(model);
  onnxcc_context *context = nullptr;
  if (onnxcc_create_context(model, &context, &error))
    return createStringError(error.message);
  session.context.reset(context);
  return session;
}

Error Session::run(ArrayRef<onnxcc_value> inputs) {
  onnxcc_error error;
  if (onnxcc_run(context.get(), inputs.data(), inputs.size(), &error))
    return createStringError(error.message);
  return Error::success();
}

std::vector<onnxcc_value> Session::getOutputs() const {
  std::vector<onnxcc_value> outputs;
  while (const onnxcc_value *output =
             onnxcc_output(context.get(), outputs.size()))
    outputs.push_back(*output);
  return outputs;
}
