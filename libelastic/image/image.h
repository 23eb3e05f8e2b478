#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/result.h"

namespace elastic::image {

/// The most that one fat binary, cubin or PTX text may hold. An executable may hold any number of them.
inline constexpr std::uint64_t kMaxImageBytes = std::uint64_t{4} << 30;
/// The most that the code for one architecture may hold once decompressed.
inline constexpr std::uint64_t kMaxCodeBytes = std::uint64_t{1} << 30;

/// Machine code for these can be patched, so it is always kept.
constexpr bool is_patchable(std::uint32_t architecture) { return architecture == 90; }

enum class Compression : std::uint8_t { none, lz4, zstd, unknown };

/// What a kernel's machine code takes of an SM, whatever the launch.
struct Usage {
  std::uint32_t registers = 0;  ///< 0 if the code does not say.
  std::uint32_t static_shared_bytes = 0;
};

/// The code for one architecture.
struct Entry {
  bool is_ptx = false;
  std::uint32_t architecture = 0;  ///< 90 for sm_90.
  char suffix = 0;                 ///< 'a' for sm_90a, 'f' for sm_100f, or 0.
  Compression compression = Compression::none;
  std::uint64_t full_size = 0;
  std::string payload;               ///< As stored. Machine code is kept if it is patchable, or may have PTX behind it.
  std::string options;               ///< The assembler's options, as recorded.
  std::vector<std::string> kernels;  ///< Of machine code; filled for files only.
  /// Of machine code: the architecture of the PTX that it was assembled from, or 0 if that is not known.
  std::uint32_t source_architecture = 0;
  std::vector<Usage> usages;  ///< Of each of `kernels`.
};

/// One translation unit, compiled for any number of architectures.
struct Unit {
  std::vector<Entry> entries;
  bool has_lto = false;  ///< It carries LTO IR, from which a linker makes code that is not its PTX's.
};

/// What the driver loads as one module. It owns its bytes, so the program may free or unmap its own.
struct Image {
  Unit loaded;               ///< What the driver chooses from.
  std::vector<Unit> linked;  ///< What was linked into `loaded`, as with -rdc.
};

struct PtxSource {
  std::string text;
  std::vector<std::string> options;  ///< Those that change results, in the assembler's spelling.
};

/// Reads what a program hands to the driver: a wrapper, fat binary, cubin or PTX. Decompresses nothing.
Result<Image> read_memory(const void* image);

/// The same for bytes of known length.
Result<Image> read_bytes(std::string_view bytes);

/// Every image in an executable, shared library, fat binary, cubin or PTX file.
Result<std::vector<Image>> read_file(const std::string& path);

/// The same for the contents of such a file.
Result<std::vector<Image>> read_file_contents(std::string_view contents);

/// The machine code that the driver would run on this architecture, if there is any.
const Entry* machine_code_for(const Unit& unit, std::uint32_t architecture);

/// The same as a cubin; empty if there is none, or it was not kept.
Result<std::string> cubin_for(const Image& image, std::uint32_t architecture);

/// The PTX behind the code that the driver would run on this architecture: several sources if they were linked,
/// none if the image is closed.
Result<std::vector<PtxSource>> ptx_for(const Image& image, std::uint32_t architecture);

}  // namespace elastic::image
