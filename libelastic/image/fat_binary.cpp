#include "image/fat_binary.h"

#include <algorithm>

#include "image/bytes.h"
#include "image/cubin.h"
#include "image/elf_file.h"
#include "support/text.h"

namespace elastic::image {
namespace {

// NVIDIA does not document these layouts. They are what CUDA 12 and 13 write.
struct Header {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_size;
  std::uint64_t entries_size;
};
static_assert(sizeof(Header) == kFatBinaryHeaderBytes);

struct EntryHeader {
  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_size;
  std::uint64_t payload_size;  ///< With padding.
  std::uint32_t compressed_size;
  std::uint32_t options_offset;  ///< Of a TextField, in PTX entries.
  std::uint32_t code_version;
  std::uint32_t architecture;
  std::uint64_t file_name;
  std::uint64_t flags;
  std::uint64_t obfuscation_key;
  std::uint64_t full_size;
};
static_assert(sizeof(EntryHeader) == 64);

/// Offsets count from the start of the entry's header.
struct TextField {
  std::uint32_t offset;
  std::uint32_t size;
};

constexpr std::uint16_t kPtxKind = 1;
constexpr std::uint16_t kCubinKind = 2;
constexpr std::uint16_t kLtoKind = 8;

constexpr std::uint64_t kLz4Flag = 0x2000;
constexpr std::uint64_t kZstdFlag = 0x8000;
constexpr std::uint64_t kSpecificFlag = 0x100000;
constexpr std::uint64_t kFamilyFlag = 0x200000;

Error damaged(std::string_view how) { return Error{concat("damaged fat binary: ", how)}; }

Compression compression_of(const EntryHeader& header) {
  if (header.obfuscation_key != 0) return Compression::unknown;
  if ((header.flags & kZstdFlag) != 0) return Compression::zstd;
  if ((header.flags & kLz4Flag) != 0) return Compression::lz4;
  return header.compressed_size == 0 ? Compression::none : Compression::unknown;
}

char suffix_of(const EntryHeader& header) {
  if ((header.flags & kSpecificFlag) != 0) return 'a';
  return (header.flags & kFamilyFlag) != 0 ? 'f' : '\0';
}

std::optional<std::string_view> options_of(const EntryHeader& header, std::string_view header_bytes) {
  if (header.options_offset == 0) return "";
  const auto field = read_at<TextField>(header_bytes, header.options_offset);
  return field ? slice(header_bytes, field->offset, field->size) : std::nullopt;
}

Result<> add_entry(FatBinary& binary, const EntryHeader& header, std::string_view header_bytes,
                   std::string_view stored) {
  Entry entry{.is_ptx = header.kind == kPtxKind,
              .architecture = header.architecture,
              .suffix = suffix_of(header),
              .compression = compression_of(header),
              .full_size = stored.size()};
  if (entry.compression != Compression::none) {
    if (header.compressed_size > stored.size()) return damaged("compressed data runs past the end of its entry");
    stored = stored.substr(0, header.compressed_size);
    entry.full_size = header.full_size;
  }
  if (entry.is_ptx) {
    const auto options = options_of(header, header_bytes);
    if (!options) return damaged("an entry's options lie outside its header");
    entry.options = up_to_nul(*options);
    // What is over the limit will be refused if it is ever asked for.
    if (entry.full_size <= kMaxCodeBytes) entry.payload = stored;
  }
  binary.unit.entries.push_back(std::move(entry));
  binary.stored.push_back(stored);
  return {};
}

/// `-gencode arch=compute_80,code=sm_90` makes sm_90 code from other PTX than the sm_90 PTX beside it, and only
/// nvcc copies the assembler's options to the PTX entry. A cubin that is not compressed tells both from its headers.
void note_how_code_was_made(FatBinary& binary) {
  std::vector<Entry>& entries = binary.unit.entries;
  std::vector<std::uint32_t> with_ptx;
  for (const Entry& entry : entries) {
    if (entry.is_ptx) with_ptx.push_back(entry.architecture);
  }
  std::ranges::sort(with_ptx);
  for (std::size_t index = 0; index < entries.size(); ++index) {
    Entry& code = entries[index];
    if (code.is_ptx) continue;
    const bool has_ptx = std::ranges::binary_search(with_ptx, code.architecture);
    if (has_ptx || is_patchable(code.architecture)) code.payload = binary.stored[index];
    if (!has_ptx || code.compression != Compression::none) continue;
    const auto cubin = ElfFile::read(binary.stored[index]);
    if (!cubin) continue;
    code.source_architecture = source_architecture_of(*cubin);
    code.options = assembler_options_of(*cubin);
  }
}

}  // namespace

Result<std::uint64_t> fat_binary_size(std::string_view header_bytes) {
  const auto header = read_at<Header>(header_bytes, 0);
  if (!header) return Error{"truncated fat binary: its header runs past the end"};
  if (!header_bytes.starts_with(kFatBinaryMagic)) return damaged("it does not start with its signature");
  if (header->version != 1) return Error{concat("fat binary of unknown version ", header->version)};
  if (header->header_size < sizeof(Header)) return damaged("its header is too short");
  if (header->entries_size > kMaxImageBytes - header->header_size) {
    return Error{
        concat("a fat binary of ", header->entries_size, " bytes is over the limit of ", kMaxImageBytes >> 30, " GiB")};
  }
  return header->header_size + header->entries_size;
}

Result<FatBinary> read_fat_binary(std::string_view bytes) {
  const auto size = fat_binary_size(bytes);
  if (!size) return size.error();
  if (*size > bytes.size()) {
    return Error{concat("truncated fat binary: it has ", bytes.size(), " of its ", *size, " bytes")};
  }
  FatBinary binary{.size = *size};
  std::string_view rest = bytes.substr(0, *size).substr(read_at<Header>(bytes, 0)->header_size);
  while (!rest.empty()) {
    const auto header = read_at<EntryHeader>(rest, 0);
    if (!header || header->header_size < sizeof(EntryHeader)) return damaged("an entry's header is too short");
    const auto stored = slice(rest, header->header_size, header->payload_size);
    if (!stored) return damaged("an entry runs past the end");
    if (header->kind == kLtoKind) binary.unit.has_lto = true;
    if (header->kind == kPtxKind || header->kind == kCubinKind) {
      const auto added = add_entry(binary, *header, rest.substr(0, header->header_size), *stored);
      if (!added) return added.error();
    }
    rest.remove_prefix(header->header_size + stored->size());
  }
  note_how_code_was_made(binary);
  return binary;
}

}  // namespace elastic::image
