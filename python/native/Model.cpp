//===- Model.cpp - A loaded library, for any Python threads ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Model.h"

#include "onnxcc/Support/LibraryFile.h"

#include <algorithm>
#include <dlfcn.h>

using namespace onnxcc::python;

static void check(onnxcc_status status, const onnxcc_error &error) {
  if (status)
    throw Failure{status, error.message};
}

/// A spelling of `path` that was not used before. For one that was, `dlopen`
/// would give the library that it loaded then, though the file may be new.
static std::string respell(const std::string &path) {
  static unsigned count = 0;
  std::string prefix;
  for (unsigned bits = ++count; bits != 0; bits /= 2)
    prefix += bits % 2 ? "/." : "//.";
  return prefix + path;
}

void Model::Unload::operator()(void *handle) const { dlclose(handle); }

Model::Model(const std::string &path, int32_t threads, bool flushes,
             Converter converter)
    : converter(std::move(converter)) {
  if (isLibraryCutShort(path))
    throw Failure{ONNXCC_UNSUPPORTED, path + ": the library is cut short"};
  std::string name = respell(path);
  handle.reset(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL));
  if (!handle) {
    std::string cause = dlerror();
    throw Failure{ONNXCC_UNSUPPORTED, cause.rfind(name, 0) == 0
                                          ? path + cause.substr(name.size())
                                          : cause};
  }
  auto get = reinterpret_cast<onnxcc_library_function>(
      dlsym(handle.get(), ONNXCC_LIBRARY_SYMBOL));
  if (!get)
    throw Failure{ONNXCC_UNSUPPORTED,
                  path + ": this library is not from onnxcc"};
  library = get();

  onnxcc_options options = onnxcc_default_options();
  options.threads = threads;
  options.flags = flushes ? ONNXCC_FLUSH_SUBNORMALS : 0;
  onnxcc_error error;
  check(onnxcc_create_model(library, &options, &model, &error), error);
}

Model::~Model() {
  for (onnxcc_context *context : idle)
    onnxcc_destroy_context(context);
  onnxcc_destroy_model(model);
}

/// A context for one call, and the memory that its outputs are bound to.
class Model::Lease {
public:
  explicit Lease(Model &owner) : owner(owner) {
    if (owner.idle.empty()) {
      onnxcc_error error;
      check(onnxcc_create_context(owner.model, &context, &error), error);
    } else {
      context = owner.idle.back();
      owner.idle.pop_back();
    }
  }
  ~Lease() {
    unbindFrom(0);
    owner.idle.push_back(context);
  }
  Lease(const Lease &) = delete;
  Lease &operator=(const Lease &) = delete;

  void bind(size_t index, nb::handle array) {
    Memory memory(array);
    onnxcc_error error;
    check(onnxcc_bind_output(context, index, memory.data(), memory.size(),
                             &error),
          error);
    bound.emplace_back(index, nb::borrow(array));
  }

  /// Keeps the first `count` bindings. Gives whether there were more.
  bool unbindFrom(size_t count) {
    bool hasMore = bound.size() > count;
    for (; bound.size() > count; bound.pop_back())
      onnxcc_bind_output(context, bound.back().first, nullptr, 0, nullptr);
    return hasMore;
  }

  nb::object findBound(size_t index) const {
    auto found =
        std::find_if(bound.begin(), bound.end(),
                     [&](const auto &entry) { return entry.first == index; });
    return found == bound.end() ? nb::object() : found->second;
  }

  onnxcc_context *context = nullptr;

private:
  Model &owner;
  std::vector<std::pair<size_t, nb::object>> bound;
};

static std::vector<int64_t>
listExtents(const std::vector<onnxcc_value> &values) {
  std::vector<int64_t> extents;
  for (const onnxcc_value &value : values)
    if (value.kind == ONNXCC_TENSOR)
      extents.insert(extents.end(), value.shape, value.shape + value.rank);
  return extents;
}

void Model::Forecast::note(const std::vector<int64_t> &given,
                           const onnxcc_value &output) {
  bool isRepeated = given == inputExtents;
  bool isSame = std::equal(shape.begin(), shape.end(), output.shape,
                           output.shape + output.rank);
  dependsOnData |= isRepeated && !isSame && !shape.empty();
  isConfirmed = isRepeated && isSame;
  inputExtents = given;
  shape.assign(output.shape, output.shape + output.rank);
}

/// A large output's array is made first, for the model to write into, if its
/// shape is static or the inputs' `extents` have led to it twice.
nb::object Model::prepareOutput(size_t index,
                                const std::vector<int64_t> *extents) {
  constexpr size_t largeBytes = 1 << 16;
  const onnxcc_value_info &info = *library->outputs[index];
  const Forecast &forecast = forecasts[index];
  if (info.kind != ONNXCC_TENSOR || info.rank <= 0 ||
      !converter.isPlain(info.element_type))
    return {};
  const int64_t *shape = info.shape;
  if (std::count(shape, shape + info.rank, ONNXCC_DYNAMIC) != 0) {
    if (!extents || !forecast.isConfirmed || forecast.dependsOnData ||
        *extents != forecast.inputExtents ||
        forecast.shape.size() != static_cast<size_t>(info.rank))
      return {};
    shape = forecast.shape.data();
  }
  if (countBytes(info.element_type, shape, info.rank) < largeBytes)
    return {};
  return converter.allocateAligned(info.element_type, shape, info.rank);
}

nb::list Model::run(const nb::list &objects, const nb::list &wanted,
                    const nb::dict &bound, nb::handle encode) {
  Inputs inputs(*library, objects, encode);
  std::vector<int64_t> extents = listExtents(inputs.values);
  forecasts.resize(library->output_count);
  Lease lease(*this);
  for (auto [index, array] : bound)
    lease.bind(nb::cast<size_t>(index), array);
  for (nb::handle number : wanted) {
    auto index = nb::cast<size_t>(number);
    if (index >= library->output_count)
      throw nb::index_error();
    if (lease.findBound(index))
      continue;
    // A wrong forecast repeats the call, which must not have updated a cache.
    if (nb::object array =
            prepareOutput(index, bound.size() == 0 ? &extents : nullptr))
      lease.bind(index, array);
  }

  onnxcc_error error;
  auto call = [&] {
    nb::gil_scoped_release unlocked;
    return onnxcc_run(lease.context, inputs.values.data(), inputs.values.size(),
                      &error);
  };
  onnxcc_status status = call();
  // An output may be larger than its forecast or, in the general program, than
  // what is declared.
  if (status == ONNXCC_INVALID_ARGUMENT && lease.unbindFrom(bound.size()))
    status = call();
  check(status, error);

  nb::list outputs;
  for (nb::handle number : wanted) {
    auto index = nb::cast<size_t>(number);
    const onnxcc_value &value = *onnxcc_output(lease.context, index);
    nb::object array = lease.findBound(index);
    if (value.kind == ONNXCC_TENSOR)
      forecasts[index].note(extents, value);
    if (bound.contains(number))
      outputs.append(toTuple(value.shape, value.rank));
    else if (array &&
             array.attr("shape").equal(toTuple(value.shape, value.rank)))
      outputs.append(array);
    else
      outputs.append(converter.copy(value));
  }
  return outputs;
}
