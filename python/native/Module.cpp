//===- Module.cpp - The extension module ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// `_native.pyi` describes it.
//
//===----------------------------------------------------------------------===//

#include "Model.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/xxhash.h"

#include <cstring>

using namespace onnxcc::python;

/// A model's text need not be UTF-8.
static nb::object toText(const char *text) {
  return nb::steal(
      PyUnicode_DecodeUTF8(text, std::strlen(text), "surrogateescape"));
}

static nb::object describe(const onnxcc_value_info *info) {
  if (!info)
    return nb::none();
  nb::list shape;
  for (int32_t axis = 0; axis < info->rank; ++axis)
    shape.append(info->shape[axis] != ONNXCC_DYNAMIC
                     ? nb::cast(info->shape[axis])
                 : *info->dim_names[axis] ? toText(info->dim_names[axis])
                                          : nb::none());
  return nb::make_tuple(toText(info->name), info->kind, info->element_type,
                        shape, describe(info->element));
}

static nb::list describeAll(const onnxcc_value_info *const *infos,
                            size_t count) {
  nb::list all;
  for (size_t i = 0; i < count; ++i)
    all.append(describe(infos[i]));
  return all;
}

static void raise(const std::exception_ptr &exception, void *) {
  try {
    std::rethrow_exception(exception);
  } catch (const Failure &failure) {
    const char *name = failure.status == ONNXCC_INVALID_ARGUMENT
                           ? "InvalidArgument"
                       : failure.status == ONNXCC_FAILED_CHECK  ? "RunError"
                       : failure.status == ONNXCC_OUT_OF_MEMORY ? "OutOfMemory"
                                                                : "LoadError";
    nb::object type = nb::module_::import_("onnxcc._errors").attr(name);
    PyErr_SetObject(type.ptr(), toText(failure.message.c_str()).ptr());
  }
}

NB_MODULE(_native, module) { // NOLINT
  // Sessions that daemon threads hold at exit are no fault of the program's.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(raise);
  module.attr("VERSION") = ONNXCC_VERSION;
  module.def("element_name", onnxcc_element_name);
  module.def("element_bits", onnxcc_element_bits);
  module.def("checksum", [](const nb::bytes &data) {
    return llvm::xxh3_64bits(
        {static_cast<const uint8_t *>(data.data()), data.size()});
  });
  nb::class_<Model>(module, "Model")
      .def("__init__",
           [](Model *self, const nb::bytes &path, int32_t threads, bool flushes,
              nb::object empty, nb::list dtypes) {
             new (self) Model(path.c_str(), threads, flushes,
                              {std::move(empty), std::move(dtypes)});
           })
      .def("inputs",
           [](const Model &self) {
             return describeAll(self.getLibrary().inputs,
                                self.getLibrary().input_count);
           })
      .def("outputs",
           [](const Model &self) {
             return describeAll(self.getLibrary().outputs,
                                self.getLibrary().output_count);
           })
      .def("properties",
           [](const Model &self) {
             const onnxcc_library &library = self.getLibrary();
             nb::list all;
             for (size_t i = 0; i < library.property_count; ++i)
               all.append(nb::make_tuple(toText(library.properties[i].key),
                                         toText(library.properties[i].value)));
             return all;
           })
      .def("run", &Model::run);
}
