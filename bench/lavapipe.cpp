#include "lavapipe.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace spry::bench {
namespace {

constexpr VkPushConstantRange push_range{VK_SHADER_STAGE_COMPUTE_BIT, 0, 128};
constexpr VkDescriptorType buffer_type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;

}  // namespace

void require_success(VkResult result, std::string_view action) {
  if (result < VK_SUCCESS) unsupported("lavapipe could not {}: VkResult {}", action, static_cast<int>(result));
}

Lavapipe::Lavapipe() {
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_1};
  const VkInstanceCreateInfo instance_info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                           .pApplicationInfo = &application};
  VkPhysicalDevice driver =
      vkCreateInstance(&instance_info, nullptr, &instance_) == VK_SUCCESS ? find_driver() : nullptr;
  if (driver == nullptr) unsupported("Vulkan's loader finds no lavapipe; on Debian, install mesa-vulkan-drivers");
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue_info{
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
  const VkDeviceCreateInfo device_info{
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue_info};
  require_success(vkCreateDevice(driver, &device_info, nullptr, &device_), "make a device");
  vkGetDeviceQueue(device_, 0, 0, &queue_);
}

Lavapipe::~Lavapipe() {
  vkDestroyDevice(device_, nullptr);
  vkDestroyInstance(instance_, nullptr);
}

VkPhysicalDevice Lavapipe::find_driver() {
  std::array<VkPhysicalDevice, 64> devices{};
  std::uint32_t count = devices.size();
  if (vkEnumeratePhysicalDevices(instance_, &count, devices.data()) < VK_SUCCESS) return nullptr;
  for (VkPhysicalDevice device : std::span(devices).first(count)) {
    VkPhysicalDeviceDriverProperties driver{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES,
                                            .driverID = VK_DRIVER_ID_MAX_ENUM};
    VkPhysicalDeviceProperties2 all{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &driver};
    vkGetPhysicalDeviceProperties2(device, &all);
    if (driver.driverID != VK_DRIVER_ID_MESA_LLVMPIPE) continue;
    name_ = all.properties.deviceName;
    version_ = driver.driverInfo;
    return device;
  }
  return nullptr;
}

void Lavapipe::run(VkCommandBuffer commands) const {
  const VkSubmitInfo submit{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  require_success(vkQueueSubmit(queue_, 1, &submit, VK_NULL_HANDLE), "submit");
  require_success(vkQueueWaitIdle(queue_), "wait");
}

PlainDispatch::PlainDispatch(const Lavapipe& lavapipe, const Job& job)
    : lavapipe_(lavapipe), job_(job), objects_(lavapipe.device()) {
  make_descriptor_set();
  for (std::uint32_t binding = 0; binding < job.buffers.size(); ++binding) {
    const VkDescriptorBufferInfo buffer{upload(job.buffers[binding]), 0, VK_WHOLE_SIZE};
    const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                     .dstSet = set_,
                                     .dstBinding = binding,
                                     .descriptorCount = 1,
                                     .descriptorType = buffer_type,
                                     .pBufferInfo = &buffer};
    vkUpdateDescriptorSets(lavapipe.device(), 1, &write, 0, nullptr);
  }
  const VkCommandBufferAllocateInfo allocation{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandPool = objects_.make(vkCreateCommandPool, vkDestroyCommandPool,
                                   {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO}),
      .commandBufferCount = 1};
  require_success(vkAllocateCommandBuffers(lavapipe.device(), &allocation, &commands_), "make a command buffer");
}

void PlainDispatch::make_descriptor_set() {
  const auto count = static_cast<std::uint32_t>(job_.buffers.size());
  std::vector<VkDescriptorSetLayoutBinding> slots(count);
  for (std::uint32_t binding = 0; binding < count; ++binding) {
    slots[binding] = {binding, buffer_type, 1, VK_SHADER_STAGE_COMPUTE_BIT};
  }
  VkDescriptorSetLayout set_layout = objects_.make(
      vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
      {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = count, .pBindings = slots.data()});
  layout_ = objects_.make(vkCreatePipelineLayout, vkDestroyPipelineLayout,
                          {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                           .setLayoutCount = 1,
                           .pSetLayouts = &set_layout,
                           .pushConstantRangeCount = 1,
                           .pPushConstantRanges = &push_range});
  const VkDescriptorPoolSize size{buffer_type, count};
  VkDescriptorPool pool = objects_.make(
      vkCreateDescriptorPool, vkDestroyDescriptorPool,
      {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1, .poolSizeCount = 1, .pPoolSizes = &size});
  const VkDescriptorSetAllocateInfo allocation{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                               .descriptorPool = pool,
                                               .descriptorSetCount = 1,
                                               .pSetLayouts = &set_layout};
  require_success(vkAllocateDescriptorSets(lavapipe_.device(), &allocation, &set_), "make a descriptor set");
}

VkBuffer PlainDispatch::upload(const Words& words) {
  VkDevice device = lavapipe_.device();
  VkBuffer buffer = objects_.make(vkCreateBuffer, vkDestroyBuffer,
                                  {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                   .size = std::span(words).size_bytes(),
                                   .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT});
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device, buffer, &needs);
  // Lavapipe has one type of memory, which the host can map.
  VkDeviceMemory memory = objects_.make(
      vkAllocateMemory, vkFreeMemory, {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size});
  require_success(vkBindBufferMemory(device, buffer, memory, 0), "bind memory");
  void* mapped = nullptr;
  require_success(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &mapped), "map memory");
  result_ = {static_cast<std::uint32_t*>(mapped), words.size()};
  std::ranges::copy(words, result_.begin());
  return buffer;
}

PlainDispatch& PlainDispatch::compile() {
  VkShaderModule module = objects_.make(vkCreateShaderModule, vkDestroyShaderModule,
                                        {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                         .codeSize = std::span(job_.spirv).size_bytes(),
                                         .pCode = job_.spirv.data()});
  const VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                         .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                   .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                                   .module = module,
                                                   .pName = "main"},
                                         .layout = layout_};
  VkPipeline pipeline = VK_NULL_HANDLE;
  require_success(vkCreateComputePipelines(lavapipe_.device(), VK_NULL_HANDLE, 1, &info, nullptr, &pipeline),
                  "compile");
  objects_.keep(pipeline, vkDestroyPipeline);

  const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  require_success(vkBeginCommandBuffer(commands_, &begin), "record");
  vkCmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdBindDescriptorSets(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0, 1, &set_, 0, nullptr);
  if (const std::span constants(job_.push_constants); !constants.empty()) {
    vkCmdPushConstants(commands_, layout_, push_range.stageFlags, 0, constants.size_bytes(), constants.data());
  }
  vkCmdDispatch(commands_, job_.groups[0], job_.groups[1], job_.groups[2]);
  require_success(vkEndCommandBuffer(commands_), "record");
  return *this;
}

}  // namespace spry::bench
