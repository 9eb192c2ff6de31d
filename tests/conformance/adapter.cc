#include "conformance/adapter.h"

#include "conformance/decode.h"

namespace qlane::conformance {

template <class T>
T Call::attribute(const char* name) const {
  return decode_key(attributes, name, decode_number<T>);
}

template int32_t Call::attribute(const char*) const;
template int64_t Call::attribute(const char*) const;
template float Call::attribute(const char*) const;
template double Call::attribute(const char*) const;

bool Call::flag(const char* name) const {
  return decode_key(attributes, name,
                    [](const nlohmann::json& value) { return value.get<bool>(); });
}

std::string Call::text(const char* name) const { return decode_key(attributes, name, decode_text); }

bool Call::has(const char* attribute) const { return attributes.contains(attribute); }

Shape Call::list(const char* name) const {
  return has(name) ? Shape(decode_key(attributes, name, decode_list<int64_t>)) : Shape();
}

}  // namespace qlane::conformance
