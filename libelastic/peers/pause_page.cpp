#include "peers/pause_page.h"

#include <sys/mman.h>

#include "support/file_descriptor.h"
#include "support/files.h"
#include "support/text.h"

namespace elastic::peers {

void PausePage::Unmap::operator()(PausePage* page) const { ::munmap(page, kBytes); }

Result<PausePage::Pointer> PausePage::create() {
  // A private page would become another after a fork, and the GPU would go on reading the child's.
  void* memory = ::mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return system_error("map", "a page");
  return Pointer(static_cast<PausePage*>(memory));
}

std::string PausePage::path_in(const std::string& folder, const std::string& gpu_uuid) {
  return concat(folder, '/', gpu_uuid, ".pause1");
}

Result<PausePage::Pointer> PausePage::open(const std::string& folder, const std::string& gpu_uuid) {
  const Result<std::string> checked = open_private_folder(folder);
  if (!checked) return checked.error();
  const Result<void*> memory = map_file(path_in(*checked, gpu_uuid), kBytes);
  if (!memory) return memory.error();
  return Pointer(static_cast<PausePage*>(*memory));
}

}  // namespace elastic::peers
