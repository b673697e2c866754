//===- WebMath.c - C's math in WebAssembly --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The engine computes what JavaScript's `Math` has.
//
//===----------------------------------------------------------------------===//

#include "../System.h"

// NOLINTBEGIN(*-reserved-identifier,readability-identifier-naming,misc-*)

#define IMPORT(module, name)                                                   \
  __attribute__((import_module(module), import_name(name)))
#define FOR_FLOAT(name)                                                        \
  float name##f(float x) { return (float)name((double)x); }
#define FOR_FLOATS(name)                                                       \
  float name##f(float x, float y) { return (float)name((double)x, (double)y); }
#define FROM_JAVASCRIPT(name)                                                  \
  IMPORT("Math", #name) double js_##name(double);                              \
  double name(double x) { return js_##name(x); }                               \
  FOR_FLOAT(name)

FROM_JAVASCRIPT(acos)
FROM_JAVASCRIPT(acosh)
FROM_JAVASCRIPT(asin)
FROM_JAVASCRIPT(asinh)
FROM_JAVASCRIPT(atan)
FROM_JAVASCRIPT(atanh)
FROM_JAVASCRIPT(cbrt)
FROM_JAVASCRIPT(cos)
FROM_JAVASCRIPT(cosh)
FROM_JAVASCRIPT(exp)
FROM_JAVASCRIPT(expm1)
FROM_JAVASCRIPT(log)
FROM_JAVASCRIPT(log10)
FROM_JAVASCRIPT(log1p)
FROM_JAVASCRIPT(log2)
FROM_JAVASCRIPT(sin)
FROM_JAVASCRIPT(sinh)
FROM_JAVASCRIPT(tan)
FROM_JAVASCRIPT(tanh)

IMPORT("Math", "atan2") double js_atan2(double, double);
IMPORT("Math", "pow") double js_pow(double, double);
IMPORT("host", "remainder") double js_remainder(double, double);

double atan2(double y, double x) { return js_atan2(y, x); }
double fmod(double x, double y) { return js_remainder(x, y); }

double pow(double x, double y) {
  // JavaScript makes these NaN.
  return x == 1 || (x == -1 && __builtin_isinf(y)) ? 1 : js_pow(x, y);
}

double exp2(double x) { return js_pow(2, x); }
double exp10(double x) { return js_pow(10, x); }
double fmax(double x, double y) { return x > y || y != y ? x : y; }
double fmin(double x, double y) { return x < y || y != y ? x : y; }

double round(double x) {
  double whole = __builtin_trunc(x);
  return __builtin_fabs(x - whole) >= 0.5 ? whole + __builtin_copysign(1, x)
                                          : whole;
}

double ldexp(double x, int exponent) {
  int half = exponent / 2;
  return x == 0 ? x : x * exp2(half) * exp2(exponent - half);
}

float ldexpf(float x, int exponent) { return (float)ldexp(x, exponent); }

/// exp(-x^2) / sqrt(pi). The square of the first 24 bits of `x` is exact.
static double getDensity(double x) {
  double high = (float)x;
  return 0.56418958354775628695 * exp(-high * high) *
         exp((high - x) * (high + x));
}

/// Up to here the series is short, and from here on the continued fraction.
static const double seriesEnd = 1;

static double sumSeries(double x) {
  double sum = 1;
  for (int n = 20; n > 0; --n)
    sum = 1 + sum * x * x / (n + 0.5);
  return 2 * x * sum * getDensity(x);
}

double erfc(double x) {
  double a = __builtin_fabs(x), fraction = a;
  if (!(a >= seriesEnd))
    return 1 - sumSeries(x);
  for (int n = 12 + (int)(220 / (a * a)); n > 0; --n)
    fraction = a + 0.5 * n / fraction;
  double tail = a > 28 ? 0 : getDensity(a) / fraction;
  return x < 0 ? 2 - tail : tail;
}

double erf(double x) {
  double a = __builtin_fabs(x);
  return a >= seriesEnd ? __builtin_copysign(1 - erfc(a), x) : sumSeries(x);
}

FOR_FLOAT(erf)
FOR_FLOAT(erfc)
FOR_FLOAT(exp10)
FOR_FLOAT(exp2)
FOR_FLOAT(round)
FOR_FLOATS(atan2)
FOR_FLOATS(fmax)
FOR_FLOATS(fmin)
FOR_FLOATS(fmod)
FOR_FLOATS(pow)

/// The product of two 128-bit numbers, which checks for overflow take.
__int128 __multi3(__int128 a, __int128 b) {
  uint64_t x = (uint64_t)a, y = (uint64_t)b, low = UINT32_MAX;
  uint64_t first = (x >> 32) * (y & low) + ((x & low) * (y & low) >> 32);
  uint64_t second = (x & low) * (y >> 32) + (first & low);
  uint64_t high = (x >> 32) * (y >> 32) + (first >> 32) + (second >> 32) +
                  x * (uint64_t)(b >> 64) + y * (uint64_t)(a >> 64);
  return (__int128)((unsigned __int128)high << 64 | (uint64_t)(x * y));
}

// NOLINTEND(*-reserved-identifier,readability-identifier-naming,misc-*)
