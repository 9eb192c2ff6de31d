#include "tensor_file.h"

#include <nlohmann/json.hpp>
#include <stdexcept>

namespace models {

// The file has the size of a JSON header, the header, and then the elements.
TensorFile::TensorFile(const std::filesystem::path& path)
    : path_(path.string()), file_(path, std::ios::binary) {
  const uint64_t file_bytes = std::filesystem::file_size(path);
  uint64_t header_bytes = 0;
  read_bytes({.type = {}, .shape = {}, .offset = 0, .bytes = sizeof(header_bytes)}, &header_bytes);
  if (header_bytes > file_bytes) throw std::runtime_error(path_ + " is not a safetensors file");
  std::string text(header_bytes, ' ');
  read_bytes({.type = {}, .shape = {}, .offset = sizeof(header_bytes), .bytes = header_bytes},
             text.data());
  const nlohmann::json header = nlohmann::json::parse(text);
  for (const auto& [name, fields] : header.items()) {
    if (name == "__metadata__") continue;
    const auto [begin, end] = fields.at("data_offsets").get<std::pair<uint64_t, uint64_t>>();
    if (begin > end || end > file_bytes) throw std::runtime_error(path_ + " is cut short");
    entries_[name] = {fields.at("dtype"),
                      qlane::Shape(fields.at("shape").get<std::vector<int64_t>>()),
                      sizeof(header_bytes) + header_bytes + begin, end - begin};
  }
}

qlane::Quantization TensorFile::quantization(const std::string& name) {
  const std::vector<float> pair = read<float>(name).values;
  return {.scale = pair.at(0), .zero_point = static_cast<int32_t>(pair.at(1))};
}

const TensorFile::Entry& TensorFile::find(const std::string& name, const std::string& type,
                                          size_t element_bytes) const {
  const auto found = entries_.find(name);
  if (found == entries_.end() || found->second.type != type ||
      found->second.shape.elements() * element_bytes != found->second.bytes) {
    throw std::runtime_error(path_ + " has no " + type + " tensor named " + name);
  }
  return found->second;
}

void TensorFile::read_bytes(const Entry& entry, void* to) {
  file_.seekg(static_cast<std::streamoff>(entry.offset));
  file_.read(static_cast<char*>(to), static_cast<std::streamsize>(entry.bytes));
  if (!file_) throw std::runtime_error(path_ + " is cut short");
}

}  // namespace models
