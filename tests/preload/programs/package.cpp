// Built twice: as a later release of nvJitLink, and as a package that needs that release.

#define EXPORT extern "C" __attribute__((visibility("default")))

EXPORT int later_release();

#ifdef IS_COMPILER
int later_release() { return 99; }
#else
EXPORT int release_of_compiler() { return later_release(); }
#endif
