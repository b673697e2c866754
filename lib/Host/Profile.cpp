//===- Profile.cpp - A session's trace ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Host/Profile.h"

#include "onnxcc/Host/Failure.h"

#include "llvm/Support/Chrono.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

#include <unistd.h>

using namespace llvm;
using namespace onnxcc;
using namespace onnxcc::host;

Profile::Profile(const std::string &prefix)
    : file(formatv("{0}_{1:%Y-%m-%d_%H-%M-%S_%L}.json", prefix,
                   sys::TimePoint<>(std::chrono::system_clock::now()))) {}

Profile::~Profile() {
  try {
    if (!events.empty())
      finish();
  } catch (const Failure &failure) {
    errs() << "onnxcc: cannot write the profile " << failure.what() << '\n';
  }
}

int64_t Profile::now() {
  return std::chrono::nanoseconds(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

void Profile::add(const onnxcc_context *context, int64_t callStart) {
  constexpr size_t mostEvents = 1'000'000;
  int64_t end = now();
  const onnxcc_span *spans = nullptr;
  size_t count = onnxcc_profile(context, &spans);
  std::lock_guard lock(mutex);
  if (file.empty() || events.size() >= mostEvents)
    return;
  pid_t thread = gettid();
  for (const onnxcc_span &span : ArrayRef(spans, count).take_front(mostEvents))
    events.push_back({&*names.insert(span.kernel).first,
                      &*names.insert(span.nodes).first, span.begin_ns,
                      span.end_ns, thread});
  events.push_back({nullptr, nullptr, callStart, end, thread});
}

/// A kernel is named after its first node: `node "name" (Conv, opset 1), ...`.
static void describeKernel(json::OStream &trace, const std::string &kernel,
                           StringRef text) {
  std::string nodes = json::isUTF8(text) ? text.str() : json::fixUTF8(text);
  auto [name, rest] = StringRef(nodes).split('"').second.split("\" (");
  trace.attribute("cat", "Node");
  trace.attribute("name",
                  (rest.empty() ? kernel : name.str()) + "_kernel_time");
  trace.attribute(
      "args",
      json::Object{{"op_name", rest.empty() ? "Copy" : rest.split(',').first},
                   {"provider", "CPUExecutionProvider"},
                   {"kernel", kernel},
                   {"nodes", nodes}});
}

std::string Profile::finish() {
  std::lock_guard lock(mutex);
  std::string name = std::exchange(file, ""), text;
  if (name.empty())
    return name;
  raw_string_ostream os(text);
  json::OStream trace(os);
  trace.array([&] {
    for (const Event &event : std::exchange(events, {}))
      trace.object([&] {
        if (event.kernel) {
          describeKernel(trace, *event.kernel, *event.nodes);
        } else {
          trace.attribute("cat", "Session");
          trace.attribute("name", "model_run");
          trace.attribute("args", json::Object());
        }
        trace.attribute("ph", "X");
        trace.attribute("pid", getpid());
        trace.attribute("tid", event.thread);
        trace.attribute("ts", (event.begin - origin) / 1000);
        trace.attribute("dur", (event.end - event.begin) / 1000);
      });
  });
  writeFile(name, text);
  return name;
}
