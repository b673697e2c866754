//===- Module.cpp - The extension module ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// `_native.pyi` describes it.
//
//===----------------------------------------------------------------------===//

#include "Calls.h"

#include "onnxcc/Host/Compiler.h"
#include "onnxcc/Host/Forms.h"
#include "onnxcc/Host/Origin.h"
#include "onnxcc/Host/Profile.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

using namespace onnxcc;
using namespace onnxcc::host;
using namespace onnxcc::python;
using llvm::StringRef;
using Flags = std::vector<std::string>;

/// A model's text need not be UTF-8, nor need a path.
template <> struct nanobind::detail::type_caster<std::string> {
  NB_TYPE_CASTER(std::string, const_name("str"))

  // NOLINTNEXTLINE(readability-identifier-naming)
  bool from_python(handle source, uint8_t, cleanup_list *) noexcept {
    object encoded = PyUnicode_Check(source.ptr())
                         ? steal(PyUnicode_AsEncodedString(
                               source.ptr(), "utf-8", "surrogateescape"))
                         : borrow(source);
    if (!encoded || !PyBytes_Check(encoded.ptr())) {
      PyErr_Clear();
      return false;
    }
    value.assign(PyBytes_AsString(encoded.ptr()), PyBytes_Size(encoded.ptr()));
    return true;
  }

  // NOLINTNEXTLINE(readability-identifier-naming)
  static handle from_cpp(StringRef text, rv_policy, cleanup_list *) noexcept {
    return PyUnicode_DecodeUTF8(
        text.data(), static_cast<Py_ssize_t>(text.size()), "surrogateescape");
  }
};

static nb::object toText(StringRef text) { return nb::cast(text.str()); }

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

static nb::list describeAll(llvm::ArrayRef<const onnxcc_value_info *> infos) {
  nb::list all;
  for (const onnxcc_value_info *info : infos)
    all.append(describe(info));
  return all;
}

static void raise(const std::exception_ptr &exception, void *) {
  auto set = [](Failure::Kind kind, const char *message) {
    // A signal's handler has raised, and that has ended the work.
    if (PyErr_Occurred())
      return;
    constexpr const char *names[] = {
        "CompileError", "LoadError", "InvalidArgument", "RunError",
        "OutOfMemory",  "Cancelled", "Unsupported"};
    nb::object type = nb::module_::import_("onnxcc._errors").attr(names[kind]);
    PyErr_SetObject(type.ptr(), toText(message).ptr());
  };
  try {
    std::rethrow_exception(exception);
  } catch (const Failure &failure) {
    set(failure.kind, failure.what());
  } catch (const std::filesystem::filesystem_error &error) {
    set(Failure::Load, error.what());
  }
}

static Poll makePoll(Unlocked &unlocked, const Flag *stop) {
  return [&unlocked, stop] {
    if ((stop && stop->value) || unlocked.isInterrupted())
      throw Failure(Failure::Cancelled, "compiling was cancelled");
  };
}

namespace {
struct Loaded {
  std::shared_ptr<Library> library;
  Converter converter;
};
} // namespace

static void addOptions(nb::module_ &module) {
  nb::class_<Flag>(module, "Flag")
      .def(nb::init())
      .def_prop_rw(
          "value", [](const Flag &self) { return self.value.load(); },
          [](Flag &self, bool value) { self.value = value; });
  nb::class_<SessionOptions>(module, "Options")
      .def(nb::init())
      .def_rw("threads", &SessionOptions::threads)
      .def_rw("seed", &SessionOptions::seed)
      .def_rw("keeps_memory", &SessionOptions::keepsMemory)
      .def_rw("profile_prefix", &SessionOptions::profilePrefix)
      .def_rw("optimized_path", &SessionOptions::optimizedPath)
      .def_rw("entries", &SessionOptions::entries)
      .def_rw("flags", &SessionOptions::flags)
      .def_rw("dims", &SessionOptions::dims)
      .def_rw("denotations", &SessionOptions::denotations)
      .def("add_initializer",
           [](SessionOptions &self, const std::string &name, nb::handle value) {
             self.addInitializer(name, Inputs().read(value));
           })
      .def("add_file", [](SessionOptions &self, const std::string &name,
                          const nb::bytes &contents) {
        self.addFile(name, {contents.c_str(), contents.size()});
      });
  module.def("asks_to_shrink",
             [](const std::string &key, const std::string &value) {
               return asksToShrink(key, value);
             });
}

static void addOrigin(nb::module_ &module) {
  nb::class_<Origin>(module, "Origin")
      .def_static("from_file",
                  [](const std::string &file, SessionOptions options) {
                    Unlocked unlocked;
                    return std::make_unique<Origin>(Path(file),
                                                    std::move(options));
                  })
      .def_static("from_bytes",
                  [](std::string bytes, SessionOptions options,
                     std::map<std::string, std::string> companions) {
                    Unlocked unlocked;
                    return std::make_unique<Origin>(std::move(bytes),
                                                    std::move(options),
                                                    std::move(companions));
                  })
      .def_prop_ro("is_compiled", &Origin::isCompiled)
      .def_prop_ro("can_keep", &Origin::canKeep)
      .def_prop_ro("digest", &Origin::getDigest)
      .def_prop_ro("warning", &Origin::getWarning)
      .def(
          "load",
          [](const Origin &self, const Flags &flags, nb::object empty,
             nb::list dtypes, bool compiles, bool showsProgress, bool publishes,
             const Flag *stop) -> std::optional<Loaded> {
            Loaded loaded{nullptr, {std::move(empty), std::move(dtypes)}};
            {
              Unlocked unlocked;
              Compiling how{makePoll(unlocked, stop), showsProgress, publishes};
              loaded.library = self.load(flags, compiles ? &how : nullptr);
            }
            return loaded.library ? std::optional(loaded) : std::nullopt;
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg("compiles"),
          nb::arg("shows_progress"), nb::arg("publishes"),
          nb::arg("stop").none())
      .def("save_copy",
           [](const Origin &self, const Loaded &loaded) {
             self.saveCopy(*loaded.library);
           })
      .def("finish_profile",
           [](const Origin &self) {
             Profile *profile = self.getSettings().profile.get();
             return profile ? profile->finish() : "";
           })
      .def_prop_ro("profile_start", [](const Origin &self) {
        Profile *profile = self.getSettings().profile.get();
        return profile ? profile->startTime : 0;
      });
}

static void addLibrary(nb::module_ &module) {
  nb::class_<Loaded>(module, "Library")
      .def("inputs",
           [](const Loaded &self) {
             return describeAll(self.library->getInputs());
           })
      .def("outputs",
           [](const Loaded &self) {
             return describeAll(self.library->getOutputs());
           })
      .def("initializers",
           [](const Loaded &self) {
             nb::list all;
             for (const auto &[name, type, shape] :
                  listInitializers(*self.library))
               all.append(nb::make_tuple(name, int32_t{ONNXCC_TENSOR}, type,
                                         shape, nb::none()));
             return all;
           })
      .def("is_shapeless",
           [](const Loaded &self, const std::string &input) {
             return isShapeless(*self.library, input);
           })
      .def("properties",
           [](const Loaded &self) {
             nb::dict all;
             for (auto [key, value] : self.library->getProperties(""))
               all[toText(key)] = toText(value);
             return all;
           })
      .def("read_files",
           [](const Loaded &self) {
             nb::dict all;
             for (const auto &[name, file] : self.library->getFiles())
               all[toText(name)] =
                   nb::bytes(file.get().data(), file.get().size());
             return all;
           })
      .def("choose_next_form",
           [](const Loaded &self, const std::map<std::string, int64_t> &ranks,
              const std::string &message, Flags flags) {
             return chooseNextForm(*self.library, ranks, message, flags)
                        ? flags
                        : Flags();
           })
      .def("release_memory",
           [](const Loaded &self) { self.library->releaseMemory(); })
      .def("held_memory",
           [](const Loaded &self) { return self.library->getHeldMemory(); })
      .def(
          "run",
          [](const Loaded &self, const nb::list &inputs, const nb::list &wanted,
             const nb::dict &bound, nb::handle encode, nb::handle options) {
            bool isGiven = !options.is_none();
            nb::object flag =
                isGiven ? options.attr("_terminate") : nb::object();
            return run(*self.library, self.converter, inputs, wanted, bound,
                       encode, isGiven ? nb::cast<Flag *>(flag) : nullptr,
                       isGiven && nb::cast<bool>(options.attr("_shrinks")));
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
}

NB_MODULE(_native, module) { // NOLINT
  // Sessions that daemon threads hold at exit are no fault of the program's.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(raise);
  module.attr("VERSION") = ONNXCC_VERSION;
  module.def("element_name", onnxcc_element_name);
  module.def("element_bits", onnxcc_element_bits);
  module.def("translate", [](const std::string &model, const std::string &name,
                             const std::string &output, const Flags &flags) {
    Unlocked unlocked;
    compile(model, name, output, flags, makePoll(unlocked, nullptr),
            /*showsProgress=*/true);
  });
  module.def("note_compiler", [] { findCompiler(); });
  addOptions(module);
  addOrigin(module);
  addLibrary(module);
}
