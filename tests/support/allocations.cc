#include "support/allocations.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>

namespace qlane::test {
namespace {

constexpr std::align_val_t kDefaultAlignment{alignof(std::max_align_t)};

std::atomic<size_t> calls = 0;
std::atomic<size_t> failures = 0;
std::atomic<bool> failing = false;

void* allocate(size_t size, std::align_val_t alignment) {
  ++calls;
  const auto boundary = static_cast<size_t>(std::max(alignment, kDefaultAlignment));
#ifdef _WIN32
  return _aligned_malloc(std::max<size_t>(size, 1), boundary);
#else
  void* memory = nullptr;
  return posix_memalign(&memory, boundary, std::max<size_t>(size, 1)) == 0 ? memory : nullptr;
#endif
}

void* allocate_or_fail(size_t size, std::align_val_t alignment) {
  if (!failing) return allocate(size, alignment);
  ++failures;
  return nullptr;
}

void release(void* memory) {
#ifdef _WIN32
  _aligned_free(memory);
#else
  std::free(memory);
#endif
}

}  // namespace

size_t allocation_count() { return calls; }

FailingAllocations::FailingAllocations() {
  failures = 0;
  failing = true;
}

FailingAllocations::~FailingAllocations() { failing = false; }

size_t FailingAllocations::count() { return failures; }

}  // namespace qlane::test

// The array forms call these.
void* operator new(size_t size, std::align_val_t alignment) {
  void* memory = qlane::test::allocate(size, alignment);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void* operator new(size_t size) { return operator new(size, qlane::test::kDefaultAlignment); }

// Sanitizers bring their own non-throwing forms, whose memory std::free() must not get.
void* operator new(size_t size, std::align_val_t alignment,
                   const std::nothrow_t& /*tag*/) noexcept {
  return qlane::test::allocate_or_fail(size, alignment);
}

void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return qlane::test::allocate_or_fail(size, qlane::test::kDefaultAlignment);
}

void operator delete(void* memory) noexcept { qlane::test::release(memory); }
void operator delete(void* memory, size_t /*size*/) noexcept { qlane::test::release(memory); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept {
  qlane::test::release(memory);
}
void operator delete(void* memory, size_t /*size*/, std::align_val_t /*alignment*/) noexcept {
  qlane::test::release(memory);
}
