/* The library stops its threads from a thread_local's destructor, because glibc runs those before any exit handler.
   A libstdc++ that was built for glibc 2.17, as conda-forge's is, makes them exit handlers instead: the process then
   crashes if main returns while nvJitLink is at work. This replaces that part of libstdc++. */

int __cxa_thread_atexit_impl(void (*destroy)(void*), void* object, void* library);

__attribute__((visibility("hidden"))) int __cxa_thread_atexit(void (*destroy)(void*), void* object, void* library) {
  return __cxa_thread_atexit_impl(destroy, object, library);
}
