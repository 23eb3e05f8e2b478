#pragma once

#include <string_view>
#include <vector>

#include "image/jit.h"
#include "support/options.h"

// What the program's compilers and linkers have made, so that a bare cubin can be traced back to its PTX.
// They may run before there is a driver, so this is no part of the runtime. Safe on any thread, and after a fork.
namespace elastic::interpose::jit_log {

void note_cubin(std::string_view cubin, const std::vector<image::PtxSource>& sources);

/// `link` is the linker's handle.
void begin_link(const void* link, image::JitOptions options);
void add_bytes(const void* link, std::string_view bytes, const image::JitOptions& options = "");
void add_file(const void* link, const char* path, const image::JitOptions& options = "");
/// Whether the result may have PTX behind it.
bool is_open(const void* link);
void complete_link(const void* link, std::string_view cubin);
void end_link(const void* link);

/// The image of a cubin that the program is loading, if this run or an earlier one saw it made. Programs keep cubins in
/// caches of their own, so what is loaded once goes to our disk cache. The bytes may run on past the cubin's end.
std::optional<image::Image> recall(std::string_view bytes, const Options& options);

}  // namespace elastic::interpose::jit_log
