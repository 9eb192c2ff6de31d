// Transposes a batch of dense matrices, in tiles that stay in the cache.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "qlane/kernels/layout/transpose.h"
#include "qlane/ops/parallel.h"

namespace qlane::detail {

class TransposeJob {
 public:
  TransposeJob(TransposeKernel kernel, const std::byte* source, std::byte* target, size_t batch,
               size_t rows, size_t columns, size_t element_bytes) noexcept
      : kernel_(kernel),
        whole_{source, columns * element_bytes, rows, columns, target, rows * element_bytes},
        batch_(batch),
        element_bytes_(element_bytes) {}

  void run(size_t task, size_t tasks) const noexcept {
    const size_t rows = whole_.rows;
    const size_t columns = whole_.columns;
    const size_t bytes = rows * whole_.source_stride;
    if (rows == 1 || columns == 1) {
      const Interval part = share(batch_ * bytes, kCacheLine, task, tasks);
      std::memcpy(whole_.target + part.begin, whole_.source + part.begin, part.size());
      return;
    }
    if (tasks == 1 && batch_ == 1 && bytes <= kTileBytes) return kernel_(whole_);

    const Tiling tiling = choose_tiling();
    const size_t height = even_step(rows, tiling.height, kUnit);
    const size_t width = even_step(columns, tiling.width, kUnit);
    const size_t down = div_up(rows, height);
    const size_t across = div_up(columns, width);
    const Interval tiles = share(batch_ * down * across, 1, task, tasks);
    for (size_t tile = tiles.begin; tile < tiles.end; ++tile) {
      const size_t matrix = tile / (down * across) * bytes;
      const size_t row = tile % down * height;
      const size_t column = tile / down % across * width;
      const TransposeArgs part = {
          whole_.source + matrix + (row * columns + column) * element_bytes_,
          whole_.source_stride,
          min_of(height, rows - row),
          min_of(width, columns - column),
          whole_.target + matrix + (column * rows + row) * element_bytes_,
          whole_.target_stride};
      tiling.staged == Side::kNone ? kernel_(part) : run_staged(part, tiling.staged);
    }
  }

 private:
  static constexpr size_t kUnit = 32;
  static constexpr size_t kTileBytes = 65536;
  static constexpr size_t kLines = 64;
  static constexpr size_t kLineBytes = 256;

  enum class Side : uint32_t { kNone, kSource, kTarget };

  struct Tiling {
    size_t height;
    size_t width;
    Side staged;
  };

  // Rows a multiple of a page apart share one set of the cache, and evict each other. Narrow
  // elements suffer from that in the target, since the kernel writes many rows at once.
  Tiling choose_tiling() const noexcept {
    constexpr size_t kPage = 4096;
    const size_t line = kLineBytes / element_bytes_;
    if (min_of(whole_.rows, whole_.columns) >= kUnit) {
      if (element_bytes_ <= 2 && whole_.target_stride % (kPage / 2) == 0)
        return {line, kLines, Side::kTarget};
      if (element_bytes_ > 2 && whole_.source_stride % kPage == 0)
        return {kLines, line, Side::kSource};
    }
    const size_t area = kTileBytes / element_bytes_;
    const size_t height = max_of(line, round_up(area / whole_.columns, kUnit));
    return {height, round_up(area / min_of(whole_.rows, height), kUnit), Side::kNone};
  }

  // One side of the tile passes through a buffer whose rows do not collide.
  [[gnu::noinline]] void run_staged(const TransposeArgs& tile, Side side) const noexcept {
    constexpr size_t kStride = kLineBytes + kCacheLine;
    alignas(kCacheLine) std::byte buffer[kLines * kStride];
    if (side == Side::kSource) {
      for (size_t row = 0; row < tile.rows; ++row) {
        std::memcpy(buffer + row * kStride, tile.source + row * tile.source_stride,
                    tile.columns * element_bytes_);
      }
      return kernel_({buffer, kStride, tile.rows, tile.columns, tile.target, tile.target_stride});
    }
    kernel_({tile.source, tile.source_stride, tile.rows, tile.columns, buffer, kStride});
    for (size_t row = 0; row < tile.columns; ++row) {
      std::memcpy(tile.target + row * tile.target_stride, buffer + row * kStride,
                  tile.rows * element_bytes_);
    }
  }

  TransposeKernel kernel_;
  TransposeArgs whole_;
  size_t batch_;
  size_t element_bytes_;
};

}  // namespace qlane::detail
