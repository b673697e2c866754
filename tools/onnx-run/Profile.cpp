//===- Profile.cpp - Time by kernel ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Profile.h"

#include "onnxcc/Support/Text.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/JSON.h"

#include <map>

using namespace llvm;
using namespace onnxcc;
using namespace onnxcc::run;

namespace {
/// One place in the model that calls a kernel, perhaps in a loop.
struct Row {
  StringRef kernel, nodes;
  /// Sums over the last run.
  int64_t count = 0;
  double operations = 0, bytes = 0;
  /// One sum for each run.
  std::vector<double> nanoseconds;
  double median = 0;
};
} // namespace

using Runs = std::vector<std::vector<Session::Span>>;

static std::vector<Row> summarize(const Runs &runs) {
  std::vector<Row> rows;
  std::map<std::pair<StringRef, StringRef>, size_t> positions;
  for (auto [run, spans] : enumerate(runs)) {
    for (const onnxcc_span &span : spans) {
      auto [entry, isNew] =
          positions.try_emplace({span.kernel, span.nodes}, rows.size());
      if (isNew)
        rows.push_back({span.kernel, span.nodes, 0, 0, 0,
                        std::vector<double>(runs.size()), 0});
      Row &row = rows[entry->second];
      row.nanoseconds[run] += static_cast<double>(span.end_ns - span.begin_ns);
      if (run + 1 < runs.size())
        continue;
      ++row.count;
      row.operations += static_cast<double>(span.operations);
      row.bytes += static_cast<double>(span.bytes);
    }
  }
  for (Row &row : rows) {
    sort(row.nanoseconds);
    row.median = row.nanoseconds[runs.size() / 2];
  }
  return rows;
}

static void printTable(std::vector<Row> rows, raw_ostream &out) {
  stable_sort(rows,
              [](const Row &a, const Row &b) { return a.median > b.median; });
  Row total{"total", "", 0, 0, 0, {}, 0};
  for (const Row &row : rows) {
    total.count += row.count;
    total.operations += row.operations;
    total.bytes += row.bytes;
    total.median += row.median;
  }
  rows.push_back(total);
  out << "       ms      % calls  GFLOP/s    GB/s  kernel           nodes\n";
  for (const Row &row : rows) {
    double time = std::max(row.median, 1.0);
    out << format("%9.4f %6.1f %5lld %8.1f %7.1f  %-16s ", row.median / 1e6,
                  100 * row.median / std::max(total.median, 1.0),
                  static_cast<long long>(row.count), row.operations / time,
                  row.bytes / time, escapeText(row.kernel).c_str())
        << escapeMessage(row.nodes) << '\n';
  }
}

/// Chrome's trace event format, which counts microseconds.
static void printTrace(const Runs &runs, raw_ostream &out) {
  int64_t origin = runs.front().front().begin_ns;
  json::OStream trace(out);
  trace.array([&] {
    for (const std::vector<Session::Span> &spans : runs)
      for (const Session::Span &span : spans)
        trace.value(json::Object{
            {"name", escapeText(span.kernel)},
            {"ph", "X"},
            {"pid", 1},
            {"tid", 1},
            {"ts", static_cast<double>(span.begin_ns - origin) / 1e3},
            {"dur", static_cast<double>(span.end_ns - span.begin_ns) / 1e3},
            {"args", json::Object{{"nodes", escapeMessage(span.nodes)},
                                  {"operations", span.operations},
                                  {"multiply_adds", span.multiply_adds},
                                  {"bytes", span.bytes},
                                  {"tasks", span.tasks}}}});
  });
  out << '\n';
}

Error onnxcc::run::profile(Session &session, ArrayRef<onnxcc_value> inputs,
                           unsigned warmUp, unsigned calls, StringRef tracePath,
                           raw_ostream &out) {
  Runs runs;
  for (unsigned i = 0; i < warmUp + calls; ++i) {
    if (Error error = session.run(inputs))
      return error;
    if (i >= warmUp)
      runs.push_back(session.getProfile());
  }
  if (runs.front().empty())
    return makeError("no kernel was timed; compile with --profile");
  printTable(summarize(runs), out);
  if (tracePath.empty())
    return Error::success();
  return writeToOutput(tracePath, [&](raw_ostream &file) {
    printTrace(runs, file);
    return Error::success();
  });
}
