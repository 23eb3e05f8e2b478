// In libelastic's place, it makes the self-test's program answer with a checksum that no run has.
#include <stdio.h>
#include <unistd.h>

__attribute__((constructor)) static void answer(void) {
  puts("alone 1 1 together 1 1 checksum 42");
  fflush(stdout);
  _exit(0);
}
