//===- Library.cpp - A compiled library that is loaded --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Host/Library.h"

#include "Lock.h"
#include "onnxcc/Host/Failure.h"
#include "onnxcc/Host/Profile.h"
#include "onnxcc/Runtime/ABI.h"
#include "onnxcc/Support/LibraryFile.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <dlfcn.h>
#include <malloc.h>
#include <sys/mman.h>

using namespace llvm;
using namespace onnxcc;
using namespace onnxcc::host;

static void check(onnxcc_status status, const onnxcc_error &error) {
  switch (status) {
  case ONNXCC_OK:
    return;
  case ONNXCC_INVALID_ARGUMENT:
    throw Failure(Failure::InvalidArgument, error.message);
  case ONNXCC_FAILED_CHECK:
    throw Failure(Failure::Run, error.message);
  case ONNXCC_OUT_OF_MEMORY:
    throw Failure(Failure::OutOfMemory, error.message);
  case ONNXCC_CANCELLED:
    throw Failure(Failure::Cancelled, error.message);
  default:
    throw Failure(Failure::Load, error.message);
  }
}

size_t host::countBytes(int32_t elementType, ArrayRef<int64_t> shape) {
  uint64_t bits = onnxcc_element_bits(elementType);
  for (uint64_t extent : shape)
    bits = SaturatingMultiply(bits, extent);
  return divideCeil(bits, 8);
}

/// A spelling of `path` that was not used before. For one that was, `dlopen`
/// would give the library that it loaded then, though the file may be new.
static std::string respell(const std::string &path) {
  static std::atomic<unsigned> count = 0;
  std::string prefix;
  for (unsigned bits = ++count; bits != 0; bits /= 2)
    prefix += bits % 2 ? "/." : "//.";
  return prefix + path;
}

/// It is from our own copy of the runtime, so it outlives every library.
static onnxcc_pool *getSharedPool() {
  static onnxcc_pool *pool = nullptr;
  std::unique_lock lock = lockSessions();
  onnxcc_error error;
  if (!pool)
    check(onnxccApi.create_pool(0, &pool, &error), error);
  return pool;
}

Library::Library(const Path &given, Settings chosen)
    : settings(std::move(chosen)) {
  std::string path = std::filesystem::absolute(given), name = respell(path);
  if (isLibraryCutShort(path))
    throw Failure(Failure::Load, path + ": the library is cut short");
  void *opened = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!opened) {
    StringRef cause = dlerror();
    throw Failure(Failure::Load,
                  cause.consume_front(name) ? path + cause.str() : cause.str());
  }
  handle.reset(opened, dlclose);
  auto get = reinterpret_cast<onnxcc_library_function>(
      dlsym(opened, ONNXCC_LIBRARY_SYMBOL));
  if (!get)
    throw Failure(Failure::Load, path + ": this library is not from onnxcc");
  description = get();
  if (description->api_version < 2 && settings.memoryLimit != 0)
    throw Failure(Failure::Unsupported,
                  path + ": the library is too old for a memory limit");

  onnxcc_options options = onnxcc_default_options();
  options.threads = settings.threads;
  options.pool = settings.threads == 0 ? getSharedPool() : nullptr;
  options.flags = settings.flushesSubnormals ? ONNXCC_FLUSH_SUBNORMALS : 0;
  options.seed = description->api_version < 2 ? 0 : settings.seed;
  // A loaded library keeps the name by which it was first opened.
  std::string weights;
  for (auto [rest, file] : getProperties("weights file"))
    options.weights_path =
        (weights = Path(path).replace_filename(file.str())).c_str();
  onnxcc_error error;
  check(onnxcc_create_model(description, &options, &model, &error), error);
  std::unique_ptr<onnxcc_model, decltype(&onnxcc_destroy_model)> owner(
      model, onnxcc_destroy_model);
  files.emplace("", path);
  if (!weights.empty())
    files.emplace(Path(weights).filename(), weights);
  model = owner.release();
}

Library::~Library() {
  for_each(idle, onnxcc_destroy_context);
  for (Spare spare : spares)
    std::free(spare.data);
  onnxcc_destroy_model(model);
}

std::vector<std::pair<StringRef, StringRef>>
Library::getProperties(StringRef prefix) const {
  std::vector<std::pair<StringRef, StringRef>> found;
  for (onnxcc_property property :
       ArrayRef(description->properties, description->property_count))
    if (StringRef key = property.key; key.consume_front(prefix))
      found.emplace_back(key, property.value);
  return found;
}

void Library::releaseMemory() {
  std::unique_lock lock = lockSessions();
  std::vector<onnxcc_context *> contexts = std::exchange(idle, {});
  std::deque<Spare> unused = std::exchange(spares, {});
  spareBytes = mostSpareBytes = 0;
  lock.unlock();
  for_each(contexts, onnxcc_destroy_context);
  for (Spare spare : unused)
    std::free(spare.data);
  malloc_trim(0);
}

size_t Library::getHeldMemory() const {
  std::unique_lock lock = lockSessions();
  size_t bytes = spareBytes;
  for (const onnxcc_context *context : idle)
    bytes += onnxcc_held_memory(context);
  return bytes;
}

Block Library::allocate(size_t bytes) {
  // With eight sizes to each power of two, a growing cache finds its own again.
  constexpr size_t hugePage = 2 << 20;
  Spare block = {nullptr,
                 alignTo(bytes + !bytes, std::max<size_t>(bit_floor(bytes) / 8,
                                                          OnnxccAlignment))};
  std::unique_lock lock = lockSessions();
  auto same = [&](Spare spare) { return spare.bytes == block.bytes; };
  if (auto found = find_if(reverse(spares), same); found != spares.rend()) {
    block = *found;
    spareBytes -= block.bytes;
    spares.erase(std::next(found).base());
  }
  lock.unlock();

  bool isHuge = bytes >= 2 * hugePage;
  if (!block.data) {
    if (posix_memalign(&block.data, isHuge ? hugePage : size_t{OnnxccAlignment},
                       block.bytes))
      return nullptr;
    if (isHuge)
      madvise(block.data, block.bytes, MADV_HUGEPAGE);
  }
  return {block.data, [owner = weak_from_this(), block](void *) {
            if (std::shared_ptr<Library> library = owner.lock())
              library->recycle(block);
            else
              std::free(block.data);
          }};
}

void Library::recycle(Spare spare) {
  std::unique_lock lock = lockSessions();
  spares.push_back(spare);
  for (spareBytes += spare.bytes; spareBytes > mostSpareBytes;
       spares.pop_front()) {
    spareBytes -= spares.front().bytes;
    std::free(spares.front().data);
  }
}

//===----------------------------------------------------------------------===//
// Calls
//===----------------------------------------------------------------------===//

Call::Call(Library &library)
    : releasesMemory(!library.settings.keepsMemory), library(library),
      wanted(library.getOutputs().size()), lent(wanted.size()) {
  std::unique_lock lock = lockSessions();
  if (!library.idle.empty()) {
    context = library.idle.back();
    library.idle.pop_back();
    return;
  }
  lock.unlock();
  onnxcc_error error;
  check(onnxcc_create_context(library.model, &context, &error), error);
  onnxcc_limit_memory(context, library.settings.memoryLimit);
}

Call::~Call() {
  for (const Binding &binding : bindings)
    onnxcc_bind_output(context, binding.output, nullptr, 0, nullptr);
  if (releasesMemory)
    onnxcc_release_memory(context);
  std::unique_lock lock = lockSessions();
  library.idle.push_back(context);
  // Enough for the outputs of this call and of the one before.
  library.mostSpareBytes = releasesMemory ? 0 : lentBytes * 5 / 2;
}

void Call::bind(size_t output, void *data, size_t capacity) {
  onnxcc_error error;
  check(onnxcc_bind_output(context, output, data, capacity, &error), error);
  const char *begin = static_cast<const char *>(data);
  bindings.push_back({output, begin, begin + capacity});
  want(output);
}

/// Copies an input that an output would overwrite, unless it updates that one.
void Call::protect(size_t index, onnxcc_value &input) {
  if (input.kind != ONNXCC_TENSOR || input.element_type == ONNXCC_STRING)
    return;
  const char *begin = static_cast<const char *>(input.data);
  size_t bytes = countBytes(input.element_type, getShape(input));
  auto overwrites = [&](const Binding &binding) {
    bool updates = begin == binding.begin &&
                   library.getOutputs()[binding.output]->updated_input ==
                       static_cast<int64_t>(index);
    return !updates && begin < binding.end && binding.begin < begin + bytes;
  };
  if (none_of(bindings, overwrites))
    return;
  Block copy = copies.emplace_back(library.allocate(bytes));
  if (!copy)
    throw std::bad_alloc();
  input.data = std::memcpy(copy.get(), begin, bytes);
}

void Call::run(MutableArrayRef<onnxcc_value> inputs) {
  for (size_t i = 0; i < inputs.size() && !bindings.empty(); ++i)
    protect(i, inputs[i]);

  onnxcc_run_options options = onnxcc_default_run_options();
  options.user = this;
  options.wanted = wanted.data();
  options.allocate = [](void *user, size_t output, size_t bytes) -> void * {
    Call &self = *static_cast<Call *>(user);
    if (bytes < self.fewestTakenBytes)
      return nullptr;
    self.lentBytes += bytes + OnnxccAlignment;
    return (self.lent[output] = self.library.allocate(bytes)).get();
  };
  int32_t (*isOver)(void *) = [](void *user) -> int32_t {
    Call &self = *static_cast<Call *>(user);
    return (self.terminate && *self.terminate) ||
           (self.interrupt && self.interrupt());
  };
  options.interrupt = terminate || interrupt ? isOver : nullptr;
  if (terminate && *terminate)
    throw Failure(Failure::Cancelled,
                  "the call was not made, as its options say to terminate");

  Profile *profile = library.settings.profile.get();
  int64_t start = profile ? Profile::now() : 0;
  onnxcc_error error;
  check(
      onnxcc_run_with(context, inputs.data(), inputs.size(), &options, &error),
      error);
  if (profile)
    profile->add(context, start);
}

Block Call::takeOutput(size_t output) {
  return lent[output] && lent[output].get() == getOutput(output).data
             ? std::move(lent[output])
             : nullptr;
}
