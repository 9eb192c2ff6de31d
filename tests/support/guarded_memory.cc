#include "support/guarded_memory.h"

#ifdef _WIN32
#include <windows.h>
#else
#include <sys/mman.h>
#include <unistd.h>
#endif

#include <algorithm>
#include <array>
#include <cstring>
#include <new>
#include <vector>

namespace qlane::test {
namespace {

constexpr std::byte kFiller{0xA5};

bool holds_filler(std::span<const std::byte> bytes) {
  return bytes.empty() || (bytes.front() == kFiller &&
                           std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0);
}

// map_pages() gives that many accessible pages between two others, or null.
#ifdef _WIN32

size_t page_bytes() { return 4096; }

void* map_pages(size_t pages) {
  void* mapping = VirtualAlloc(nullptr, (pages + 2) * page_bytes(), MEM_RESERVE, PAGE_NOACCESS);
  if (mapping == nullptr) return nullptr;
  void* accessible = static_cast<std::byte*>(mapping) + page_bytes();
  return VirtualAlloc(accessible, pages * page_bytes(), MEM_COMMIT, PAGE_READWRITE);
}

void unmap_pages(std::byte* accessible, size_t /*pages*/) {
  VirtualFree(accessible - page_bytes(), 0, MEM_RELEASE);
}

#else

size_t page_bytes() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }

void* map_pages(size_t pages) {
  const size_t page = page_bytes();
  void* mapping = mmap(nullptr, (pages + 2) * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  void* accessible = static_cast<std::byte*>(mapping) + page;
  return mprotect(accessible, pages * page, PROT_READ | PROT_WRITE) == 0 ? accessible : nullptr;
}

void unmap_pages(std::byte* accessible, size_t pages) {
  munmap(accessible - page_bytes(), (pages + 2) * page_bytes());
}

#endif

// Small mappings are used again, since system calls would take most of the tests' time. They are
// listed by the number of accessible pages, and hold the filler.
std::array<std::vector<std::byte*>, 32> spare_mappings;

std::byte* map_filled(size_t pages) {
  if (pages < spare_mappings.size() && !spare_mappings[pages].empty()) {
    std::byte* spare = spare_mappings[pages].back();
    spare_mappings[pages].pop_back();
    return spare;
  }
  auto* accessible = static_cast<std::byte*>(map_pages(pages));
  if (accessible == nullptr) throw std::bad_alloc();
  std::fill_n(accessible, pages * page_bytes(), kFiller);
  return accessible;
}

}  // namespace

GuardedMemory::GuardedMemory(size_t size, Placement placement, size_t element_bytes) {
  const size_t pages = (size + element_bytes + page_bytes() - 1) / page_bytes();
  mapping_ = {map_filled(pages), Release{pages}};
  accessible_ = {mapping_.get(), pages * page_bytes()};
  bytes_ = placement == Placement::kAtEnd
               ? accessible_.last(size)
               : accessible_.subspan(placement == Placement::kOdd ? element_bytes : 0, size);
}

bool GuardedMemory::margins_untouched() const {
  const auto offset = static_cast<size_t>(bytes_.data() - accessible_.data());
  return holds_filler(accessible_.first(offset)) &&
         holds_filler(accessible_.subspan(offset + bytes_.size()));
}

bool GuardedMemory::untouched() const { return holds_filler(accessible_); }

void GuardedMemory::Release::operator()(std::byte* accessible) const {
  if (pages >= spare_mappings.size()) return unmap_pages(accessible, pages);
  std::fill_n(accessible, pages * page_bytes(), kFiller);
  spare_mappings[pages].push_back(accessible);
}

}  // namespace qlane::test
