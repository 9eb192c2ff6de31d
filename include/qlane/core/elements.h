// Moves elements of 1, 2 or 4 bytes, for code that does not know their type.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace qlane::detail {

// Calls f with a value of the unsigned type of that size.
template <class F>
void with_element(size_t size, const F& f) {
  if (size == 1) return f(uint8_t{});
  if (size == 2) return f(uint16_t{});
  f(uint32_t{});
}

inline int32_t load_element(const std::byte* from, size_t size) noexcept {
  int32_t value = 0;
  with_element(size, [&]<class T>(T element) {
    std::memcpy(&element, from, sizeof(T));
    value = static_cast<int32_t>(element);
  });
  return value;
}

inline void fill_elements(std::byte* to, size_t count, size_t size, int32_t value) noexcept {
  const size_t bytes = count * size;
  if (size == 1 || value == 0) {
    std::memset(to, value, bytes);
    return;
  }
  const uint32_t word =
      size == 2 ? static_cast<uint16_t>(value) * 0x10001U : static_cast<uint32_t>(value);
  const uint32_t words[] = {word, word, word, word};
  if (bytes < sizeof(words)) {
    for (size_t at = 0; at < bytes; at += 2)
      std::memcpy(to + at, reinterpret_cast<const std::byte*>(words) + at, 2);
    return;
  }
  for (size_t at = 0; at + sizeof(words) < bytes; at += sizeof(words))
    std::memcpy(to + at, words, sizeof(words));
  std::memcpy(to + bytes - sizeof(words), words, sizeof(words));
}

// `stride` is in bytes.
inline void gather_elements(const std::byte* from, ptrdiff_t stride, size_t count, size_t size,
                            std::byte* to) noexcept {
  if (stride == static_cast<ptrdiff_t>(size)) {
    std::memcpy(to, from, count * size);
    return;
  }
  with_element(size, [=]<class T>(T) {
    for (size_t i = 0; i < count; ++i) {
      std::memcpy(to + i * sizeof(T), from + static_cast<ptrdiff_t>(i) * stride, sizeof(T));
    }
  });
}

}  // namespace qlane::detail
