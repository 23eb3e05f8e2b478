extern "C" int nvrtcCompileProgram(void*, int, const char* const*);

extern "C" __attribute__((visibility("default"))) int call() {
  const volatile int answer = nvrtcCompileProgram(nullptr, 0, nullptr);
  return answer;
}

/// Whoever calls through this leaves no trace of the plug-in on the stack.
extern "C" __attribute__((visibility("default"))) auto* address() { return nvrtcCompileProgram; }
