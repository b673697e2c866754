//===- Builtins.c - Helpers that LLVM's code generator calls --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A C compiler's link takes these from libgcc or compiler-rt, which ours does
// not have.
//
//===----------------------------------------------------------------------===//

#include <stdint.h>

typedef struct Format {
  int exponentBits, fractionBits;
} Format;

static const Format half = {5, 10}, bfloat = {8, 7}, single = {8, 23},
                    wide = {11, 52};

static inline uint64_t ones(int count) { return ((uint64_t)1 << count) - 1; }

/// Converts between IEEE formats, rounding to nearest with ties to even.
__attribute__((always_inline)) static inline uint64_t
convert(uint64_t bits, Format from, Format to) {
  uint64_t sign = (bits >> (from.exponentBits + from.fractionBits) & 1)
                  << (to.exponentBits + to.fractionBits);
  uint64_t infinity = ones(to.exponentBits) << to.fractionBits;
  int exponent = (int)(bits >> from.fractionBits & ones(from.exponentBits));
  uint64_t digits = bits & ones(from.fractionBits);

  if (exponent == (int)ones(from.exponentBits)) {
    uint64_t payload =
        digits << (64 - from.fractionBits) >> (64 - to.fractionBits);
    uint64_t quiet = digits ? (uint64_t)1 << (to.fractionBits - 1) : 0;
    return sign | infinity | quiet | payload;
  }
  if (exponent)
    digits |= (uint64_t)1 << from.fractionBits;
  else if (digits)
    exponent = 1;
  else
    return sign;

  // Move the leading one to bit 61, and bias the exponent for the result.
  int zeros = __builtin_clzll(digits);
  digits <<= zeros - 2;
  exponent += 63 - zeros - from.fractionBits -
              (int)ones(from.exponentBits - 1) + (int)ones(to.exponentBits - 1);
  if (exponent >= (int)ones(to.exponentBits))
    return sign | infinity;

  int dropped = 61 - to.fractionBits;
  if (exponent < 1) {
    dropped += 1 - exponent;
    exponent = 1;
    if (dropped > 62)
      return sign;
  }
  digits = (digits + ones(dropped - 1) + (digits >> dropped & 1)) >> dropped;
  // The leading one, and any carry from rounding, add to the exponent.
  return sign | (((uint64_t)(exponent - 1) << to.fractionBits) + digits);
}

/// Both 16-bit types travel as this does.
#ifdef __wasm__
typedef uint16_t Half;
#else
typedef _Float16 Half;
#endif

typedef union {
  Half value;
  uint16_t bits;
} Bits16;
typedef union {
  float value;
  uint32_t bits;
} Bits32;
typedef union {
  double value;
  uint64_t bits;
} Bits64;

#define CONVERT(x, From, from, To, to)                                         \
  (To){.bits = convert((From){.value = (x)}.bits, from, to)}.value

static inline double power(double base, int exponent) {
  double result = 1;
  for (int left = exponent; left; left /= 2, base *= base)
    if (left & 1)
      result *= base;
  return exponent < 0 ? 1 / result : result;
}

// NOLINTBEGIN(*-reserved-identifier,readability-identifier-naming,misc-*)

float __extendhfsf2(Half x) { return CONVERT(x, Bits16, half, Bits32, single); }
double __extendhfdf2(Half x) { return CONVERT(x, Bits16, half, Bits64, wide); }
float __extendbfsf2(Half x) {
  return CONVERT(x, Bits16, bfloat, Bits32, single);
}
Half __truncsfhf2(float x) { return CONVERT(x, Bits32, single, Bits16, half); }
Half __truncdfhf2(double x) { return CONVERT(x, Bits64, wide, Bits16, half); }
Half __truncsfbf2(float x) {
  return CONVERT(x, Bits32, single, Bits16, bfloat);
}
Half __truncdfbf2(double x) { return CONVERT(x, Bits64, wide, Bits16, bfloat); }

// Only glibc has these two, and x86 before SSE4.1 has no instruction.
double roundeven(double x) {
  double size = __builtin_fabs(x);
  return size < 0x1p52 ? __builtin_copysign(size + 0x1p52 - 0x1p52, x) : x;
}
float roundevenf(float x) { return (float)roundeven(x); }

float __powisf2(float x, int exponent) { return (float)power(x, exponent); }
double __powidf2(double x, int exponent) { return power(x, exponent); }

// NOLINTEND(*-reserved-identifier,readability-identifier-naming,misc-*)
