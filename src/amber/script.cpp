#include "amber/script.hpp"

#include "support/error.hpp"

namespace spry::amber {

std::uint64_t buffer_bytes(const DataType& type, std::uint64_t elements) {
  constexpr std::uint64_t largest_buffer = 1 << 30;
  if (elements > largest_buffer / type.stride) {
    bad_request("{} elements of {} are more than the 1 GiB that a script's buffer may hold", elements, type.name);
  }
  return elements * type.stride;
}

void size_image(Buffer& buffer, const std::array<std::uint32_t, 3>& size) {
  // In two steps, so that the product cannot wrap.
  const std::uint64_t slice = buffer_bytes(buffer.type, std::uint64_t{size[0]} * size[1]) / buffer.type.stride;
  buffer.bytes.resize(buffer_bytes(buffer.type, slice * size[2]));
  buffer.size = size;
}

}  // namespace spry::amber
