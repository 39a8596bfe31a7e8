// A call's arguments as one bind group.
#include <algorithm>
#include <bit>
#include <cmath>

#include "device/webgpu/native/encoder.hpp"

namespace spry::device::webgpu {
namespace {

using Kind = wgsl::Resource::Kind;

const BufferRange* range_of(const Resource& resource) {
  const auto* texels = std::get_if<TexelBuffer>(&resource);
  return texels != nullptr ? &texels->range : std::get_if<BufferRange>(&resource);
}

ViewRange view_range(const wgsl::Resource& resource, const TextureView& view, const WebTexture& texture) {
  const std::uint32_t layers[] = {1, view.layers, 1, 6, view.layers / 6 * 6};
  return {resource.shape,
          view.first_level,
          resource.kind == Kind::storage_texture ? 1 : view.levels,
          view.first_layer,
          layers[static_cast<std::size_t>(resource.shape)],
          texture.aspect(view.stencil)};
}

bool overlap(const ViewRange& left, const ViewRange& right) {
  return left.first_level < right.first_level + right.levels && right.first_level < left.first_level + left.levels &&
         left.first_layer < right.first_layer + right.layers && right.first_layer < left.first_layer + left.layers;
}

}  // namespace

class Encoder::Binder {
 public:
  Binder(Encoder& encoder, const Variants& variants, const Pipeline& pipeline, const Arguments& arguments,
         const Draw* draw, Uses& uses)
      : encoder_(encoder),
        context_(*encoder.context_),
        variants_(variants),
        translation_(pipeline.translation),
        arguments_(arguments),
        draw_(draw),
        uses_(uses) {
    for (const wgsl::Resource& resource : translation_.resources) {
      if (!resource.written) continue;
      if (const BufferRange* range = range_of(given(resource))) uses.written.insert(range->buffer.get());
      if (const TextureView* view = texture_view_in(given(resource))) uses.written.insert(view->texture.get());
    }
  }

  WGPUBindGroupEntry entry(const wgsl::Resource& resource) {
    switch (resource.kind) {
      case Kind::push_constants: return entry_of(uniform_value(arguments_.push_constants, resource.bytes));
      case Kind::facts: return entry_of(facts());
      case Kind::tables: return entry_of(uniform_words(translation_.tables));
      case Kind::uniform:
      case Kind::storage: return entry_of(buffer(resource));
      case Kind::vertices: return entry_of(vertices(draw_->vertices[resource.slot]));
      case Kind::sampler: return {.sampler = sampler(resource)};
      case Kind::srgb_codes: return {.textureView = srgb_codes()};
      default: return {.textureView = view(resource)};
    }
  }

 private:
  [[nodiscard]] const Resource& given(const wgsl::Resource& resource) const {
    return arguments_.slots[resource.slot].elements[resource.element];
  }

  [[noreturn]] void wrong_kind(std::size_t slot) const {
    bad_request("{} was given the wrong kind of value", variants_.place(slot));
  }

  Slice uniform_value(const Bytes& bytes, std::uint64_t declared) {
    const auto end = bytes.begin() + static_cast<std::ptrdiff_t>(std::min<std::uint64_t>(bytes.size(), declared));
    return encoder_.place({bytes.begin(), end}, false, round_up(declared, 16));
  }

  [[nodiscard]] std::uint32_t word_of(const wgsl::Fact& fact) const {
    using enum wgsl::Fact::Kind;
    switch (fact.kind) {
      case y_sign: return std::bit_cast<std::uint32_t>(draw_->viewport.height < 0 ? 1.0F : -1.0F);
      case depth_reversed: return draw_->viewport.min_depth > draw_->viewport.max_depth ? 1 : 0;
      case pixel_width: return std::bit_cast<std::uint32_t>(2 / draw_->viewport.width);
      case pixel_height: return std::bit_cast<std::uint32_t>(2 / draw_->viewport.height);
      case base_vertex: return draw_->indices ? draw_->base_vertex : draw_->first;
      case base_instance: return draw_->first_instance;
      case zero: return 0;
      case buffer_bytes: break;
    }
    const Resource& resource = arguments_.slots[fact.slot].elements[fact.element];
    if (const auto* value = std::get_if<TransientBuffer>(&resource)) return value->bytes.size();
    if (range_of(resource) == nullptr) wrong_kind(fact.slot);
    return range_of(resource)->size;
  }

  Slice facts() {
    std::vector<std::uint32_t> words;
    for (const wgsl::Fact& fact : translation_.facts) words.push_back(word_of(fact));
    return uniform_words(words);
  }

  Slice uniform_words(std::span<const std::uint32_t> words) {
    const auto bytes = std::as_bytes(words);
    return uniform_value({bytes.begin(), bytes.end()}, bytes.size());
  }

  Slice buffer(const wgsl::Resource& resource) {
    const bool uniform = resource.kind == Kind::uniform;
    const auto* value = std::get_if<TransientBuffer>(&given(resource));
    const BufferRange* range = range_of(given(resource));
    if (value == nullptr && range == nullptr) wrong_kind(resource.slot);
    const std::uint64_t size = value != nullptr ? value->bytes.size() : range->size;
    if (const std::uint64_t most = context_.info.limits.storage_buffer_bytes; !uniform && size > most) {
      bad_request("{} has {} bytes, but a storage buffer on webgpu has at most {}", variants_.place(resource.slot),
                  size, most);
    }
    if (value != nullptr && uniform) return uniform_value(value->bytes, resource.bytes);
    if (value != nullptr || (size == 0 && !uniform)) {
      // Both stages must see the same copy.
      Slice& placed = values_[{resource.slot, resource.element}];
      if (placed.buffer == nullptr)
        placed = encoder_.place(value != nullptr ? value->bytes : Bytes(), resource.written);
      return placed;
    }
    const std::uint32_t alignment =
        uniform ? context_.limits.minUniformBufferOffsetAlignment : context_.limits.minStorageBufferOffsetAlignment;
    if (range->offset % alignment != 0) {
      bad_request("{} starts at byte {}, but on webgpu a range starts at a multiple of {}",
                  variants_.place(resource.slot), range->offset, alignment);
    }
    const std::uint64_t bound = uniform ? round_up(resource.bytes, 16) : round_up(size, 4);
    if (resource.written) return {encoder_.slice_of(*range, WGPUBufferUsage_Storage).buffer, range->offset, bound};
    return read_only({range->buffer, range->offset, std::min(size, bound)}, bound,
                     uniform ? WGPUBufferUsage_Uniform : WGPUBufferUsage_Storage, alignment);
  }

  /// The range itself where WebGPU allows that, and otherwise a copy.
  Slice read_only(const BufferRange& range, std::uint64_t bound, WGPUBufferUsage use, std::uint32_t alignment) {
    const auto& buffer = own<WebBuffer>(context_, *range.buffer);
    if (uses_.written.contains(range.buffer.get()) || range.offset % alignment != 0 ||
        range.offset + bound > buffer.capacity()) {
      return encoder_.snapshot(range, bound);
    }
    uses_.read.insert(range.buffer.get());
    return {encoder_.handle_of(buffer, use), range.offset, bound};
  }

  Slice vertices(const GeometrySource& source) {
    if (const auto* value = std::get_if<TransientBuffer>(&source)) return encoder_.place(value->bytes);
    const auto& range = std::get<BufferRange>(source);
    return read_only(range, std::max<std::uint64_t>(round_up(range.size, 4), 4), WGPUBufferUsage_Storage,
                     context_.limits.minStorageBufferOffsetAlignment);
  }

  [[nodiscard]] WGPUSampler sampler(const wgsl::Resource& resource) const {
    const Sampler* sampler = sampler_in(given(resource));
    if (sampler == nullptr) wrong_kind(resource.slot);
    return own<WebSampler>(context_, *sampler).handle();
  }

  WGPUTextureView srgb_codes() {
    constexpr std::uint32_t codes = 256;
    if (!encoder_.srgb_codes_) {
      encoder_.srgb_codes_ = std::make_shared<WebTexture>(
          encoder_.context_,
          TextureOptions{.width = codes, .format = "rgba8unorm-srgb", .usage = TextureUsage::sampled});
      WriteTexture write{whole_level(encoder_.srgb_codes_), Bytes(std::size_t{4} * codes)};
      for (std::size_t i = 0; i < write.bytes.size(); ++i) write.bytes[i] = static_cast<std::byte>(i / 4);
      encoder_.add(write);
    }
    return encoder_.view_of({encoder_.srgb_codes_});
  }

  WGPUTextureView view(const wgsl::Resource& resource) {
    const TextureView* view = texture_view_in(given(resource));
    if (view == nullptr) wrong_kind(resource.slot);
    const auto& texture = own<WebTexture>(context_, *view->texture);
    const ViewRange range = view_range(resource, *view, texture);
    if (range.layers == 0) bad_request("{} is a cube, so it needs 6 layers", variants_.place(resource.slot));
    if (!resource.written) uses_.read.insert(view->texture.get());
    for (const wgsl::Resource& other : translation_.resources) {
      if (resource.written || other.kind != Kind::storage_texture || !other.written) continue;
      const TextureView* written = texture_view_in(given(other));
      if (written != nullptr && written->texture == view->texture &&
          overlap(range, view_range(other, *written, texture))) {
        unsupported("{} is also stored to in this call, and webgpu cannot sample it meanwhile; try the cpu device",
                    variants_.place(resource.slot));
      }
    }
    return texture.view(range);
  }

  Encoder& encoder_;
  Context& context_;
  const Variants& variants_;
  const wgsl::Translation& translation_;
  const Arguments& arguments_;
  const Draw* draw_;
  Uses& uses_;
  std::map<std::pair<std::size_t, std::size_t>, Slice> values_;
};

Owned<WGPUBindGroup> Encoder::bind(const Variants& variants, const Pipeline& pipeline, const Arguments& arguments,
                                   const Draw* draw, Uses& uses) {
  Binder binder(*this, variants, pipeline, arguments, draw, uses);
  std::vector<WGPUBindGroupEntry> entries;
  for (const wgsl::Resource& resource : pipeline.translation.resources) entries.push_back(binder.entry(resource));
  return bind(pipeline, std::move(entries));
}

}  // namespace spry::device::webgpu
