//===- Compiler.cpp - Running onnx-translate ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Host/Compiler.h"

#include "Cache.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/StringSaver.h"

#include <csignal>
#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
using namespace onnxcc;
using namespace onnxcc::host;

/// Is found when the code is loaded, since its name may be relative.
static const Path ownFolder = [] {
  Dl_info info;
  std::error_code ignored;
  return dladdr(&ownFolder, &info)
             ? std::filesystem::canonical(info.dli_fname, ignored).parent_path()
             : Path();
}();

Path host::findCompiler() {
  constexpr StringLiteral name = "onnx-translate";
  Cache cache;
  for (const Path &package : {ownFolder, ownFolder.parent_path()}) {
    if (Path file = package / "bin" / name.str(); !access(file.c_str(), X_OK)) {
      cache.noteCompiler(file);
      return file;
    }
  }
  if (Path file = cache.recallCompiler(); !access(file.c_str(), X_OK))
    return file;
  if (ErrorOr<std::string> file = sys::findProgramByName(name))
    return *file;
  throw Failure(Failure::Compile,
                "cannot find onnx-translate from " + ownFolder.string() +
                    "; make a link to this library instead of a copy, or put "
                    "the compiler on the PATH");
}

std::vector<std::string> host::getOutsideFlags() {
  BumpPtrAllocator memory;
  StringSaver saver(memory);
  SmallVector<const char *> words;
  cl::TokenizeGNUCommandLine(getenv("ONNXCC_FLAGS"), saver, words);
  return {words.begin(), words.end()};
}

/// Starts `command`, whose errors go to the descriptor `errors`.
static pid_t spawn(std::vector<std::string> command, int errors,
                   bool showsProgress) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  // The pipe may have taken the number of a stream that the program has closed.
  if (showsProgress && errors > STDERR_FILENO && isatty(STDERR_FILENO))
    posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
  else
    showsProgress = false;
  posix_spawn_file_actions_adddup2(&files, errors, STDERR_FILENO);
  if (!showsProgress)
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null",
                                     O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY,
                                   0);

  // In a group of its own, it leaves a Ctrl-C for the program to handle.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all, none;
  sigfillset(&all);
  sigemptyset(&none);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP |
                                            POSIX_SPAWN_SETSIGDEF |
                                            POSIX_SPAWN_SETSIGMASK);
  SmallVector<char *> words;
  for (std::string &word : command)
    words.push_back(word.data());
  words.push_back(nullptr);
  pid_t child = 0;
  int error =
      posix_spawn(&child, words[0], &files, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error)
    throw Failure(Failure::Compile,
                  "cannot start " + command[0] + ": " + sys::StrError(error));
  return child;
}

void host::compile(const Path &model, StringRef name, const Path &output,
                   ArrayRef<std::string> flags, const Poll &poll,
                   bool showsProgress) {
  // The compiler would read "-" as its input, and "@name" as a file of options.
  std::string input = std::filesystem::absolute(model);
  std::vector<std::string> command = {
      findCompiler(), input, "-o=" + output.string(), "--progress-fd=1",
      "--parent=" + std::to_string(getpid())};
  append_range(command, flags);

  int ends[2];
  if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) || fcntl(ends[1], F_SETFL, 0))
    throw Failure(Failure::Compile,
                  "cannot start the compiler: " + sys::StrError());
  auto closeReader = make_scope_exit([&] { close(ends[0]); });
  pid_t child = [&] {
    auto closeWriter = make_scope_exit([&] { close(ends[1]); });
    return spawn(command, ends[1], showsProgress);
  }();
  auto stop = make_scope_exit([&] {
    kill(-child, SIGKILL);
    sys::RetryAfterSignal(-1, waitpid, child, nullptr, 0);
  });

  // A fork of this process may hold the pipe open, so its end tells nothing.
  std::string messages;
  int status = 0;
  pid_t ended = 0;
  for (bool isOpen = true; ended == 0;) {
    poll();
    pollfd reader = {ends[0], POLLIN, 0};
    ::poll(&reader, isOpen, /*milliseconds=*/isOpen ? 10 : 1);
    ended = waitpid(child, &status, WNOHANG);
    char buffer[4096];
    ssize_t count = 0;
    while ((count = read(ends[0], buffer, sizeof buffer)) > 0)
      messages.append(buffer, count);
    isOpen = count != 0;
  }
  stop.release();

  // A program that reaps all its children leaves no status.
  if (ended < 0 ? messages.empty() && std::filesystem::exists(output)
                : status == 0)
    return;
  if (WIFSIGNALED(status))
    messages += input + ": error: signal " + std::to_string(WTERMSIG(status)) +
                " ended the compiler";
  SmallVector<StringRef> parts;
  StringRef(messages).rtrim().split(parts, input);
  throw Failure(Failure::Compile, join(parts, name));
}
