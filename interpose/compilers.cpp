#include "interpose/compilers.h"

#include <initializer_list>
#include <string>

#include "interpose/hook.h"
#include "interpose/jit_log.h"
#include "interpose/loaded_object.h"
#include "support/text.h"

namespace elastic::interpose::compilers {
namespace {

constexpr int kSuccess = 0;

/// Runs `work` if the call is the program's own. No exception comes out.
template <class Work>
void for_program(const Work& work) {
  const runtime::Runtime* runtime = runtime::Runtime::existing();
  if (driver::is_inside() || (runtime != nullptr && runtime->is_off())) return;
  const driver::Inside inside;
  try {
    work();
  } catch (const std::exception& error) {
    warn_of(error);
  }
}

/// A shim that the call goes through may come back here, and that is not a second call.
template <class... Arguments>
int call(void* target, Arguments... arguments) {
  const driver::Inside inside;
  return reinterpret_cast<int (*)(Arguments...)>(target)(arguments...);
}

template <class Note, class... Arguments>
int follow(void* target, const Note& note, Arguments... arguments) {
  const int status = call(target, arguments...);
  if (status == kSuccess) for_program(note);
  return status;
}

/// Asks with a pair of functions such as nvrtcGetPTXSize and nvrtcGetPTX. Empty if there is no such output.
std::string output_of(const LoadedObject& library, void* handle, std::string_view getter,
                      std::string_view suffix = "") {
  void* get_size = library.find(concat(getter, "Size", suffix).c_str());
  void* get = library.find(concat(getter, suffix).c_str());
  std::size_t size = 0;
  if (get_size == nullptr || get == nullptr || call(get_size, handle, &size) != kSuccess || size == 0) return {};
  std::string output(size, '\0');
  return call(get, handle, output.data()) == kSuccess ? output : std::string();
}

std::string linked_cubin(const LoadedObject& library, void* link) {
  for (const std::string_view suffix : {"_13_0", "_12_0"}) {
    std::string cubin = output_of(library, link, "__nvJitLinkGetLinkedCubin", suffix);
    if (!cubin.empty()) return cubin;
  }
  return output_of(library, link, "nvJitLinkGetLinkedCubin");
}

std::span<const char* const> list_of(const char* const* options, std::size_t count) {
  return {options, options == nullptr ? 0 : count};
}

}  // namespace

int compile_program(void* target, void* program, int count, const char* const* options) {
  const auto note = [&] {
    const LoadedObject library = LoadedObject::holding(target);
    const std::string cubin = output_of(library, program, "nvrtcGetCUBIN");
    const std::string ptx = cubin.empty() ? "" : output_of(library, program, "nvrtcGetPTX");
    if (ptx.empty() || ptx.front() == '\0') return;
    jit_log::note_cubin(cubin, {image::source_of_nvrtc(ptx, list_of(options, std::max(count, 0)), cubin)});
  };
  return follow(target, note, program, count, options);
}

int create_link(void* target, void** link, unsigned count, const char** options) {
  const auto note = [&] { jit_log::begin_link(*link, image::options_of_nvjitlink(list_of(options, count))); };
  return follow(target, note, link, count, options);
}

int add_data(void* target, void* link, int type, const void* data, std::size_t size, const char* name) {
  const auto note = [&] { jit_log::add_bytes(link, {static_cast<const char*>(data), size}); };
  return follow(target, note, link, type, data, size, name);
}

int add_file(void* target, void* link, int type, const char* path) {
  return follow(
      target, [&] { jit_log::add_file(link, path); }, link, type, path);
}

int complete_link(void* target, void* link) {
  const auto note = [&] {
    // Asking for a cubin that was not made would add to the program's error log.
    if (jit_log::is_open(link)) jit_log::complete_link(link, linked_cubin(LoadedObject::holding(target), link));
  };
  return follow(target, note, link);
}

int destroy_link(void* target, void** link) {
  if (link != nullptr) for_program([&] { jit_log::end_link(*link); });
  return call(target, link);
}

}  // namespace elastic::interpose::compilers
