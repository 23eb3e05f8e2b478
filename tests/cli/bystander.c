// Ends with status 7. It needs no C library's files, so that it can be linked for any loader and either word size.

void start(void) {
#if defined(__i386__)
  __asm__ volatile("int $0x80" : : "a"(1), "b"(7));
#elif defined(__x86_64__)
  __asm__ volatile("syscall" : : "a"(60), "D"(7));
#else
  __asm__ volatile("mov x0, 7; mov x8, 93; svc 0");
#endif
}
