// AddressSanitizer ends a program in which any library comes before its own, lest that one hide its malloc. We have
// none. A program's own function of this name, and ASAN_OPTIONS, still win.

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
extern "C" __attribute__((visibility("default"), no_sanitize("address"))) const char* __asan_default_options() {
  return "verify_asan_link_order=0";
}
