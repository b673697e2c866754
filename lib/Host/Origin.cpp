//===- Origin.cpp - From a model to its libraries -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Host/Origin.h"

#include "Cache.h"
#include "onnxcc/Host/Compiler.h"
#include "onnxcc/Host/Profile.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/LEB128.h"

#include <fcntl.h>

using namespace llvm;
using namespace onnxcc;
using namespace onnxcc::host;

namespace fs = std::filesystem;

static constexpr StringLiteral libraryMagic = "\177ELF";

void SessionOptions::addInitializer(StringRef name,
                                    const onnxcc_value &tensor) {
  if (tensor.kind != ONNXCC_TENSOR || tensor.element_type == ONNXCC_STRING)
    throw Failure(Failure::Unsupported, "an initializer that is given to a "
                                        "session must be a numeric tensor");
  // As a TensorProto. A tag is a field's number, and whether a length follows.
  enum : uint8_t { Dims = 1 << 3, Type = 2 << 3, Name = 66, RawData = 74 };
  std::string proto;
  raw_string_ostream os(proto);
  auto put = [&](char tag, uint64_t number) {
    encodeULEB128(number, os << tag);
  };
  for (int64_t extent : getShape(tensor))
    put(Dims, extent);
  put(Type, tensor.element_type);
  put(Name, name.size());
  os << name;
  size_t bytes = countBytes(tensor.element_type, getShape(tensor));
  put(RawData, bytes);
  os.write(static_cast<const char *>(tensor.data), bytes);
  initializers[name.str()] = std::make_shared<std::string>(std::move(proto));
}

void SessionOptions::addFile(StringRef name, StringRef contents) {
  Path path = Path(name.str()).lexically_normal();
  if (!path.has_filename() || path.is_absolute() || *path.begin() == "..")
    throw Failure(Failure::InvalidArgument,
                  "external data \"" + name +
                      "\" is outside the model's folder");
  files[path] = std::make_shared<std::string>(contents);
}

bool host::asksToShrink(StringRef key, StringRef value) {
  return key == "memory.enable_memory_arena_shrinkage" && value.contains("cpu");
}

Origin::Origin(const Path &given, SessionOptions chosen)
    : file(given.empty() ? given : fs::absolute(given)), name(given),
      options(std::move(chosen)) {
  compiled = File(given, O_RDONLY | O_NONBLOCK).read(0, libraryMagic.size()) ==
             libraryMagic;
  prepare();
  if (!compiled)
    digest = cache->digest(file);
}

Origin::Origin(std::string given, SessionOptions chosen,
               std::map<std::string, std::string> companions)
    : name("model"), bytes(std::move(given)), companions(std::move(companions)),
      options(std::move(chosen)), digest(digestBytes(bytes)),
      compiled(StringRef(bytes).starts_with(libraryMagic)) {
  prepare();
}

void Origin::prepare() {
  auto getEntry = [&](const char *key) {
    auto entry = options.entries.find(key);
    return entry == options.entries.end() ? "" : entry->second;
  };
  settings.threads = options.threads;
  settings.seed = options.seed;
  settings.keepsMemory = options.keepsMemory;
  settings.flushesSubnormals = getEntry(flushingKey) == "1";
  if (std::string limit = getEntry(memoryLimitKey); !limit.empty())
    settings.memoryLimit = parseSize(limit, memoryLimitKey);
  if (options.profilePrefix)
    settings.profile = std::make_shared<Profile>(*options.profilePrefix);
  if (!compiled || file.empty()) {
    cache = std::make_shared<Cache>();
    warning = cache->getDistrust();
  }

  std::vector<std::string> &flags = options.flags;
  for (const auto &[size, value] : options.dims)
    flags.push_back("--override-dim=" + size + "=" + std::to_string(value));
  for (const auto &[size, value] : options.denotations)
    flags.push_back("--override-denotation=" + size + "=" +
                    std::to_string(value));
  if (compiled && (!flags.empty() || !options.initializers.empty()))
    throw Failure(Failure::InvalidArgument,
                  "the model is compiled, so " +
                      (flags.empty() ? "an initializer" : flags.front()) +
                      " is too late");
  std::vector<std::string> outside = getOutsideFlags();
  flags.insert(flags.begin(), outside.begin(), outside.end());
  flags.emplace_back("--guess-ranks");
  if (options.profilePrefix)
    flags.emplace_back("--profile");
  if (std::string data =
          getEntry("session.model_external_initializers_file_folder_path");
      !data.empty())
    flags.push_back("--data-folder=" + fs::absolute(data).string());
}

bool Origin::canKeep() const { return cache && cache->isWritable(); }

/// The lines of the first core that decide the code for it.
static std::string describeCPU() {
  // The kernel is slow to describe them all.
  std::string text = File("/proc/cpuinfo", O_RDONLY).read(0, 4096), description;
  for (StringRef line : split(StringRef(text).split("\n\n").first, '\n'))
    if (is_contained(
            {"vendor_id", "cpu family", "model", "cache size", "flags"},
            line.split(':').first.trim()))
      description += line;
  return description;
}

std::string Origin::makeKey(ArrayRef<std::string> flags) const {
  std::string text;
  auto add = [&](StringRef field) { text += field.str() + '\0'; };
  add(digest);
  for (const auto &[companion, contents] : companions)
    add(companion + digestBytes(contents));
  if (compiled)
    return digestBytes(text);

  // Threads may race to one value.
  static std::shared_ptr<const std::string> compiler;
  if (!std::atomic_load(&compiler))
    std::atomic_store(&compiler, std::make_shared<const std::string>(
                                     cache->digest(findCompiler())));
  add(*std::atomic_load(&compiler));
  for_each(flags, add);
  for (const auto *attached : {&options.initializers, &options.files})
    for (const auto &[key, contents] : *attached)
      add(key + digestBytes(*contents));
  // A library for named CPUs is the same on every machine.
  auto has = [&](StringRef part) {
    return any_of(flags, [&](StringRef flag) { return flag.contains(part); });
  };
  if (has("native") || none_of(flags, [](StringRef flag) {
        return flag.starts_with("--cpu=") || flag == "--cpu";
      }))
    add(describeCPU());
  return digestBytes(text);
}

std::vector<Source> Origin::build(const Path &library,
                                  std::vector<std::string> flags,
                                  const Compiling &compiling) const {
  if (compiled) {
    writeFile(library, bytes);
    for (const auto &[companion, contents] : companions)
      writeFile(library.parent_path() / Path(companion).filename(), contents);
    return {};
  }

  // Beside the library, where a killed process leaves it to be removed.
  TemporaryFolder work(library.parent_path());
  Path model = file, listing = work.path / "sources";
  if (model.empty())
    writeFile(model = work.path / "model", bytes);
  for (auto [number, entry] : enumerate(options.initializers)) {
    Path proto = work.path / ("initializer" + std::to_string(number));
    writeFile(proto, *entry.second);
    flags.push_back("--override-initializer=" + proto.string());
  }
  for (const auto &[location, contents] : options.files) {
    fs::create_directories((work.path / "data" / location).parent_path());
    writeFile(work.path / "data" / location, *contents);
  }
  if (!options.files.empty())
    flags.push_back("--data-folder=" + (work.path / "data").string());
  flags.push_back("--source-list=" + listing.string());
  auto checkModel = [&] {
    if (!file.empty() && cache->digest(file) != digest)
      throw Failure(Failure::Compile,
                    name + " has changed since the session began");
  };
  checkModel();
  compile(model, name, library, flags, compiling.poll, compiling.showsProgress);
  checkModel();

  File opened(listing, O_RDONLY);
  std::string text = opened.read(0, opened.getSize());
  SmallVector<StringRef> fields = splitFields(text);
  std::vector<Source> sources;
  for (size_t i = 0; i + 1 < fields.size(); i += 2)
    if (!fields[i + 1].starts_with(work.path.native()))
      sources.push_back({fields[i] == "data", fields[i + 1].str()});
  return sources;
}

std::shared_ptr<Library> Origin::load(ArrayRef<std::string> further,
                                      const Compiling *compiling) const {
  if (compiled && !file.empty())
    return std::make_shared<Library>(file, settings);
  std::vector<std::string> flags = options.flags;
  append_range(flags, further);
  Compiling usual;
  const Compiling &how = compiling ? *compiling : usual;
  Request request{makeKey(flags), file, settings, {}, how.poll, how.publishes};
  if (compiling || compiled)
    request.build = [&](const Path &library) {
      return build(library, flags, how);
    };
  Entry entry = cache->load(request);
  if (how.publishes && !entry.problem.empty())
    throw Failure(Failure::Load, entry.problem);
  // A later form, or a late library, must be of the model that the session has.
  for (const Path &source : entry.sources)
    if (int64_t time = getChangeTime(source);
        time > start && time <= getFileClock())
      throw Failure(Failure::Compile,
                    source.string() + " has changed since the session began");
  return entry.library;
}

void Origin::saveCopy(const Library &library) const {
  Path target = options.optimizedPath;
  if (target.empty())
    return;
  if (compiled || target.extension() == ".ort" ||
      !library.getProperties("external data").empty() ||
      !options.initializers.empty())
    throw Failure(
        Failure::Unsupported,
        "an optimized model is only a copy here, so it must be ONNX "
        "that holds all its weights; the cache keeps what is compiled");
  std::error_code ignored;
  if (file.empty())
    writeFile(target, bytes);
  else if (!fs::equivalent(file, target, ignored))
    writeFile(target, Mapping(file).get());
}
