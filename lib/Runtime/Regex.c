//===- Regex.c - Runs regular expressions ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// All ways through the program advance together, one character at a time, so
// a match costs at most the text's length times the program's.
//
//===----------------------------------------------------------------------===//

#include "Runtime.h"

enum { NoCharacter = INT32_MIN };

typedef struct Matcher {
  const OnnxccRegexStep *program;
  /// The steps that are still to be followed, and those that await a character.
  int32_t *pending, *waiting;
  int32_t pendingCount, waitingCount;
  /// For each step, the last round that reached it.
  int64_t *visits, round;
} Matcher;

static bool isWord(int32_t c) {
  return c == '_' || (c >= '0' && c <= '9') ||
         ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

static bool holds(int32_t anchor, int32_t before, int32_t after) {
  if (anchor == 'b' || anchor == 'B')
    return (isWord(before) != isWord(after)) == (anchor == 'b');
  int32_t c = anchor == 'A' || anchor == '^' ? before : after;
  return c == NoCharacter || (c == '\n' && (anchor == '^' || anchor == '$'));
}

static void reach(Matcher *m, int32_t step) {
  if (m->visits[step] != m->round)
    m->pending[m->pendingCount++] = step;
  m->visits[step] = m->round;
}

/// Follows the pending steps between two characters. True if one accepts.
static bool follow(Matcher *m, int32_t before, int32_t after) {
  bool accepts = false;
  for (m->waitingCount = 0; m->pendingCount;) {
    int32_t at = m->pending[--m->pendingCount];
    OnnxccRegexStep step = m->program[at];
    accepts |= step.kind == OnnxccRegexAccept;
    if (step.kind == OnnxccRegexSet) {
      m->waiting[m->waitingCount++] = at;
    } else if (step.kind == OnnxccRegexFork) {
      reach(m, at + step.first);
      reach(m, at + step.second);
    } else if (step.kind == OnnxccRegexAnchor &&
               holds(step.first, before, after)) {
      reach(m, at + 1);
    }
  }
  ++m->round;
  return accepts;
}

static bool matchesWhole(Matcher *m, onnxcc_string text) {
  int32_t c = NoCharacter;
  for (reach(m, 0); text.length && m->pendingCount;) {
    int32_t before = c;
    c = onnxccTakeCharacter(&text);
    follow(m, before, c);
    for (int32_t i = 0; i < m->waitingCount; ++i) {
      const OnnxccRegexStep *set = &m->program[m->waiting[i]];
      for (int32_t range = 1; range <= set->first; ++range)
        if (c >= set[range].first && c <= set[range].second)
          reach(m, m->waiting[i] + set->first + 1);
    }
  }
  return follow(m, c, NoCharacter);
}

int64_t onnxccMatchStrings(onnxcc_context *context, const int64_t *strings,
                           const OnnxccRegexStep *program, uint8_t *matches,
                           int64_t count, int64_t stepCount) {
  int64_t *visits = onnxccAllocate(context, 16 * stepCount);
  if (!visits)
    return -1;
  __builtin_memset(visits, 0, 8 * (size_t)stepCount);
  int32_t *lists = (int32_t *)(visits + stepCount);
  Matcher m = {program, lists, lists + stepCount, 0, 0, visits, 1};
  for (int64_t i = 0; i < count; ++i)
    matches[i] = matchesWhole(&m, onnxccGetString(context, strings[i]));
  onnxccRelease(context, visits);
  return 0;
}
