#include "fuzz/placed_tensor.h"

#include <algorithm>
#include <utility>

#include "qlane/reference/positions.h"
#include "support/tensor.h"

namespace qlane::test {
namespace {

// Strides count whole elements, so a packed tensor is always laid out densely.
bool is_dense(const trial::Tensor& tensor, const Shape& strides) {
  return strides.rank() == 0 || tensor.coding().bits < 8;
}

size_t element_bytes(const trial::Tensor& tensor) { return tensor.coding().bytes(1); }

}  // namespace

PlacedTensor::PlacedTensor(const trial::Tensor& tensor, const Shape& strides, Placement placement)
    : tensor_(tensor), view_(nullptr, tensor.shape(), strides) {
  move_to(std::make_shared<GuardedMemory>(reach(tensor, strides), placement, element_bytes(tensor)),
          0);
  load();
}

size_t PlacedTensor::reach(const trial::Tensor& tensor, const Shape& strides) {
  if (is_dense(tensor, strides)) return tensor.bytes().size();
  return span_of(tensor.shape(), {.strides = strides}) * element_bytes(tensor);
}

void PlacedTensor::move_to(std::shared_ptr<GuardedMemory> memory, size_t offset) {
  const Shape strides = view_.strides();
  memory_ = std::move(memory);
  bytes_ = memory_->bytes().subspan(offset, reach(tensor_, strides));
  const size_t below =
      is_dense(tensor_, strides) ? 0 : test::reach(tensor_.shape(), {.strides = strides}, -1);
  view_ = {bytes_.data() + (below * element_bytes(tensor_)), tensor_.shape(), strides};
  store();
}

void PlacedTensor::copy(bool to_copy, std::span<std::byte> bytes) const {
  const auto exchange = [&](std::byte* dense, std::byte* placed, size_t bytes) {
    std::copy_n(to_copy ? dense : placed, bytes, to_copy ? placed : dense);
  };
  std::byte* dense = tensor_.bytes().data();
  if (is_dense(tensor_, view_.strides())) return exchange(dense, bytes.data(), bytes.size());
  const size_t size = element_bytes(tensor_);
  std::byte* first = bytes.data() + (static_cast<std::byte*>(view_.data()) - bytes_.data());
  for (size_t index = 0, count = tensor_.size(); index < count; ++index) {
    const int64_t offset = reference::offset_of(
        view_, reference::position_of(view_.shape(), static_cast<int64_t>(index)));
    exchange(dense + (index * size), first + (offset * static_cast<int64_t>(size)), size);
  }
}

}  // namespace qlane::test
