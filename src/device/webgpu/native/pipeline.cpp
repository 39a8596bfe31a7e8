#include "device/webgpu/native/pipeline.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "device/print_buffer.hpp"
#include "device/webgpu/native/formats.hpp"

namespace spry::device::webgpu {
namespace {

using Kind = wgsl::Resource::Kind;

constexpr std::size_t most_variants = 64;

WGPUBindGroupLayoutEntry layout_entry(const wgsl::Resource& resource, std::uint32_t binding) {
  constexpr WGPUTextureSampleType sample_types[] = {
      WGPUTextureSampleType_Float, WGPUTextureSampleType_UnfilterableFloat, WGPUTextureSampleType_Depth,
      WGPUTextureSampleType_Sint, WGPUTextureSampleType_Uint};
  WGPUBindGroupLayoutEntry entry{.binding = binding,
                                 .visibility = resource.stage == Stage::vertex     ? WGPUShaderStage_Vertex
                                               : resource.stage == Stage::fragment ? WGPUShaderStage_Fragment
                                                                                   : WGPUShaderStage_Compute};
  switch (resource.kind) {
    case Kind::push_constants:
    case Kind::facts:
    case Kind::tables:
    case Kind::uniform: entry.buffer.type = WGPUBufferBindingType_Uniform; break;
    case Kind::storage:
    case Kind::vertices:
      entry.buffer.type = resource.written ? WGPUBufferBindingType_Storage : WGPUBufferBindingType_ReadOnlyStorage;
      break;
    case Kind::srgb_codes:
    case Kind::texture:
      entry.texture = {nullptr, sample_types[static_cast<std::size_t>(resource.texel)], view_dimension(resource.shape),
                       resource.multisampled};
      break;
    case Kind::storage_texture:
      entry.storageTexture = {nullptr,
                              !resource.written ? WGPUStorageTextureAccess_ReadOnly
                              : resource.read   ? WGPUStorageTextureAccess_ReadWrite
                                                : WGPUStorageTextureAccess_WriteOnly,
                              texture_format(*resource.format), view_dimension(resource.shape)};
      break;
    case Kind::sampler:
      entry.sampler.type = resource.comparison ? WGPUSamplerBindingType_Comparison : WGPUSamplerBindingType_Filtering;
      break;
  }
  return entry;
}

void require_within_limits(const WGPULimits& limits, std::span<const wgsl::Resource> resources,
                           const std::string& file) {
  const std::tuple<std::vector<Kind>, std::uint32_t, const char*> rows[] = {
      {{Kind::push_constants, Kind::facts, Kind::tables, Kind::uniform},
       limits.maxUniformBuffersPerShaderStage,
       "uniform buffers"},
      {{Kind::storage, Kind::vertices}, limits.maxStorageBuffersPerShaderStage, "storage buffers"},
      {{Kind::texture, Kind::srgb_codes}, limits.maxSampledTexturesPerShaderStage, "sampled textures"},
      {{Kind::storage_texture}, limits.maxStorageTexturesPerShaderStage, "storage textures"},
      {{Kind::sampler}, limits.maxSamplersPerShaderStage, "samplers"}};
  for (const auto& row : rows) {
    for (const Stage stage : {Stage::compute, Stage::vertex, Stage::fragment}) {
      const std::uint32_t count = std::ranges::count_if(resources, [&](const wgsl::Resource& each) {
        return each.stage == stage && std::ranges::count(std::get<0>(row), each.kind) != 0;
      });
      if (count <= std::get<1>(row)) continue;
      unsupported("{} needs {} {} in one stage, but webgpu binds at most {}; try the cpu device", file, count,
                  std::get<2>(row), std::get<1>(row));
    }
  }
  if (resources.size() > limits.maxBindingsPerBindGroup) {
    unsupported("{} needs {} bindings, but webgpu has at most {}; try the cpu device", file, resources.size(),
                limits.maxBindingsPerBindGroup);
  }
}

wgsl::Element guessed(const Context& context, const Binding& binding) {
  wgsl::Element element{.sampler = SamplerOptions{.compare = Compare::less_equal}};
  if (!binding.image) return element;
  const ImageType& image = *binding.image;
  const ScalarKind kind = image.texel.kind;
  element.format = &format::named(!image.format.empty()                        ? image.format
                                  : kind == ScalarKind::signed_integer         ? "r32sint"
                                  : kind == ScalarKind::unsigned_integer       ? "r32uint"
                                  : image.depth                                ? "depth32float"
                                  : binding.kind == BindingKind::storage_image ? "r32float"
                                                                               : "rgba8unorm");
  element.filterable = is_filterable(context, *element.format);
  if (!image.depth) element.sampler->compare.reset();
  return element;
}

/// Describes one descriptor, and gives what it refers to, where two descriptors may share that.
struct Describe {
  const Context& context;
  wgsl::Element& element;

  const void* operator()(const BufferRange& range) const { return range.buffer.get(); }
  const void* operator()(const TransientBuffer& /*value*/) const { return nullptr; }
  const void* operator()(const TexelBuffer& texels) const {
    element.format = texels.format;
    return texels.range.buffer.get();
  }
  const void* operator()(const TextureView& view) const {
    element.format = &view.texture->format();
    element.stencil = view.stencil;
    element.filterable = is_filterable(context, *element.format);
    element.one_level = view.levels == 1;
    return view.texture.get();
  }
  const void* operator()(const std::shared_ptr<Sampler>& sampler) const {
    element.sampler = sampler->options();
    element.host_sampler = own<WebSampler>(context, *sampler).is_hosts();
    return nullptr;
  }
  const void* operator()(const SampledTexture& sampled) const {
    (*this)(sampled.sampler);
    return (*this)(sampled.view);
  }
};

void show_if_asked(const std::string& text) {
  const char* debug = std::getenv("SPRY_DEBUG");
  if (debug != nullptr && std::string_view(debug).find("wgsl") != std::string_view::npos)
    std::fputs(text.c_str(), stderr);
}

}  // namespace

Pipeline::Pipeline(Context& context, wgsl::Translation made, const std::string& file) : translation(std::move(made)) {
  require_within_limits(context.limits, translation.resources, file);
  std::vector<WGPUBindGroupLayoutEntry> entries;
  for (const wgsl::Resource& resource : translation.resources)
    entries.push_back(layout_entry(resource, entries.size()));
  const WGPUBindGroupLayoutDescriptor group{.entryCount = entries.size(), .entries = entries.data()};
  group_layout.reset(api().DeviceCreateBindGroupLayout(context.device(), &group));
  WGPUBindGroupLayout groups[] = {group_layout.get()};
  const WGPUPipelineLayoutDescriptor whole{.bindGroupLayoutCount = 1, .bindGroupLayouts = groups};
  layout.reset(api().DeviceCreatePipelineLayout(context.device(), &whole));
  for (const std::string& text : std::exchange(translation.stages, {})) {
    show_if_asked(text);
    const WGPUShaderSourceWGSL source{.chain = {.sType = WGPUSType_ShaderSourceWGSL}, .code = view_of(text)};
    const WGPUShaderModuleDescriptor descriptor{.nextInChain = &source.chain};
    modules.emplace_back(api().DeviceCreateShaderModule(context.device(), &descriptor));
  }
}

void Pipeline::make_compute(Context& context) {
  const WGPUComputePipelineDescriptor descriptor{
      .layout = layout.get(), .compute = {.module = modules[0].get(), .entryPoint = view_of("main")}};
  compute.reset(api().DeviceCreateComputePipeline(context.device(), &descriptor));
  modules.clear();
}

void Pipeline::make_render(Context& context, WGPURenderPipelineDescriptor descriptor,
                           std::span<const WGPUColorTargetState> targets) {
  const WGPUFragmentState fragment{.module = modules.back().get(),
                                   .entryPoint = view_of("main"),
                                   .targetCount = targets.size(),
                                   .targets = targets.data()};
  descriptor.layout = layout.get();
  descriptor.vertex.module = modules[0].get();
  descriptor.vertex.entryPoint = view_of("main");
  descriptor.multisample.mask = UINT32_MAX;
  if (modules.size() > 1) descriptor.fragment = &fragment;
  render.reset(api().DeviceCreateRenderPipeline(context.device(), &descriptor));
  modules.clear();
}

Variants::Variants(std::shared_ptr<Context> context, std::vector<Shader> shaders)
    : OnDevice(std::move(context)), shaders_(std::move(shaders)) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, SlotUse> slots;
  for (const Shader& shader : shaders_) {
    for (const BindingUse& use : shader.entry().bindings) {
      const Binding& binding = shader.manifest->bindings[use.index];
      if (binding.kind >= BindingKind::input_attachment) {
        unsupported(R"({}: "{}" is a kind of binding that spry cannot fill)", shader.module->name(), binding.name);
      }
      SlotUse& slot = slots[{binding.set, binding.binding}];
      if (slot.binding == nullptr || binding.image) slot.binding = &binding;
      slot.read |= use.access == Access::read || use.access == Access::read_write;
      slot.written |= use.access == Access::write || use.access == Access::read_write;
    }
    if (prints(shader)) {
      if (!this->context().is_only_choice) {
        unsupported("{} needs printf, which webgpu lacks; try the cpu device", shader.module->name());
      }
      PrintSink({.log = this->context().log})
          .report(shader.module->name() + ": printf is not shown on webgpu; try the cpu device");
    }
  }
  for (const auto& [place, slot] : slots) slots_.push_back(slot);
}

std::string Variants::place(std::size_t slot) const {
  const Binding& binding = *slots_[slot].binding;
  return fmt::format(R"({}: "{}")", file(),
                     binding.name.empty() ? fmt::format("@{}.{}", binding.set, binding.binding) : binding.name);
}

wgsl::Contents Variants::contents_of(const Arguments& arguments) const {
  wgsl::Contents contents(slots_.size());
  std::vector<std::pair<const void*, wgsl::Element*>> shared;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const Slot& slot = arguments.slots[i];
    if (slot.elements.empty()) bad_request("{} needs at least one element", place(i));
    const BindingKind kind = slots_[i].binding->kind;
    contents[i] = {
        slot.set, slot.binding, {slot.elements.size(), {.read = slots_[i].read, .written = slots_[i].written}}};
    for (std::size_t k = 0; k < slot.elements.size(); ++k) {
      const void* referred = std::visit(Describe{context(), contents[i].elements[k]}, slot.elements[k]);
      const bool is_storage = kind == BindingKind::storage_buffer || kind == BindingKind::storage_image ||
                              kind == BindingKind::storage_texel_buffer || kind == BindingKind::uniform_texel_buffer;
      if (referred != nullptr && is_storage) shared.emplace_back(referred, &contents[i].elements[k]);
    }
  }
  for (const auto& [referred, element] : shared) {
    for (const auto& [other_referred, other] : shared) {
      element->read |= referred == other_referred && other->read;
      element->written |= referred == other_referred && other->written;
    }
  }
  return contents;
}

std::shared_ptr<const Pipeline> Variants::variant(const Key& key) const {
  const std::scoped_lock lock(context().mutex);
  for (const auto& [known, pipeline] : made_) {
    if (known == key) return pipeline;
  }
  std::shared_ptr<const Pipeline> pipeline;
  context().guarded("build " + file(), [&] { pipeline = build(key); });
  if (made_.size() == most_variants) made_.erase(made_.begin());
  made_.emplace_back(key, pipeline);
  return pipeline;
}

std::shared_ptr<const Pipeline> Variants::build_guess() const {
  Key key;
  for (const SlotUse& slot : slots_) {
    wgsl::Element element;
    if (!slot.binding->layout) element = guessed(context(), *slot.binding);
    if (slot.binding->kind == BindingKind::storage_image || slot.binding->kind >= BindingKind::uniform_texel_buffer)
      element.sampler.reset();
    element.read = slot.read;
    element.written = slot.written;
    const std::uint32_t count = std::max(slot.binding->count.value_or(1), 1U);
    if (count > context().limits.maxBindingsPerBindGroup) {
      unsupported("{} has {} elements, but webgpu binds at most {}; try the cpu device", place(key.contents.size()),
                  count, context().limits.maxBindingsPerBindGroup);
    }
    key.contents.push_back({slot.binding->set, slot.binding->binding, {count, element}});
  }
  return variant(key);
}

WebComputePipeline::WebComputePipeline(std::shared_ptr<Context> context, const ComputeDescription& description)
    : Variants(std::move(context), {description.shader}) {
  if (description.subgroup_size != 0 || description.full_subgroups) {
    unsupported("{}: webgpu cannot require {}; try the cpu device", file(),
                description.subgroup_size != 0 ? "a subgroup size" : "full subgroups");
  }
  device::require_within_limits(description, this->context().info);
  build_guess();
}

std::shared_ptr<const Pipeline> WebComputePipeline::build(const Key& key) const {
  auto pipeline =
      std::make_shared<Pipeline>(context(), wgsl::translate(shaders_[0], key.contents, context().abilities), file());
  pipeline->make_compute(context());
  return pipeline;
}

}  // namespace spry::device::webgpu
