#include "device/vulkan/pipeline.hpp"

#include <algorithm>

#include "device/vulkan/cooperative_matrices.hpp"
#include "support/hash.hpp"

namespace spry::device::vulkan {
namespace {

template <class Item>
std::string_view bytes_of(std::span<const Item> items) {
  return {reinterpret_cast<const char*>(items.data()), items.size_bytes()};
}

void require_descriptor_counts(const std::vector<VkDescriptorSetLayoutBinding>& bindings, const Context& context,
                               const std::string& file) {
  struct Limit {
    std::string_view what;
    std::uint32_t most;
    std::array<VkDescriptorType, 3> types;
  };
  constexpr VkDescriptorType none = VK_DESCRIPTOR_TYPE_MAX_ENUM;
  const VkPhysicalDeviceLimits& limits = context.limits();
  const Limit rows[] = {
      {"storage buffers", limits.maxPerStageDescriptorStorageBuffers, {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, none, none}},
      {"uniform buffers", limits.maxPerStageDescriptorUniformBuffers, {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, none, none}},
      {"samplers",
       limits.maxPerStageDescriptorSamplers,
       {VK_DESCRIPTOR_TYPE_SAMPLER, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, none}},
      {"sampled images",
       limits.maxPerStageDescriptorSampledImages,
       {VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
        VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER}},
      {"storage images",
       limits.maxPerStageDescriptorStorageImages,
       {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER, none}},
  };
  for (const auto stage : {VK_SHADER_STAGE_COMPUTE_BIT, VK_SHADER_STAGE_VERTEX_BIT, VK_SHADER_STAGE_FRAGMENT_BIT}) {
    for (const Limit& limit : rows) {
      std::uint64_t count = 0;
      for (const VkDescriptorSetLayoutBinding& binding : bindings) {
        if ((binding.stageFlags & stage) != 0 && std::ranges::count(limit.types, binding.descriptorType) != 0) {
          count += binding.descriptorCount;
        }
      }
      if (count > limit.most) {
        unsupported("{} uses {} {}, but {} takes at most {}", file, count, limit.what, context.id(), limit.most);
      }
    }
  }
}

}  // namespace

Pipeline::Pipeline(std::shared_ptr<Context> context, std::span<const Shader> shaders)
    : OnDevice(std::move(context)), signature_(signature_of(shaders, this->context().adapter)) {
  Context& owner = this->context();
  const VkPhysicalDeviceProperties& device = owner.adapter.properties;
  cache_key_ = fmt::format("vulkan {} {} {} {}", device.vendorID, device.deviceID, device.driverVersion,
                           digest(bytes_of<std::uint8_t>(device.pipelineCacheUUID)));
  for (const Shader& shader : shaders) {
    const spirv::Module module = for_driver(shader, signature_, owner.adapter, record_sites_);
    const std::string_view code = bytes_of<std::uint32_t>(module.words());
    const VkShaderModuleCreateInfo creation{
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = code.size(), .pCode = module.words().data()};
    stages_.push_back(
        {stage_of(shader), shader.entry().name,
         owner.make(owner.api.CreateShaderModule, owner.api.DestroyShaderModule, creation, "load " + module.name())});
    cache_key_ += fmt::format(" {} {}", digest(code), shader.entry_index);
  }
}

void Pipeline::build_now() const {
  const auto unsized = std::ranges::count(signature_.slots, 0U, &SlotLayout::count);
  static_cast<void>(build_for(std::vector<std::uint32_t>(unsized, 1)));
}

std::vector<VkPipelineShaderStageCreateInfo> Pipeline::stages() const {
  std::vector<VkPipelineShaderStageCreateInfo> stages;
  stages.reserve(stages_.size());
  for (const Stage& stage : stages_) {
    stages.push_back({.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                      .stage = stage.bit,
                      .module = stage.module.get(),
                      .pName = stage.entry.c_str()});
  }
  return stages;
}

const Pipeline::Build& Pipeline::build_for(const std::vector<std::uint32_t>& lengths) const {
  const std::scoped_lock lock(mutex_);
  if (const auto found = builds_.find(lengths); found != builds_.end()) return found->second;

  Build build;
  std::vector<VkDescriptorSetLayoutBinding> bindings;
  auto length = lengths.begin();
  for (const SlotLayout& slot : signature_.slots) {
    const auto number = static_cast<std::uint32_t>(bindings.size());
    bindings.push_back({number, slot.type, slot.count != 0 ? slot.count : *length++, slot.stages});
    build.descriptors += bindings.back().descriptorCount;
  }
  Context& owner = context();
  const DeviceFunctions& api = owner.api;
  require_descriptor_counts(bindings, owner, signature_.file);
  const VkDescriptorSetLayoutCreateInfo set{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                            .bindingCount = static_cast<std::uint32_t>(bindings.size()),
                                            .pBindings = bindings.data()};
  build.set_layout = owner.make(api.CreateDescriptorSetLayout, api.DestroyDescriptorSetLayout, set, "lay out bindings");
  const VkPipelineLayoutCreateInfo layout{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                          .setLayoutCount = 1,
                                          .pSetLayouts = &build.set_layout.get(),
                                          .pushConstantRangeCount = signature_.push_constants.size != 0 ? 1U : 0U,
                                          .pPushConstantRanges = &signature_.push_constants};
  build.layout = owner.make(api.CreatePipelineLayout, api.DestroyPipelineLayout, layout, "lay out a pipeline");
  build.pipeline = create_with_disk_cache(build.layout.get());
  owner.adapter.instance->throw_complaint();
  return builds_.emplace(lengths, std::move(build)).first->second;
}

/// Each set of shaders has a driver's cache to itself, which gathers their builds under every state. Processes then
/// never rewrite one large file.
Owned<VkPipeline> Pipeline::create_with_disk_cache(VkPipelineLayout layout) const {
  Context& owner = context();
  const DeviceFunctions& api = owner.api;
  const std::string saved = owner.disk_cache.find(cache_key_).value_or("");
  const VkPipelineCacheCreateInfo creation{.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                           .initialDataSize = saved.size(),
                                           .pInitialData = saved.data()};
  const auto cache = owner.make(api.CreatePipelineCache, api.DestroyPipelineCache, creation, "make a pipeline cache");
  VkPipeline handle = VK_NULL_HANDLE;
  check(create(layout, cache.get(), &handle), "compile " + signature_.file);
  ++owner.allocations;
  Owned<VkPipeline> pipeline(handle, owner.device, api.DestroyPipeline);

  std::size_t size = 0;
  if (api.GetPipelineCacheData(owner.device, cache.get(), &size, nullptr) == VK_SUCCESS && size != saved.size()) {
    std::string bytes(size, '\0');
    if (api.GetPipelineCacheData(owner.device, cache.get(), &size, bytes.data()) == VK_SUCCESS) {
      owner.disk_cache.store(cache_key_, std::string_view(bytes).substr(0, size));
    }
  }
  return pipeline;
}

VulkanComputePipeline::VulkanComputePipeline(std::shared_ptr<Context> context, const ComputeDescription& description)
    : Pipeline(std::move(context), {&description.shader, 1}),
      // Vulkan spreads a cooperative matrix over a whole subgroup.
      full_subgroups_(description.full_subgroups || has_cooperative_matrices(*description.shader.module)) {
  const Adapter& adapter = this->context().adapter;
  const DeviceLimits& limits = adapter.info.limits;
  const std::string& file = signature().file;
  require_within_limits(description, adapter.info);
  const auto [x, y, z] = description.shader.entry().workgroup_size.value_or(Extent{1, 1, 1});
  // Vulkan may vary the size of full subgroups, unless one is required.
  const std::uint32_t size =
      description.subgroup_size != 0 || !full_subgroups_ ? description.subgroup_size : limits.subgroup_size;
  if (limits.min_subgroup_size != limits.max_subgroup_size) subgroup_size_ = size;
  const std::uint64_t most = std::uint64_t{adapter.subgroup_control.maxComputeWorkgroupSubgroups} * subgroup_size_;
  if (subgroup_size_ != 0 && std::uint64_t{x} * y * z > most) {
    unsupported("{}: with subgroups of {}, a group on {} has at most {} invocations", file, size, adapter.info.id,
                most);
  }
  if (full_subgroups_) {
    adapter.require("computeFullSubgroups", file + ": requiring full subgroups");
    if (x % size != 0 && !description.full_subgroups) {
      unsupported("{}: cooperative matrices on {} need a group that is a multiple of {} wide, not {}", file,
                  adapter.info.id, size, x);
    }
    if (x % size != 0) bad_request("{}: full subgroups of {} cannot fill a group that is {} wide", file, size, x);
  }
  build_now();
}

VkResult VulkanComputePipeline::create(VkPipelineLayout layout, VkPipelineCache cache, VkPipeline* pipeline) const {
  const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo size{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
      .requiredSubgroupSize = subgroup_size_};
  VkComputePipelineCreateInfo creation{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .stage = stages().front(), .layout = layout};
  if (subgroup_size_ != 0) creation.stage.pNext = &size;
  if (full_subgroups_) creation.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  return context().api.CreateComputePipelines(context().device, cache, 1, &creation, nullptr, pipeline);
}

}  // namespace spry::device::vulkan
