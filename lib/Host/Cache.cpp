//===- Cache.cpp - The folder of compiled libraries -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An entry is the folder `STRIPE/KEY-DIGEST`, and appears whole, by a rename,
// once it is on the disk. DIGEST is that of its record, which has the digests
// of its files, and of those that the compiler read, since they are known only
// after compiling. Whoever makes or removes an entry holds its stripe's lock.
// Readers need none: an entry that goes meanwhile is a miss.
//
//===----------------------------------------------------------------------===//

#include "Cache.h"

#include "Lock.h"
#include "Trust.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <cmath>
#include <fcntl.h>
#include <linux/magic.h>
#include <set>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <thread>
#include <unistd.h>

using namespace llvm;
using namespace onnxcc;
using namespace onnxcc::host;

namespace fs = std::filesystem;

static constexpr char libraryName[] = "model.so", recordName[] = "record",
                      stampsName[] = "stamps", compilerName[] = "compiler";

size_t host::parseSize(StringRef text, StringRef what) {
  std::string upper = text.trim().upper();
  StringRef number = upper;
  number.consume_back("B");
  number.consume_back("I");
  size_t unit =
      number.empty() ? StringRef::npos : StringRef("KMGT").find(number.back());
  double value = 0;
  if (number.drop_back(unit != StringRef::npos).rtrim().getAsDouble(value) ||
      !(value >= 0 && value < 0x1p62))
    throw Failure(Failure::InvalidArgument,
                  what + " is \"" + text + "\", expected a size such as 500M");
  return static_cast<size_t>(
      std::min(std::ldexp(value, static_cast<int>(10 * (unit + 1))), 0x1p62));
}

SmallVector<StringRef> host::splitFields(StringRef text) {
  SmallVector<StringRef> fields;
  text.split(fields, '\0');
  fields.pop_back();
  return fields;
}

static std::vector<Path> list(const Path &folder) {
  std::vector<Path> paths;
  std::error_code error;
  for (fs::directory_iterator next(folder, error); next != fs::end(next);
       next.increment(error))
    paths.push_back(next->path());
  sort(paths);
  return paths;
}

static void discard(const Path &path) {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

namespace {

/// Excludes the other threads and processes. A forked child does not inherit
/// it.
class StripeLock {
public:
  explicit StripeLock(const Path &stripe) : key(getpid(), stripe) {
    if (std::unique_lock lock = lockSessions(); !getHeld().insert(key).second)
      return;
    isListed = true;
    descriptor =
        open((stripe / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    struct flock whole = {};
    whole.l_type = F_WRLCK;
    // Where there are no locks, two processes only compile twice.
    isHeld = !fcntl(descriptor, F_SETLK, &whole) ||
             (errno != EAGAIN && errno != EACCES) || descriptor < 0;
  }
  ~StripeLock() {
    if (!isListed)
      return;
    close(descriptor);
    std::unique_lock lock = lockSessions();
    getHeld().erase(key);
  }
  StripeLock(const StripeLock &) = delete;
  StripeLock &operator=(const StripeLock &) = delete;

  bool isHeld = false;

private:
  using Key = std::pair<pid_t, Path>;
  static std::set<Key> &getHeld() {
    static auto *held = new std::set<Key>;
    return *held;
  }

  Key key;
  bool isListed = false;
  int descriptor = -1;
};

} // namespace

static Path getHome() {
  if (StringRef named = getenv("ONNXCC_CACHE"); !named.empty())
    return named.str();
  if (StringRef caches = getenv("XDG_CACHE_HOME"); !caches.empty())
    return Path(caches.str()) / "onnxcc";
  SmallString<128> home;
  sys::path::home_directory(home);
  return Path(home.str().str()) / ".cache" / "onnxcc";
}

Cache::Cache() {
  StringRef size = getenv("ONNXCC_CACHE_SIZE");
  limit = parseSize(size.empty() ? "10G" : size, "ONNXCC_CACHE_SIZE");

  Path named;
  for (const Path &part : getHome() / "compiled")
    mkdir((named /= part).c_str(), 0755);
  std::error_code error;
  Path real = fs::canonical(named, error), above;
  if (error)
    return;
  for (const Path &part : real) {
    if (above /= part; !isTrusted(above, above != real)) {
      distrust = "another user can write to " + above.string() +
                 ", so the cache there is not used";
      return;
    }
  }
  folder = real;
}

bool Cache::isWritable() const { return !access(folder.c_str(), W_OK); }

Path Cache::recallCompiler() const {
  std::error_code ignored;
  return folder.empty() ? Path()
                        : fs::read_symlink(folder / compilerName, ignored);
}

void Cache::noteCompiler(const Path &file) const {
  if (folder.empty() || recallCompiler() == file)
    return;
  std::error_code ignored;
  fs::remove(folder / compilerName, ignored);
  fs::create_symlink(file, folder / compilerName, ignored);
}

bool Cache::makeFolder(const Path &path) const {
  if (folder.empty())
    return false;
  mkdir(path.c_str(), 0755);
  return isTrusted(path);
}

/// What every change of the file changes too, or nothing if there is none.
static std::string getStamp(const File &file) {
  constexpr int64_t second = 1'000'000'000, zfs = 0x2FC12FC1;
  struct stat status;
  struct statfs system;
  // Others may have a clock of their own, or miss what a mapping writes.
  if (fstat(file.descriptor, &status) || fstatfs(file.descriptor, &system) ||
      !is_contained<int64_t>({BTRFS_SUPER_MAGIC, EXT4_SUPER_MAGIC,
                              OVERLAYFS_SUPER_MAGIC, XFS_SUPER_MAGIC, zfs},
                             system.f_type))
    return "";
  // A second change within one tick of the clock would not show.
  int64_t changed = status.st_ctim.tv_sec * second + status.st_ctim.tv_nsec;
  if (getFileClock() - changed <
      (status.st_ctim.tv_nsec == 0 ? 2 * second : second / 20))
    return "";
  return formatv("{0:x-}-{1:x-}-{2:x-}-{3:x-}", status.st_dev, status.st_ino,
                 status.st_size, changed);
}

std::string Cache::digest(const Path &path) const {
  constexpr size_t largeBytes = 16 << 20, digestLength = 64;
  File file(path, O_RDONLY | O_NONBLOCK);
  std::string stamp = file.getSize() < largeBytes ? "" : getStamp(file);
  if (stamp.empty() || !makeFolder(folder / stampsName))
    return digestFile(file);
  Path note = folder / stampsName / stamp;
  try {
    if (isTrusted(note))
      if (std::string known = File(note, O_RDONLY).read(0, digestLength);
          known.size() == digestLength && all_of(known, isHexDigit))
        return known;
  } catch (const Failure &) { // NOLINT(bugprone-empty-catch)
  }

  // A mapping stamps the file only when it writes to a page that is clean.
  bool isClean = !fdatasync(file.descriptor);
  std::string digest = digestFile(file);
  try {
    if (isClean && getStamp(file) == stamp)
      writeFile(note, digest);
  } catch (const Failure &) { // NOLINT(bugprone-empty-catch)
  }
  return digest;
}

static Path locate(const Source &source, const Path &model) {
  if (source.isData && model.empty())
    throw Failure(Failure::Load,
                  "a model that is given as bytes has no folder");
  return source.isData ? model.parent_path() / source.name : Path(source.name);
}

static Entry loadEntry(const Path &folder, const Request &request,
                       ArrayRef<Source> sources) {
  Entry entry;
  for (const Source &source : sources)
    entry.sources.push_back(locate(source, request.model));
  entry.library =
      std::make_shared<Library>(folder / libraryName, request.settings);
  return entry;
}

/// An entry holds the model's weights, so it is no more public than they are.
static void publish(const Path &entry, const Request &request,
                    ArrayRef<Source> sources) {
  auto isPublic = [](const Path &file) {
    struct stat status;
    return !stat(file.c_str(), &status) && (status.st_mode & S_IROTH);
  };
  if (request.isPublic && isPublic(request.model) &&
      all_of(sources, [&](const Source &source) {
        return isPublic(locate(source, request.model));
      }))
    chmod(entry.c_str(), 0755);
}

/// The record has three fields for each file: its kind, name and digest.
Entry Cache::open(const Path &entry, const Request &request,
                  bool &isDamaged) const {
  isDamaged = true;
  if (!isTrusted(entry) ||
      !all_of(list(entry), [](const Path &file) { return isTrusted(file); }))
    return {};
  Mapping record(entry / recordName);
  if (entry.filename() != request.key + "-" + digestBytes(record.get()))
    return {};
  std::vector<Source> sources;
  SmallVector<StringRef> fields = splitFields(record.get());
  for (size_t i = 0; i + 2 < fields.size(); i += 3) {
    std::string name = fields[i + 1].str();
    isDamaged = fields[i] == "own";
    if (!isDamaged)
      sources.push_back({fields[i] == "data", name});
    if (digest(isDamaged
                   ? entry / name
                   : locate(sources.back(), request.model)) != fields[i + 2])
      return {};
  }
  isDamaged = true;
  // The kernel's own stamp is coarse, and would tie with the last entry made.
  std::error_code ignored;
  fs::last_write_time(entry, fs::file_time_type::clock::now(), ignored);
  publish(entry, request, sources);
  return loadEntry(entry, request, sources);
}

Entry Cache::find(const Path &stripe, const Request &request,
                  bool isLocked) const {
  for (const Path &entry : list(stripe)) {
    if (!StringRef(entry.filename().native()).starts_with(request.key))
      continue;
    bool isDamaged = false;
    try {
      if (Entry found = open(entry, request, isDamaged); found.library)
        return found;
    } catch (const Failure &failure) {
      if (failure.kind != Failure::Load)
        throw;
    }
    if (isDamaged && isLocked)
      discard(entry);
  }
  return {};
}

static void flush(const Path &path) {
  if (fsync(File(path, O_RDONLY).descriptor))
    failOn(path);
}

void Cache::add(const Path &draft, const Request &request,
                ArrayRef<Source> sources, int64_t start) const {
  std::string record;
  auto note = [&](StringRef kind, StringRef name, const Path &file) {
    for (const std::string &field : {kind.str(), name.str(), digest(file)})
      record += field + '\0';
  };
  auto checkSource = [&](const Path &file) {
    // What changed while it was compiled may not be what its digest says.
    if (getChangeTime(file) >= start || !fs::is_regular_file(file))
      throw Failure(Failure::Load, file.string() + " has changed");
  };
  for (const Source &source : sources) {
    Path file = locate(source, request.model);
    note(source.isData ? "data" : "file", source.name, file);
    checkSource(file);
  }
  if (!request.model.empty())
    checkSource(request.model);

  for (const Path &file : list(draft)) {
    chmod(file.c_str(), 0644);
    flush(file);
    note("own", file.filename().native(), file);
  }
  writeFile(draft / recordName, record);
  flush(draft / recordName);
  flush(draft);
  publish(draft, request, sources);
  Path entry = draft.parent_path() / (request.key + "-" + digestBytes(record));
  if (rename(draft.c_str(), entry.c_str()))
    failOn(entry);
  flush(draft.parent_path());
}

/// Removes the entries that were used longest ago, abandoned drafts and old
/// stamps.
void Cache::trim() const {
  std::error_code ignored;
  std::vector<std::tuple<bool, fs::file_time_type, size_t, Path>> entries;
  for (const Path &stripe : list(folder)) {
    for (const Path &entry : list(stripe)) {
      constexpr std::chrono::hours month(30 * 24);
      fs::file_time_type time = fs::last_write_time(entry, ignored);
      if (stripe.filename() == stampsName &&
          time < fs::file_time_type::clock::now() - month)
        discard(entry);
      size_t bytes = 0;
      for (const Path &file : list(entry))
        bytes += std::max<int64_t>(fs::file_size(file, ignored), 0);
      if (fs::is_directory(entry, ignored))
        entries.emplace_back(fs::exists(entry / recordName, ignored), time,
                             bytes, entry);
    }
  }
  sort(entries, std::greater());
  size_t total = 0;
  for (const auto &[isWhole, time, bytes, entry] : entries)
    if (total += bytes;
        (total > limit || !isWhole) && StripeLock(entry.parent_path()).isHeld)
      discard(entry);
}

Entry Cache::load(const Request &request) const {
  Path stripe = folder / request.key.substr(0, 2);
  bool isUsable = makeFolder(stripe);
  Entry entry = isUsable ? find(stripe, request, /*isLocked=*/false) : Entry();
  if (entry.library || !request.build)
    return entry;

  auto buildIn = [&](const Path &draft) {
    std::vector<Source> sources = request.build(draft / libraryName);
    entry = loadEntry(draft, request, sources);
    return sources;
  };
  if (!isUsable || access(stripe.c_str(), W_OK)) {
    buildIn(TemporaryFolder().path);
    entry.problem =
        distrust.empty() ? "cannot write to " + getHome().string() : distrust;
    return entry;
  }

  std::optional<StripeLock> lock;
  while (!lock.emplace(stripe).isHeld) {
    lock.reset();
    request.poll();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  if (entry = find(stripe, request, /*isLocked=*/true); entry.library)
    return entry;
  {
    TemporaryFolder draft(stripe);
    int64_t start = getFileClock();
    std::vector<Source> sources = buildIn(draft.path);
    try {
      add(draft.path, request, sources, start);
    } catch (const std::runtime_error &failure) {
      entry.problem = failure.what();
    }
  }
  lock.reset();
  trim();
  return entry;
}
