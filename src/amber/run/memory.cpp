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

std::vector<std::byte> without_padding(const Buffer& buffer) {
  return with_stride(buffer.bytes, buffer.type.stride, texel_bytes(buffer));
}

bool has_textures_of(const Runtime& runtime, const std::string& format) {
  try {
    static_cast<void>(runtime.texture({.format = format}));
    return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::unsupported) throw;
    return false;
  }
}

std::optional<DataType> with_four_components(const Buffer& buffer) {
  constexpr std::string_view channels = "RGBA";
  std::string name = texel_format(buffer);
  const std::vector<Field>& fields = buffer.type.fields;
  if (fields.size() == channels.size() || format_info(name).channels != fields.size()) return std::nullopt;
  for (const char channel : channels.substr(fields.size())) {
    name.insert(name.find('_'), fmt::format("{}{}", channel, fields[0].scalar.bits));
  }
  return format_type(name);
}

/// The added components are 0, and 1 for alpha, which is what a shader reads where a format has none.
Buffer widened(Buffer buffer, const DataType& wider) {
  const Field& alpha = wider.fields.back();
  const bool normalised = wider.name.ends_with("NORM") || wider.name.ends_with("SRGB");
  const std::uint32_t value_bits = alpha.scalar.bits - (alpha.scalar.kind == ScalarKind::signed_integer ? 1 : 0);
  const Number one{1, normalised ? (std::uint64_t{1} << value_bits) - 1 : 1};
  buffer.bytes = with_stride(without_padding(buffer), texel_bytes(buffer), wider.stride);
  for (std::size_t start = 0; start < buffer.bytes.size(); start += wider.stride)
    alpha.store(one, &buffer.bytes[start]);
  buffer.type = wider;
  return buffer;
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
  const std::vector<std::byte> bytes = without_padding(host(index));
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

std::optional<Buffer> Memory::stand_in(std::size_t index) {
  const Buffer& buffer = declared(index);
  const std::optional<DataType> wider = with_four_components(buffer);
  if (!wider || has_textures_of(runtime_, buffer.type.format)) return std::nullopt;
  return widened(host(index), *wider);
}

Texture Memory::sampled_texture(std::size_t index) {
  const std::optional<Buffer> copy = entries_[index].texture ? std::nullopt : stand_in(index);
  if (!copy) return texture(index);
  Texture result = runtime_.texture(texture_options(*copy));
  result.write_bytes(copy->bytes);
  return result;
}

Value Memory::uniform_texels(std::size_t index) {
  if (const std::optional<Buffer> copy = stand_in(index))
    return texel_buffer(raw_bytes(copy->bytes), copy->type.format);
  const Buffer& buffer = declared(index);
  const bool padded = texel_bytes(buffer) != buffer.type.stride;
  return texel_buffer(padded ? raw_bytes(without_padding(host(index))) : Value(resident(index)), buffer.type.format);
}

void Memory::copy(std::size_t from, std::size_t to) {
  const Buffer& source = host(from);
  Buffer& target = entries_[to].buffer;
  if (!target.bytes.empty() && target.elements() != source.elements()) {
    bad_program("{} has {} elements, but {} has {}", source.name, source.elements(), target.name, target.elements());
  }
  if (!target.size) {
    target.size = source.size;
    target.dimension = source.dimension;
    entries_[to].texture.reset();
  }
  target.bytes = source.bytes;
  changed(to, Place::host);
}

}  // namespace spry::amber
