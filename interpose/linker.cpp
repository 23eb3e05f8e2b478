// The driver's linker.

#include "interpose/hook.h"
#include "interpose/jit_log.h"
#include "interpose/jit_options.h"

namespace elastic::interpose {
namespace {

/// Hands the call on, then notes what it did.
template <class Note, class... Arguments>
CUresult follow(Hook hook, const Note& note, Arguments... arguments) {
  const Interception next(hook);
  const CUresult status = next(arguments...);
  if (status != CUDA_SUCCESS) return status;
  next.with_runtime([&](const runtime::Runtime& runtime) {
    if (!runtime.is_off()) note();
  });
  return status;
}

CUresult create(Hook hook, unsigned count, CUjit_option* options, void** values, CUlinkState* link) {
  const auto note = [&] { jit_log::begin_link(*link, DriverOptions{count, options, values}.for_assembler()); };
  return follow(hook, note, count, options, values, link);
}

CUresult add_data(Hook hook, CUlinkState link, CUjitInputType type, void* data, std::size_t size, const char* name,
                  unsigned count, CUjit_option* options, void** values) {
  const auto note = [&] {
    jit_log::add_bytes(link, {static_cast<const char*>(data), size},
                       DriverOptions{count, options, values}.for_assembler());
  };
  return follow(hook, note, link, type, data, size, name, count, options, values);
}

CUresult add_file(Hook hook, CUlinkState link, CUjitInputType type, const char* path, unsigned count,
                  CUjit_option* options, void** values) {
  const auto note = [&] { jit_log::add_file(link, path, DriverOptions{count, options, values}.for_assembler()); };
  return follow(hook, note, link, type, path, count, options, values);
}

}  // namespace

ELASTIC_HOOK(cuLinkCreate, (unsigned count, CUjit_option* options, void** values, CUlinkState* link)) {
  return create(Hook::for_cuLinkCreate, count, options, values, link);
}

ELASTIC_HOOK(cuLinkCreate_v2, (unsigned count, CUjit_option* options, void** values, CUlinkState* link)) {
  return create(Hook::for_cuLinkCreate_v2, count, options, values, link);
}

ELASTIC_HOOK(cuLinkAddData, (CUlinkState link, CUjitInputType type, void* data, std::size_t size, const char* name,
                             unsigned count, CUjit_option* options, void** values)) {
  return add_data(Hook::for_cuLinkAddData, link, type, data, size, name, count, options, values);
}

ELASTIC_HOOK(cuLinkAddData_v2, (CUlinkState link, CUjitInputType type, void* data, std::size_t size, const char* name,
                                unsigned count, CUjit_option* options, void** values)) {
  return add_data(Hook::for_cuLinkAddData_v2, link, type, data, size, name, count, options, values);
}

ELASTIC_HOOK(cuLinkAddFile, (CUlinkState link, CUjitInputType type, const char* path, unsigned count,
                             CUjit_option* options, void** values)) {
  return add_file(Hook::for_cuLinkAddFile, link, type, path, count, options, values);
}

ELASTIC_HOOK(cuLinkAddFile_v2, (CUlinkState link, CUjitInputType type, const char* path, unsigned count,
                                CUjit_option* options, void** values)) {
  return add_file(Hook::for_cuLinkAddFile_v2, link, type, path, count, options, values);
}

ELASTIC_HOOK(cuLinkComplete, (CUlinkState link, void** cubin, std::size_t* size)) {
  const auto note = [&] {
    if (cubin == nullptr || *cubin == nullptr) return;
    jit_log::complete_link(link, {static_cast<const char*>(*cubin), size != nullptr ? *size : image::kMaxImageBytes});
  };
  return follow(Hook::for_cuLinkComplete, note, link, cubin, size);
}

ELASTIC_HOOK(cuLinkDestroy, (CUlinkState link)) {
  const Interception next(Hook::for_cuLinkDestroy);
  // First, since another thread may be given the same handle as soon as it is free.
  if (next.existing_runtime() != nullptr) jit_log::end_link(link);
  return next(link);
}

}  // namespace elastic::interpose
