//===- Regex.c - Runs regular expressions ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// All ways through the program advance together, one character at a time, so
// a match costs at most the text's length times the program's. For ASCII text
// the sets of ways that occur are kept as the states of an automaton, and a
// character then costs one lookup.
//
//===----------------------------------------------------------------------===//

#include "Runtime.h"

enum { NoCharacter = INT32_MIN };
enum { EndOfText = 128, MostStates = 256, MostWays = 30 };

/// A way through the program: its next step, and where in the text it began.
typedef struct Thread {
  int64_t step;
  size_t start;
} Thread;

typedef struct Span {
  size_t start, end;
} Span;

typedef struct State {
  /// The kind of the last character, as `getLike` gives it, and the next steps.
  int32_t before, count, steps[MostWays];
  /// For each character: twice the next state's number, plus one if a match
  /// ends before it. Zero is not known yet. State 1 has no ways left.
  uint16_t next[EndOfText + 1];
} State;

typedef struct Matcher {
  const OnnxccRegexStep *program;
  /// The threads that have taken a character, and those that await one. The
  /// earliest start comes first, and wins where two meet.
  Thread *moved, *waiting;
  int64_t waitingCount;
  /// The steps that are still to be followed.
  int64_t *pending;
  /// For each step, the last round that reached it.
  int64_t *visits, round;
  State *states;
  int32_t stateCount;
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

/// Follows a thread between two characters. True if it accepts.
static bool follow(Matcher *m, Thread thread, int32_t before, int32_t after) {
  bool accepts = false;
  int64_t count = 0;
  for (m->pending[count++] = thread.step; count;) {
    int64_t at = m->pending[--count];
    if (m->visits[at] == m->round)
      continue;
    m->visits[at] = m->round;
    OnnxccRegexStep step = m->program[at];
    accepts |= step.kind == OnnxccRegexAccept;
    if (step.kind == OnnxccRegexSet) {
      m->waiting[m->waitingCount++] = (Thread){at, thread.start};
    } else if (step.kind == OnnxccRegexFork) {
      m->pending[count++] = at + step.first;
      m->pending[count++] = at + step.second;
    } else if (step.kind == OnnxccRegexAnchor &&
               holds(step.first, before, after)) {
      m->pending[count++] = at + 1;
    }
  }
  return accepts;
}

static bool takes(const OnnxccRegexStep *set, int32_t c) {
  for (int32_t range = 1; range <= set->first; ++range)
    if (c >= set[range].first && c <= set[range].second)
      return true;
  return false;
}

/// As `find`, for any text and any program.
static bool findSlowly(Matcher *m, int64_t entry, onnxcc_string text,
                       Span starts, Span *match) {
  bool isFound = false;
  // No anchor tells apart the bytes of a longer character.
  int32_t before =
      starts.start ? (uint8_t)text.data[starts.start - 1] : NoCharacter;
  int64_t count = 0;
  for (size_t at = starts.start; at <= text.length;) {
    onnxcc_string rest = {text.data + at, text.length - at};
    int32_t c = rest.length ? onnxccTakeCharacter(&rest) : NoCharacter;
    if (!isFound && at <= starts.end)
      m->moved[count++] = (Thread){entry, at};
    ++m->round;
    m->waitingCount = 0;
    for (int64_t i = 0;
         i < count && !(isFound && m->moved[i].start > match->start); ++i)
      if (follow(m, m->moved[i], before, c)) {
        *match = (Span){m->moved[i].start, at};
        isFound = true;
      }
    if (!count || c == NoCharacter)
      break;
    count = 0;
    for (int64_t i = 0; i < m->waitingCount; ++i) {
      const OnnxccRegexStep *set = &m->program[m->waiting[i].step];
      if (takes(set, c))
        m->moved[count++] =
            (Thread){m->waiting[i].step + set->first + 1, m->waiting[i].start};
    }
    before = c;
    at = text.length - rest.length;
  }
  return isFound;
}

/// A character that no anchor tells from `c`.
static int32_t getLike(int32_t c) {
  return isWord(c) ? 'a' : c == '\n' || c == NoCharacter ? c : ' ';
}

/// The number of the state that has the ways in `moved`, or 0 if it has no
/// room.
static int32_t findState(Matcher *m, int32_t before, int32_t count) {
  if (!count)
    return 1;
  for (int32_t number = 2; number < m->stateCount; ++number) {
    const State *state = &m->states[number];
    bool isSame = state->before == before && state->count == count;
    for (int32_t i = 0; i < count && isSame; ++i)
      isSame = state->steps[i] == m->moved[i].step;
    if (isSame)
      return number;
  }
  if (count > MostWays || m->stateCount == MostStates)
    return 0;
  State *state = &m->states[m->stateCount];
  *state = (State){.before = before, .count = count};
  for (int32_t i = 0; i < count; ++i)
    state->steps[i] = (int32_t)m->moved[i].step;
  return m->stateCount++;
}

/// Works out an entry of `next`, which stays zero if there is no room.
static uint16_t learn(Matcher *m, State *state, int32_t column) {
  int32_t c = column == EndOfText ? NoCharacter : column, count = 0;
  bool accepts = false;
  ++m->round;
  m->waitingCount = 0;
  for (int32_t i = 0; i < state->count; ++i)
    accepts |= follow(m, (Thread){state->steps[i], 0}, state->before, c);
  for (int64_t i = 0; i < m->waitingCount && c != NoCharacter; ++i) {
    const OnnxccRegexStep *set = &m->program[m->waiting[i].step];
    if (takes(set, c))
      m->moved[count++].step = m->waiting[i].step + set->first + 1;
  }
  int32_t next = findState(m, getLike(c), count);
  return state->next[column] = next ? (uint16_t)(2 * next + accepts) : 0;
}

/// Finds the leftmost and longest match of the program at `entry`, among those
/// that start within `starts`.
static bool find(Matcher *m, int64_t entry, onnxcc_string text, Span starts,
                 Span *match) {
  const uint8_t *bytes = (const uint8_t *)text.data;
  // Trying each start in turn must not become quadratic.
  enum { StepsPerStart = 8 };
  size_t spent = 0, first = starts.start;
  for (; starts.start <= starts.end; ++starts.start) {
    size_t at = starts.start;
    if (spent > StepsPerStart * (at - first + StepsPerStart))
      return findSlowly(m, entry, text, starts, match);
    m->moved[0].step = entry;
    int32_t number = findState(m, getLike(at ? bytes[at - 1] : NoCharacter), 1);
    size_t end = SIZE_MAX;
    for (; number > 1; ++at, ++spent) {
      State *state = &m->states[number];
      int32_t column = at == text.length ? EndOfText : bytes[at], next = 0;
      if (at == text.length || column < EndOfText)
        next =
            state->next[column] ? state->next[column] : learn(m, state, column);
      end = next & 1 ? at : end;
      number = next / 2;
    }
    if (!number)
      return findSlowly(m, entry, text, starts, match);
    if (end != SIZE_MAX) {
      *match = (Span){starts.start, end};
      return true;
    }
  }
  return false;
}

/// Its `visits` are a block to be released, or null on failure.
static Matcher createMatcher(onnxcc_context *context,
                             const OnnxccRegexStep *program,
                             int64_t stepCount) {
  int64_t room = stepCount + 2;
  int64_t *visits = onnxccAllocate(
      context, room * (int64_t)(2 * sizeof(int64_t) + 2 * sizeof(Thread)) +
                   MostStates * (int64_t)sizeof(State));
  if (!visits)
    return (Matcher){0};
  __builtin_memset(visits, 0, 8 * (size_t)room);
  Thread *threads = (Thread *)(visits + 2 * room);
  return (Matcher){program,
                   threads,
                   threads + room,
                   0,
                   visits + room,
                   visits,
                   0,
                   (State *)(threads + 2 * room),
                   2};
}

int64_t onnxccMatchStrings(onnxcc_context *context, const int64_t *strings,
                           const OnnxccRegexStep *program, uint8_t *matches,
                           int64_t count, int64_t stepCount) {
  Matcher m = createMatcher(context, program, stepCount);
  if (!m.visits)
    return -1;
  for (int64_t i = 0; i < count; ++i) {
    onnxcc_string text = onnxccGetString(context, strings[i]);
    Span match = {0, 0};
    matches[i] = find(&m, 0, text, match, &match) && match.end == text.length;
  }
  onnxccRelease(context, m.visits);
  return 0;
}

//===----------------------------------------------------------------------===//
// Tokens
//===----------------------------------------------------------------------===//

typedef struct Tokenizer {
  onnxcc_context *context;
  Matcher matcher;
  int64_t stepCount, shortest;
  /// The tokens of one string. Those that do not fit are only counted.
  int64_t *row, width, count;
} Tokenizer;

static void addToken(Tokenizer *t, onnxcc_string token) {
  if (t->count++ < t->width)
    t->row[t->count - 1] = onnxccIntern(t->context, token.data, token.length);
}

static bool isLongEnough(const Tokenizer *t, onnxcc_string token) {
  int64_t count = 0;
  for (; token.length && count < t->shortest; ++count)
    onnxccTakeCharacter(&token);
  return count >= t->shortest;
}

/// The place after the character at `at`.
static size_t skipCharacter(onnxcc_string text, size_t at) {
  onnxcc_string rest = {text.data + at, text.length - at};
  if (!rest.length)
    return at + 1;
  onnxccTakeCharacter(&rest);
  return text.length - rest.length;
}

static void addMatches(Tokenizer *t, onnxcc_string text) {
  Span match = {0, 0};
  for (size_t at = 0;
       find(&t->matcher, 0, text, (Span){at, text.length}, &match);) {
    onnxcc_string token = {text.data + match.start, match.end - match.start};
    bool isKept = token.length && isLongEnough(t, token);
    if (isKept)
      addToken(t, token);
    at = isKept ? match.end : skipCharacter(text, match.start);
  }
}

/// Parts `text` by the program at `entry`, and each part by those after it.
static void addParts(Tokenizer *t, int64_t entry, onnxcc_string text) {
  if (!isLongEnough(t, text))
    return;
  if (entry == t->stepCount) {
    addToken(t, text);
    return;
  }
  int64_t next = entry;
  while (t->matcher.program[next++].kind != OnnxccRegexAccept)
    continue;
  for (size_t at = 0; at < text.length;) {
    Span match = {text.length, text.length};
    find(&t->matcher, entry, text, (Span){at, text.length}, &match);
    addParts(t, next, (onnxcc_string){text.data + at, match.start - at});
    at = match.end > match.start ? match.end : skipCharacter(text, match.start);
  }
}

int64_t onnxccTokenize(onnxcc_context *context, const int64_t *strings,
                       const OnnxccRegexStep *programs, int64_t *tokens,
                       int64_t count, int64_t width, int64_t stepCount,
                       int64_t separates, int64_t shortest, int64_t marks,
                       int64_t padding) {
  Tokenizer t = {context,   createMatcher(context, programs, stepCount),
                 stepCount, shortest,
                 tokens,    width,
                 0};
  if (!t.matcher.visits)
    return -1;
  int64_t most = 0;
  for (int64_t i = 0; i < count; ++i, t.row += width, t.count = 0) {
    if (marks)
      addToken(&t, (onnxcc_string){"\2", 1});
    if (separates)
      addParts(&t, 0, onnxccGetString(context, strings[i]));
    else
      addMatches(&t, onnxccGetString(context, strings[i]));
    if (marks)
      addToken(&t, (onnxcc_string){"\3", 1});
    most = t.count > most ? t.count : most;
    for (int64_t place = t.count; place < width; ++place)
      t.row[place] = padding;
  }
  onnxccRelease(context, t.matcher.visits);
  // Marks alone make no column.
  return context->status ? -1 : marks && most == 2 ? 0 : most;
}
