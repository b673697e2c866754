//===- peak.c - The rate of fused multiply-adds that a CPU sustains -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// usage: peak THREADS. Prints the GFLOP/s of all threads together.
//
//===----------------------------------------------------------------------===//

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#if defined(__AVX512F__)
enum { Lanes = 16 };
#elif defined(__AVX__)
enum { Lanes = 8 };
#else
enum { Lanes = 4 };
#endif

/// Enough independent sums to hide the latency, in 16 registers.
enum { Sums = 12, Steps = 1 << 22, Rounds = 15, MaxThreads = 1024 };

typedef float Vector __attribute__((vector_size(Lanes * sizeof(float))));

static void *multiply(void *unused) {
  volatile Vector opaque = {0};
  Vector factor = opaque, term = opaque, sums[Sums];
  for (int i = 0; i < Sums; ++i)
    sums[i] = opaque;
  for (int step = 0; step < Steps; ++step)
    for (int i = 0; i < Sums; ++i)
      sums[i] = sums[i] * factor + term;
  for (int i = 0; i < Sums; ++i)
    opaque = sums[i];
  return unused;
}

static double getNanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int argc, char **argv) {
  long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
  if (count < 1 || count > MaxThreads)
    return 2;
  pthread_t threads[MaxThreads];
  double best = 0;
  for (int round = 0; round < Rounds; ++round) {
    double start = getNanoseconds();
    for (int i = 1; i < count; ++i)
      if (pthread_create(&threads[i], NULL, multiply, NULL))
        return 1;
    multiply(NULL);
    for (int i = 1; i < count; ++i)
      pthread_join(threads[i], NULL);
    double rate =
        2.0 * Lanes * Sums * Steps * (double)count / (getNanoseconds() - start);
    best = rate > best ? rate : best;
  }
  printf("%f\n", best);
  return 0;
}
