// Tensors that own their elements, and the safetensors files that they come from.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "qlane/core/quantization.h"
#include "qlane/core/view.h"

namespace models {

template <class T>
struct Tensor {
  // Keeps its memory when it shrinks.
  void reshape(const qlane::Shape& wanted) {
    shape = wanted;
    if (values.size() < shape.elements()) values.resize(shape.elements());
  }

  operator qlane::View<const T>() const { return {values.data(), shape}; }
  operator qlane::View<T>() { return {values.data(), shape}; }

  std::vector<T> values;
  qlane::Shape shape;
};

// Reads one tensor at a time, so that plain weights need not stay in memory.
class TensorFile {
 public:
  explicit TensorFile(const std::filesystem::path& path);

  size_t size() const { return entries_.size(); }
  bool has(const std::string& name) const { return entries_.contains(name); }

  template <class T>
  Tensor<T> read(const std::string& name) {
    const char kind = std::is_floating_point_v<T> ? 'F' : std::is_signed_v<T> ? 'I' : 'U';
    const Entry& entry = find(name, kind + std::to_string(8 * sizeof(T)), sizeof(T));
    Tensor<T> tensor;
    tensor.reshape(entry.shape);
    read_bytes(entry, tensor.values.data());
    return tensor;
  }

  // Stored as two floats.
  qlane::Quantization quantization(const std::string& name);

 private:
  struct Entry {
    std::string type;
    qlane::Shape shape;
    uint64_t offset;
    uint64_t bytes;
  };

  const Entry& find(const std::string& name, const std::string& type, size_t element_bytes) const;
  void read_bytes(const Entry& entry, void* to);

  std::string path_;
  std::ifstream file_;
  std::map<std::string, Entry> entries_;
};

}  // namespace models
