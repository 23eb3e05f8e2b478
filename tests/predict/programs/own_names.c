// Functions of a program's own, which have the names of the C library's.
#include <stdlib.h>

void read(void) { abort(); }
void write(void) { abort(); }
void close(void) { abort(); }
void alarm(void) { abort(); }
int log2(int value) { exit(value); }
