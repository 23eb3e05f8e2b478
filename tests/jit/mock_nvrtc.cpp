extern "C" __attribute__((visibility("default"))) int nvrtcCompileProgram(void*, int count, const char* const*) {
  return ANSWER + count;
}
