// A call's arguments, turned into a descriptor set.

#include <algorithm>
#include <cstring>

#include "device/vulkan/plan.hpp"
#include "device/vulkan/sampler.hpp"

namespace spry::device::vulkan {
namespace {

VkImageViewType view_type(const ImageType& image) {
  switch (image.dimension) {
    case ImageDimension::one: return image.arrayed ? VK_IMAGE_VIEW_TYPE_1D_ARRAY : VK_IMAGE_VIEW_TYPE_1D;
    case ImageDimension::three: return VK_IMAGE_VIEW_TYPE_3D;
    case ImageDimension::cube: return image.arrayed ? VK_IMAGE_VIEW_TYPE_CUBE_ARRAY : VK_IMAGE_VIEW_TYPE_CUBE;
    default: return image.arrayed ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D;
  }
}

bool holds_integers(const SlotLayout& slot) { return slot.image && slot.image->texel.kind != ScalarKind::floating; }

}  // namespace

class DescriptorWriter {
 public:
  DescriptorWriter(Plan& plan, const Signature& signature, std::uint32_t descriptors, Plan::Uses& uses)
      : plan_(plan), context_(plan.context_), signature_(signature), uses_(uses) {
    descriptors_.reserve(descriptors);  // The writes point into it.
    writes_.reserve(descriptors);
  }

  void write(VkDescriptorSet set, const Arguments& arguments, std::span<const Slice> own_slices) {
    for (std::uint32_t binding = 0; binding < arguments.slots.size(); ++binding) {
      slot_ = &signature_.slots[binding];
      std::uint32_t element = 0;
      for (const Resource& resource : arguments.slots[binding].elements) {
        Descriptor& descriptor = add(set, binding, element++);
        std::visit([&](const auto& value) { fill(descriptor, value); }, resource);
      }
    }
    std::uint32_t binding = arguments.slots.size();
    for (const Slice& slice : own_slices) add(set, binding++, 0).buffer = {slice.buffer, slice.offset, slice.size};
    context_.api.UpdateDescriptorSets(context_.device, writes_.size(), writes_.data(), 0, nullptr);
  }

 private:
  struct Descriptor {
    VkDescriptorImageInfo image;
    VkDescriptorBufferInfo buffer;
    VkBufferView texels;
  };

  Descriptor& add(VkDescriptorSet set, std::uint32_t binding, std::uint32_t element) {
    Descriptor& descriptor = descriptors_.emplace_back();
    writes_.push_back({VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set, binding, element, 1,
                       signature_.slots[binding].type, &descriptor.image, &descriptor.buffer, &descriptor.texels});
    return descriptor;
  }

  [[nodiscard]] std::string place() const { return fmt::format(R"({}: "{}")", signature_.file, slot_->name); }

  /// Whether the slot has the first type. It must have one of them.
  [[nodiscard]] bool is(VkDescriptorType first, VkDescriptorType second) const {
    expect(slot_->type == first ? first : second);
    return slot_->type == first;
  }

  void expect(VkDescriptorType type) const {
    if (slot_->type != type) bad_request("{} was given the wrong kind of value", place());
  }

  void require_aligned(std::uint64_t offset, std::uint64_t alignment) const {
    if (offset % alignment == 0) return;
    bad_request("{} starts at byte {}, but on {} a range starts at a multiple of {}", place(), offset, context_.id(),
                alignment);
  }

  /// How many bytes of a buffer are bound. No uniform block reads past the limit.
  [[nodiscard]] std::uint64_t bound_size(std::uint64_t size, bool storage) const {
    const VkPhysicalDeviceLimits& limits = context_.limits();
    if (!storage) return std::min<std::uint64_t>(size, limits.maxUniformBufferRange);
    if (size <= limits.maxStorageBufferRange) return size;
    bad_request("{} has {} bytes, but a storage buffer on {} has at most {}", place(), size, context_.id(),
                limits.maxStorageBufferRange);
  }

  void fill(Descriptor& descriptor, const BufferRange& range) {
    if (range.size == 0) return fill(descriptor, TransientBuffer{});
    const bool storage = is(VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER);
    const VkPhysicalDeviceLimits& limits = context_.limits();
    require_aligned(range.offset,
                    storage ? limits.minStorageBufferOffsetAlignment : limits.minUniformBufferOffsetAlignment);
    const auto usage = storage ? VK_BUFFER_USAGE_STORAGE_BUFFER_BIT : VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT;
    descriptor.buffer = {plan_.use(range, usage, slot_->written, uses_).buffer, range.offset,
                         bound_size(range.size, storage)};
  }

  void fill(Descriptor& descriptor, const TransientBuffer& value) {
    const bool storage = is(VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER);
    if (value.bytes.empty() && context_.adapter.has("nullDescriptor")) {
      descriptor.buffer = {VK_NULL_HANDLE, 0, VK_WHOLE_SIZE};
      return;
    }
    const Slice slice = plan_.place(std::span(value.bytes).first(bound_size(value.bytes.size(), storage)), storage);
    descriptor.buffer = {slice.buffer, slice.offset, slice.size};
  }

  void fill(Descriptor& descriptor, const TexelBuffer& texels) {
    const bool storage = is(VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER, VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER);
    if (texels.range.size < texels.format->bytes && context_.adapter.has("nullDescriptor")) return;
    require_aligned(texels.range.offset, context_.limits().minTexelBufferOffsetAlignment);
    const auto usage = storage ? VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT : VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT;
    plan_.use(texels.range, usage, slot_->written, uses_);
    descriptor.texels = own<VulkanBuffer>(context_, *texels.range.buffer).view(texels, storage);
    if (storage) require_use_without_format(*texels.format, &VkFormatProperties3::bufferFeatures);
  }

  void fill(Descriptor& descriptor, const TextureView& view) {
    const bool storage = is(VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE);
    fill_image(descriptor, view, storage);
  }

  void fill(Descriptor& descriptor, const SampledTexture& sampled) {
    expect(VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER);
    const auto& sampler = own<VulkanSampler>(context_, *sampled.sampler);
    TextureView view = sampled.view;
    if (!sampler.options().normalized_coordinates) view.levels = 1;
    const VulkanTexture& texture = fill_image(descriptor, view, false);
    if (sampler.filters() && texture.options().samples == 1 && (holds_integers(*slot_) || !texture.can_filter())) {
      unsupported("{}: {} cannot filter the format {}; use a sampler whose filters are all nearest", place(),
                  context_.id(), texture.format().name);
    }
    descriptor.image.sampler = sampler.handle(holds_integers(*slot_));
  }

  void fill(Descriptor& descriptor, const std::shared_ptr<Sampler>& sampler) {
    expect(VK_DESCRIPTOR_TYPE_SAMPLER);
    // Which images it meets is not known, so its border holds integers only if all of them do.
    const bool integers = std::ranges::all_of(signature_.slots, [](const SlotLayout& slot) {
      return slot.type != VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE || holds_integers(slot);
    });
    const bool any_integers = std::ranges::any_of(signature_.slots, [](const SlotLayout& slot) {
      return slot.type == VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE && holds_integers(slot);
    });
    const auto& ours = own<VulkanSampler>(context_, *sampler);
    if (any_integers && !integers && ours.has_opaque_border()) {
      unsupported(
          "{}: on {} an opaque border is for either integer or float textures, and the shader has both; "
          "combine this sampler with its texture",
          place(), context_.id());
    }
    descriptor.image.sampler = ours.handle(integers);
  }

  /// A device without the features for all formats may still have them for some.
  void require_use_without_format(const format::Format& format,
                                  VkFormatFeatureFlags2 VkFormatProperties3::* tiling) const {
    const Adapter& adapter = context_.adapter;
    // Mesa 22's software driver reads every format this way, though it lists none.
    if (!slot_->image->format.empty() || !adapter.info.hardware_gpu) return;
    const auto require = [&](std::string_view feature, VkFormatFeatureFlags2 bit) {
      if (adapter.has(feature) || (adapter.extended_format_properties(to_vulkan(format)).*tiling & bit) != 0) return;
      adapter.require(feature, fmt::format("{} declares no format, so giving it {}", place(), format.name));
    };
    if (slot_->read)
      require("shaderStorageImageReadWithoutFormat", VK_FORMAT_FEATURE_2_STORAGE_READ_WITHOUT_FORMAT_BIT);
    if (slot_->written)
      require("shaderStorageImageWriteWithoutFormat", VK_FORMAT_FEATURE_2_STORAGE_WRITE_WITHOUT_FORMAT_BIT);
  }

  const VulkanTexture& fill_image(Descriptor& descriptor, const TextureView& view, bool storage) {
    const ImageType& image = *slot_->image;
    const std::uint32_t levels = storage ? 1 : view.levels;
    const std::uint32_t layers = image.arrayed ? view.layers : image.dimension == ImageDimension::cube ? 6 : 1;
    const VulkanTexture& texture =
        plan_.use(*view.texture, view.first_level, levels,
                  storage ? VK_IMAGE_USAGE_STORAGE_BIT : VK_IMAGE_USAGE_SAMPLED_BIT, slot_->written, uses_);
    if (storage) require_use_without_format(texture.stored(), &VkFormatProperties3::optimalTilingFeatures);
    VkImageAspectFlags aspect = texture.aspects();
    if (texture.format().depth && texture.format().stencil) {
      aspect = view.stencil ? VK_IMAGE_ASPECT_STENCIL_BIT : VK_IMAGE_ASPECT_DEPTH_BIT;
    }
    descriptor.image.imageView =
        texture.view(view_type(image), {aspect, view.first_level, levels, view.first_layer, layers});
    descriptor.image.imageLayout = VK_IMAGE_LAYOUT_GENERAL;
    return texture;
  }

  Plan& plan_;
  Context& context_;
  const Signature& signature_;
  Plan::Uses& uses_;
  const SlotLayout* slot_ = nullptr;
  std::vector<Descriptor> descriptors_;
  std::vector<VkWriteDescriptorSet> writes_;
};

std::vector<Slice> Plan::print_slices(const Pipeline& pipeline, Uses& uses) {
  if (!pipeline.signature().prints) return {};
  Slice& buffer = batch_.printed;
  const bool is_first = batch_.printing.empty();
  if (is_first) buffer = batch_.print_space.take(print_buffer_bytes, context_.limits().minStorageBufferOffsetAlignment);
  uses.push_back({buffer.buffer, true, buffer.offset, buffer.offset + buffer.size});
  if (is_first) {
    std::memset(buffer.mapped, 0, print_header_bytes);  // The host may record commands and never submit them.
    steps_.push_back({{uses.back()}, [&api = context_.api, buffer](VkCommandBuffer commands) {
                        api.CmdFillBuffer(commands, buffer.buffer, buffer.offset, print_header_bytes, 0);
                      }});
  }
  const std::array<std::uint32_t, print_command_bytes / 4> number{static_cast<std::uint32_t>(batch_.printing.size())};
  batch_.printing.push_back(&pipeline.record_sites());
  return {buffer, place(std::as_bytes(std::span(number)), false)};
}

Plan::Recorder Plan::bind(const Pipeline& pipeline, VkPipelineBindPoint point, const Arguments& arguments, Uses& uses) {
  const Signature& signature = pipeline.signature();
  const auto agrees = [](const SlotLayout& layout, const Slot& slot) {
    return layout.set == slot.set && layout.binding == slot.binding &&
           (layout.count == 0 || layout.count == slot.elements.size());
  };
  if (!std::ranges::equal(signature.given_slots(), arguments.slots, agrees)) {
    internal_error("the values for {} do not match its bindings", signature.file);
  }
  std::vector<std::uint32_t> lengths;
  for (std::size_t i = 0; i < signature.slots.size(); ++i) {
    if (signature.slots[i].count != 0) continue;
    lengths.push_back(arguments.slots[i].elements.size());
    if (lengths.back() == 0)
      bad_request(R"({}: "{}" needs at least one element)", signature.file, signature.slots[i].name);
  }
  const Pipeline::Build& build = pipeline.build_for(lengths);
  VkDescriptorSet set = VK_NULL_HANDLE;
  if (build.descriptors != 0) {
    set = batch_.descriptors.take(build.set_layout.get(), build.descriptors);
    DescriptorWriter(*this, signature, build.descriptors, uses).write(set, arguments, print_slices(pipeline, uses));
  }
  if (signature.follows_addresses) uses.emplace_back();

  Bytes constants = arguments.push_constants;
  constants.resize(signature.push_constants.size);
  return [&api = context_.api, &build, point, set, stages = signature.push_constants.stageFlags,
          constants = std::move(constants)](VkCommandBuffer commands) {
    api.CmdBindPipeline(commands, point, build.pipeline.get());
    if (set != VK_NULL_HANDLE) api.CmdBindDescriptorSets(commands, point, build.layout.get(), 0, 1, &set, 0, nullptr);
    if (!constants.empty()) {
      api.CmdPushConstants(commands, build.layout.get(), stages, 0, constants.size(), constants.data());
    }
  };
}

}  // namespace spry::device::vulkan
