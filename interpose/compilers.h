#pragma once

#include <cstddef>

// NVRTC and nvJitLink. A process may hold several releases of each, so every call comes with the function that its
// caller meant: `target`.
namespace elastic::interpose::compilers {

int compile_program(void* target, void* program, int count, const char* const* options);

int create_link(void* target, void** link, unsigned count, const char** options);
int add_data(void* target, void* link, int type, const void* data, std::size_t size, const char* name);
int add_file(void* target, void* link, int type, const char* path);
int complete_link(void* target, void* link);
int destroy_link(void* target, void** link);

/// Whether one of the above stands for this symbol.
bool is_followed(const char* symbol);

/// What dlsym is to answer in place of `target`, a definition of such a symbol.
void* stand_in_for(const char* symbol, void* target);

}  // namespace elastic::interpose::compilers
