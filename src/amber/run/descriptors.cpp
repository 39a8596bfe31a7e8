#include "amber/run/descriptors.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace spry::amber {
namespace {

using enum BindingKind;

Value buffer_range(const Descriptor& descriptor, Memory& memory) {
  AnyResident resident = memory.resident(*descriptor.buffer);
  if (descriptor.offset == 0 && !descriptor.range) return resident;
  const Buffer& buffer = memory.declared(*descriptor.buffer);
  if (descriptor.offset + descriptor.range.value_or(1) > buffer.bytes.size()) {
    bad_program("the range from byte {} of {} reaches past its {} bytes", descriptor.offset, buffer.name,
                buffer.bytes.size());
  }
  return resident.byte_range(descriptor.offset, descriptor.range.value_or(buffer.bytes.size() - descriptor.offset));
}

Value texel_buffer_of(const Descriptor& descriptor, BindingKind kind, Memory& memory) {
  const bool whole = descriptor.offset == 0 && !descriptor.range;
  if (kind == uniform_texel_buffer && whole) return memory.uniform_texels(*descriptor.buffer);
  const Buffer& buffer = memory.declared(*descriptor.buffer);
  if (format_info(texel_format(buffer)).texel_bytes != buffer.type.stride) {
    unsupported("{} has the padding of {}, so it can only be a whole uniform texel buffer", buffer.name,
                buffer.type.name);
  }
  return texel_buffer(buffer_range(descriptor, memory), buffer.type.format);
}

/// `wanted` is the shader's kind, which may be just a half of a combined image sampler.
Value value_of(const Descriptor& descriptor, BindingKind kind, BindingKind wanted, Memory& memory,
               std::span<const Sampler> samplers) {
  if (descriptor.sampler && (kind == sampler || wanted == sampler)) return samplers[*descriptor.sampler];
  if (kind == uniform_texel_buffer || kind == storage_texel_buffer) return texel_buffer_of(descriptor, kind, memory);
  if (!is_image(kind)) return buffer_range(descriptor, memory);
  const Texture texture =
      kind == storage_image ? memory.texture(*descriptor.buffer) : memory.sampled_texture(*descriptor.buffer);
  const Value levels = texture.range({.first_level = descriptor.first_level});
  return descriptor.sampler ? sampled(levels, samplers[*descriptor.sampler]) : levels;
}

/// Cut or filled with zeros to the size that the shaders read.
Value push_constants_of(const Pipeline& pipeline, std::span<const Parameter> used, Memory& memory) {
  if (!pipeline.push_constants) bad_program("the shader reads push constants, but the script gives none");
  std::uint64_t size = 0;
  for (const Parameter& parameter : used) {
    if (parameter.binding->kind == push_constant) size = std::max(size, parameter.binding->layout->size);
  }
  std::vector<std::byte> bytes = memory.host(*pipeline.push_constants).bytes;
  bytes.resize(size);
  return raw_bytes(bytes);
}

}  // namespace

Arguments arguments_for(const Pipeline& pipeline, const Parameters& parameters, Memory& memory,
                        std::span<const Sampler> samplers) {
  Arguments arguments;
  const std::vector<Parameter> used = parameters.used();
  for (const Parameter& parameter : used) {
    const Binding& binding = *parameter.binding;
    if (binding.kind == push_constant) {
      arguments.bindings.set(parameter.slot, push_constants_of(pipeline, used, memory));
      continue;
    }
    const auto found = pipeline.slots.find({binding.set, binding.binding});
    if (found == pipeline.slots.end()) {
      bad_program("the shader uses {}set {}, binding {}, but the script binds nothing there",
                  binding.name.empty() ? "" : binding.name + " at ", binding.set, binding.binding);
    }
    const auto& [kind, descriptors] = found->second;
    // A slot's number stands for one of its declarations, which is enough unless an image and a sampler share it.
    const Binding& numbered = *parameters.find(parameter.slot).binding;
    const bool by_number = (numbered.kind == sampler) == (binding.kind == sampler);
    const std::optional<std::uint32_t> declared = by_number ? numbered.count : binding.count;
    const std::size_t count =
        declared == 0 ? descriptors.size() : std::min<std::size_t>(declared.value_or(1), descriptors.size());
    const std::string& name = by_number ? parameter.slot : parameter.path;
    const bool writes = parameter.access == Access::write || parameter.access == Access::read_write;
    for (std::size_t i = 0; i < count; ++i) {
      const Descriptor& descriptor = descriptors[i];
      arguments.bindings.set(declared ? fmt::format("{}[{}]", name, i) : name,
                             value_of(descriptor, kind, binding.kind, memory, samplers));
      if (!writes || !descriptor.buffer) continue;
      arguments.written.emplace_back(*descriptor.buffer, is_image(kind) ? Place::texture : Place::resident);
    }
  }
  return arguments;
}

}  // namespace spry::amber
