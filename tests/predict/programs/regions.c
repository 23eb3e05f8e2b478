// OpenMP regions whose features are known. The argument names one; each prints a sum that shows it ran once.

#define _GNU_SOURCE
#include <fcntl.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

// Not constant, so that no loop is worked out by the compiler.
int items = 3000000;
double *a, *b, *out;

#define REGION __attribute__((noinline)) void

REGION stream(void) {
#pragma omp parallel for
  for (int i = 0; i < items; ++i) out[i] = a[i] + 3 * b[i];
}

REGION chunks(void) {
#pragma omp parallel for schedule(static, 1000)
  for (int i = 0; i < items; ++i) out[i] = a[i] + 3 * b[i];
}

REGION dynamic(void) {
#pragma omp parallel for schedule(dynamic, 1000)
  for (int i = 0; i < items; ++i) out[i] = a[i] + 3 * b[i];
}

REGION constant_guided(void) {
#pragma omp parallel for schedule(guided)
  for (long i = 2999999; i >= 0; --i) out[i] = a[i] + 3 * b[i];
}

REGION by_hand(void) {
#pragma omp parallel
  {
    const long part = omp_get_thread_num();
    const long parts = omp_get_num_threads();
    for (long i = items * part / parts; i < items * (part + 1) / parts; ++i) out[i] = a[i] + 3 * b[i];
  }
}

REGION own_arrays(void) {
  double** sums = calloc(omp_get_max_threads(), sizeof *sums);
  for (int each = 0; each < omp_get_max_threads(); ++each) sums[each] = calloc(64, sizeof **sums);
  long large = 0;
#pragma omp parallel for reduction(+ : large)
  for (int i = 0; i < items; ++i) large += (sums[omp_get_thread_num()][i % 64] += out[i] = a[i] + 3 * b[i]) > 9;
  if (large == 0) abort();
}

REGION reads_own_results(void) {
#pragma omp parallel for
  for (int i = 0; i < items; ++i) {
    b[i] = 2 * a[i];
    out[i] = *(volatile double*)&b[i];
  }
}

REGION nested(void) {
#pragma omp parallel for
  for (int row = 0; row < items / 1000; ++row) {
#pragma omp parallel for
    for (int i = 1000 * row; i < 1000 * (row + 1); ++i) out[i] = a[i] + 3 * b[i];
  }
}

REGION sections(void) {
#pragma omp parallel sections
  {
    for (int i = 0; i < items; ++i) out[i] = 1;
#pragma omp section
    for (int i = 0; i < items; ++i) a[i] = 2;
#pragma omp section
    for (int i = 0; i < items; ++i) b[i] = 3;
  }
}

REGION tasks(void) {
#pragma omp parallel
#pragma omp single
  for (int row = 0; row < items / 10000; ++row) {
#pragma omp task
    for (int i = 10000 * row; i < 10000 * (row + 1); ++i) out[i] = a[i] + 3 * b[i];
  }
}

REGION sweeps(void) {
#pragma omp parallel
  for (int sweep = 0; sweep < 99; ++sweep) {
#pragma omp for
    for (int i = 0; i < items / 10; ++i) out[i] += a[i];
  }
}

REGION arithmetic(void) {
#pragma omp parallel for
  for (int i = 0; i < items / 10; ++i) {
    double x = a[i];
    for (int step = 0; step < 2000; ++step) x = x * x * 0.25 + 0.5;
    out[i] = x;
  }
}

REGION few_chains(void) {
#pragma omp parallel for
  for (int i = 0; i < 4; ++i) {
    double x = a[i];
    for (int step = 0; step < items; ++step) x = x * x * 0.25 + 0.5;
    out[i] = x;
  }
}

REGION gather(void) {
#pragma omp parallel for
  for (int i = 0; i < items; ++i) out[i] = b[(int)(a[i] * (items - 1))];
}

REGION coin(void) {
#pragma omp parallel for
  for (int i = 0; i < items; ++i) {
    if (a[i] < 0.5) out[i] = 1;
  }
}

REGION histogram(void) {
#pragma omp parallel for
  for (int i = 0; i < items; ++i) {
#pragma omp atomic
    out[a[i] < 0.5] += 1;
  }
}

REGION divisions(void) {
#pragma omp parallel for schedule(static, 100)
  for (int i = 0; i < items / 100; ++i) {
    for (int divisor = 1; divisor < items / 10000; ++divisor) out[i] += (items + i) % divisor;
  }
}

REGION reduction(void) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < items; ++i) sum += floor(exp(a[i]));
  out[0] = sum;
}

REGION growing(void) {
  for (int length = 1000; length <= 200000; length += 1000) {
#pragma omp parallel for
    for (int i = 0; i < length; ++i) out[i] += 1;
  }
}

REGION side_effects(void) {
  const int file = open("counts", O_RDWR | O_CREAT, 0600);
  if (ftruncate(file, 4096) != 0) abort();
  char* counts = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  FILE* log = fopen("log", "a");
#pragma omp parallel for
  for (int i = 0; i < 4096; ++i) {
    ++counts[i];
    fputs(".", log);
    fflush(log);
  }
}

REGION cancels(void) {
#pragma omp parallel
  {
#pragma omp for
    for (int i = 0; i < items; ++i) out[i] = a[i] + 3 * b[i];
#pragma omp cancel parallel if (out[0] < 0)
#pragma omp barrier
  }
}

// It fails if pages that it has only read come to take memory.
REGION reads_zeros(void) {
  const long bytes = 1L << 30;
  const volatile char* zeros = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (long at = 0; at < bytes; at += 4096) out[0] += zeros[at];
  stream();
  struct rusage usage;
  if (getrusage(RUSAGE_SELF, &usage) != 0 || usage.ru_maxrss > bytes / 1024 / 2) exit(4);
}

REGION three_threads(void) {
  int threads = 0;
#pragma omp parallel num_threads(3) reduction(+ : threads)
  ++threads;
  if (threads != 3) exit(4);
}

REGION sleeps(void) {
  usleep(1000000);
#pragma omp parallel
  usleep(1000000);
}

REGION serial(void) {
  usleep(500000);
  stream();
}

REGION wide(void) {
#pragma omp parallel for
  for (int i = 0; i < items; ++i) {
    // The engine stops here whatever the processor has, as only a sample runs outside a real region.
    if (omp_get_level() == 0) __asm__ volatile("vpaddd %%zmm0, %%zmm0, %%zmm0" : : : "xmm0");
  }
}

REGION wide_and_stream(void) {
  wide();
  stream();
}

REGION none(void) {}

REGION fails(void) {
  stream();
  exit(3);
}

#define CASE(name) \
  if (strcmp(argv[1], #name) == 0) name()

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  a = malloc(items * sizeof *a);
  b = malloc(items * sizeof *b);
  out = calloc(items, sizeof *out);
  for (int i = 0; i < items; ++i) b[i] = a[i] = drand48();
  CASE(stream);
  CASE(chunks);
  CASE(dynamic);
  CASE(constant_guided);
  CASE(by_hand);
  CASE(own_arrays);
  CASE(reads_own_results);
  CASE(nested);
  CASE(sections);
  CASE(tasks);
  CASE(sweeps);
  CASE(arithmetic);
  CASE(few_chains);
  CASE(gather);
  CASE(coin);
  CASE(histogram);
  CASE(divisions);
  CASE(reduction);
  CASE(growing);
  CASE(side_effects);
  CASE(cancels);
  CASE(reads_zeros);
  CASE(three_threads);
  CASE(sleeps);
  CASE(serial);
  CASE(wide);
  CASE(wide_and_stream);
  CASE(none);
  CASE(fails);
  double sum = 0;
  for (int i = 0; i < items; ++i) sum += out[i];
  printf("sum %.17g\n", sum);
  return 0;
}
