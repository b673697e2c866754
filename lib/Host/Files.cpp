//===- Files.cpp - Reading, writing and digesting files -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Host/Files.h"

#include "onnxcc/Host/Failure.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/Errno.h"

#include <atomic>
#include <fcntl.h>
#include <future>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace llvm;
using namespace onnxcc;
using namespace onnxcc::host;

void host::failOn(const Path &path) {
  throw Failure(Failure::Load, path.string() + ": " + sys::StrError());
}

File::File(const Path &path, int flags)
    : path(path), descriptor(open(path.c_str(), flags | O_CLOEXEC, 0644)) {
  if (descriptor < 0)
    failOn(path);
}

File::~File() { close(descriptor); }

size_t File::getSize() const {
  struct stat status;
  if (fstat(descriptor, &status))
    failOn(path);
  return status.st_size;
}

std::string File::read(size_t offset, size_t count) const {
  std::string bytes(count, '\0');
  size_t done = 0;
  for (ssize_t last = 1; last > 0 && done < count; done += last) {
    last = sys::RetryAfterSignal(-1, pread, descriptor, &bytes[done],
                                 count - done, offset + done);
    if (last < 0)
      failOn(path);
  }
  bytes.resize(done);
  return bytes;
}

void host::writeFile(const Path &path, StringRef contents) {
  File file(path, O_WRONLY | O_CREAT | O_TRUNC);
  while (!contents.empty()) {
    ssize_t count = sys::RetryAfterSignal(-1, write, file.descriptor,
                                          contents.data(), contents.size());
    if (count < 0)
      failOn(path);
    contents = contents.drop_front(count);
  }
}

Mapping::Mapping(const Path &path) {
  File file(path, O_RDONLY);
  size = file.getSize();
  void *start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.descriptor, 0);
  if (start == MAP_FAILED)
    failOn(path);
  data.reset(static_cast<char *>(start),
             [size = size](char *mapped) { munmap(mapped, size); });
}

TemporaryFolder::TemporaryFolder(const Path &parent) {
  std::string name = std::filesystem::absolute(parent / "onnxcc-XXXXXX");
  if (!mkdtemp(name.data()))
    failOn(parent);
  path = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

/// Digests parts of `size` bytes on several threads, and then their digests.
static std::string
digestInParts(size_t size,
              function_ref<void(BLAKE3 &, size_t offset, size_t count)> add) {
  constexpr size_t partBytes = 16 << 20, stepBytes = 1 << 17;
  std::vector<BLAKE3Result<>> parts(size / partBytes + 1);
  std::atomic<size_t> next = 0;
  auto work = [&] {
    for (size_t part = next++; part < parts.size(); part = next++) {
      BLAKE3 hash;
      size_t end = std::min(size, (part + 1) * partBytes);
      for (size_t start = part * partBytes; start < end; start += stepBytes)
        add(hash, start, std::min(stepBytes, end - start));
      parts[part] = hash.final();
    }
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 <
         std::min<size_t>(parts.size(), std::thread::hardware_concurrency()))
    helpers.push_back(std::async(work));
  work();
  for (std::future<void> &helper : helpers)
    helper.get();

  BLAKE3 hash;
  for (const BLAKE3Result<> &part : parts)
    hash.update(part);
  return toHex(hash.final(), /*LowerCase=*/true);
}

std::string host::digestBytes(StringRef bytes) {
  return digestInParts(bytes.size(),
                       [&](BLAKE3 &hash, size_t offset, size_t count) {
                         hash.update(bytes.substr(offset, count));
                       });
}

std::string host::digestFile(const File &file) {
  return digestInParts(file.getSize(),
                       [&](BLAKE3 &hash, size_t offset, size_t count) {
                         hash.update(file.read(offset, count));
                       });
}

static int64_t toNanoseconds(timespec time) {
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

int64_t host::getFileClock() {
  timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return toNanoseconds(now);
}

int64_t host::getChangeTime(const Path &path) {
  struct stat file, link;
  if (stat(path.c_str(), &file) || lstat(path.c_str(), &link))
    failOn(path);
  return std::max(toNanoseconds(file.st_ctim), toNanoseconds(link.st_ctim));
}
