#include "amber/run/memory.hpp"

#include <algorithm>
#include <cstring>

#include "support/error.hpp"

namespace spry::amber {
namespace {

std::vector<std::byte> with_stride(std::vector<std::byte> bytes, std::size_t from, std::size_t to) {
  if (from == to) return bytes;
  std::vector<std::byte> result(bytes.size() / from * to);
  for (std::size_t i = 0; i < bytes.size() / from; ++i)
    std::memcpy(&result[i * to], &bytes[i * from], std::min(from, to));
  return result;
}

std::uint32_t texel_bytes(const Buffer& buffer) { return format_info(texel_format(buffer)).texel_bytes; }

TextureOptions texture_options(const Buffer& buffer) {
  const auto [width, height, depth] = image_size(buffer);
  return {.width = width,
          .height = height,
          .depth = depth,
          .format = texel_format(buffer),
          .dimension = buffer.dimension.value_or(depth == 1 ? ImageDimension::two : ImageDimension::three),
          .levels = buffer.levels,
          .samples = buffer.samples};
}

}  // namespace

std::array<std::uint32_t, 3> image_size(const Buffer& buffer) {
  if (buffer.bytes.empty()) bad_program("{} has no size; give it one, or bind it as a pipeline's target", buffer.name);
  return buffer.size.value_or(std::array<std::uint32_t, 3>{static_cast<std::uint32_t>(buffer.elements()), 1, 1});
}

const std::string& texel_format(const Buffer& buffer) {
  if (buffer.type.format.empty())
    bad_program("{} holds {}, which is not a texel format", buffer.name, buffer.type.name);
  return buffer.type.format;
}

Memory::Memory(Runtime runtime, std::vector<Buffer> buffers) : runtime_(std::move(runtime)) {
  entries_.reserve(buffers.size());
  for (Buffer& buffer : buffers) entries_.push_back({std::move(buffer)});
}

Buffer& Memory::host(std::size_t index) {
  Entry& entry = entries_[index];
  Buffer& buffer = entry.buffer;
  if (entry.on_host) return buffer;
  if (entry.in_resident) {
    buffer.bytes = entry.resident.read_bytes();
  } else if (buffer.samples == 1) {
    buffer.bytes = with_stride(entry.texture->read_bytes(), texel_bytes(buffer), buffer.type.stride);
  } else {
    bad_program("{} is multisampled, so only a shader or a resolve target can read it", buffer.name);
  }
  entry.on_host = true;
  return buffer;
}

AnyResident Memory::resident(std::size_t index) {
  Entry& entry = entries_[index];
  if (!entry.in_resident) entry.resident = AnyResident(raw_bytes(host(index).bytes));
  entry.in_resident = true;
  return entry.resident;
}

Texture Memory::texture(std::size_t index) {
  Entry& entry = entries_[index];
  if (entry.in_texture) return *entry.texture;
  const std::vector<std::byte> bytes = texels(index);
  const bool is_new = !entry.texture;
  if (is_new) entry.texture = runtime_.texture(texture_options(entry.buffer));
  const bool as_made = is_new && std::ranges::all_of(bytes, [](std::byte byte) { return byte == std::byte{}; });
  if (!as_made && entry.buffer.samples == 1) entry.texture->write_bytes(bytes);
  entry.in_texture = true;
  return *entry.texture;
}

void Memory::changed(std::size_t index, Place place) {
  Entry& entry = entries_[index];
  entry.on_host = place == Place::host;
  entry.in_resident = place == Place::resident;
  entry.in_texture = place == Place::texture;
}

std::vector<std::byte> Memory::texels(std::size_t index) {
  const Buffer& buffer = host(index);
  return with_stride(buffer.bytes, buffer.type.stride, texel_bytes(buffer));
}

void Memory::copy(std::size_t from, std::size_t to) {
  const Buffer& source = host(from);
  Buffer& target = entries_[to].buffer;
  if (target.bytes.empty()) {
    target.size = source.size;
    target.dimension = source.dimension;
  } else if (target.elements() != source.elements()) {
    bad_program("{} has {} elements, but {} has {}", source.name, source.elements(), target.name, target.elements());
  }
  target.bytes = source.bytes;
  changed(to, Place::host);
}

}  // namespace spry::amber
