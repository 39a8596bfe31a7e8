// spry inside a host that has its own device. The host also stands between spry and the driver, so that it can play a
// driver that is short of memory, slow or lost.

#include <atomic>
#include <chrono>
#include <cstring>
#include <map>
#include <thread>

#include "device/vulkan/batch.hpp"
#include "spry/spry.hpp"
#include "spry/vulkan.hpp"
#include "vulkan/validated.hpp"

namespace spry::testing {
namespace {

namespace driver = device::vulkan;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Words = std::vector<std::uint32_t>;

/// What the driver pretends.
struct Pretence {
  const driver::Context* real = nullptr;
  std::atomic<VkResult> allocation = VK_SUCCESS;
  std::atomic<VkResult> fences = VK_SUCCESS;
  bool has_24_bit_depth = true;
  bool is_gpu = false;
  int allocations = 0;

  /// Memory of a second type is cached and not coherent: the host gets a copy, which only invalidating refreshes.
  struct Cache {
    std::vector<std::byte> copy;
    std::vector<std::byte> as_refreshed;
    void* memory = nullptr;
  };
  bool has_incoherent_type = false;
  std::map<VkDeviceMemory, Cache> caches;
  bool lost_a_write = false;
} pretence;

void memory_properties(VkPhysicalDevice /*device*/, VkPhysicalDeviceMemoryProperties* memory) {
  *memory = pretence.real->adapter.memory;
  if (!pretence.has_incoherent_type) return;
  memory->memoryTypeCount = 2;
  memory->memoryTypes[0].propertyFlags = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  memory->memoryTypes[1] = {VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, 0};
}

void memory_requirements(VkDevice device, VkBuffer buffer, VkMemoryRequirements* needs) {
  pretence.real->api.GetBufferMemoryRequirements(device, buffer, needs);
  if (pretence.has_incoherent_type) needs->memoryTypeBits = 0b11;
}

VkResult map_memory(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize size,
                    VkMemoryMapFlags flags, void** mapped) {
  const VkResult result = pretence.real->api.MapMemory(device, memory, offset, size, flags, mapped);
  if (const auto cache = pretence.caches.find(memory); cache != pretence.caches.end()) {
    cache->second.memory = std::exchange(*mapped, cache->second.copy.data());
  }
  return result;
}

VkResult invalidate(VkDevice /*device*/, std::uint32_t /*count*/, const VkMappedMemoryRange* range) {
  Pretence::Cache& cache = pretence.caches.at(range->memory);
  pretence.lost_a_write |= std::memcmp(cache.copy.data(), cache.as_refreshed.data(), cache.copy.size()) != 0;
  for (auto* bytes : {&cache.copy, &cache.as_refreshed}) std::memcpy(bytes->data(), cache.memory, bytes->size());
  return VK_SUCCESS;
}

VkResult allocate_memory(VkDevice device, const VkMemoryAllocateInfo* request, const VkAllocationCallbacks* callbacks,
                         VkDeviceMemory* memory) {
  ++pretence.allocations;
  if (pretence.allocation != VK_SUCCESS) return pretence.allocation;
  if (!pretence.has_incoherent_type) return pretence.real->api.AllocateMemory(device, request, callbacks, memory);
  const auto& types = pretence.real->adapter.memory.memoryTypes;
  const auto is_coherent = [](const VkMemoryType& type) {
    return (type.propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) != 0;
  };
  VkMemoryAllocateInfo coherent = *request;
  coherent.memoryTypeIndex = std::ranges::find_if(types, is_coherent) - std::begin(types);
  const VkResult result = pretence.real->api.AllocateMemory(device, &coherent, callbacks, memory);
  if (request->memoryTypeIndex == 1) {
    const std::vector stale(request->allocationSize, std::byte{0xAB});
    pretence.caches[*memory] = {stale, stale};
  }
  return result;
}

VkResult wait_for_fences(VkDevice device, std::uint32_t count, const VkFence* fences, VkBool32 all,
                         std::uint64_t time) {
  const VkResult pretended = pretence.fences;
  if (pretended == VK_NOT_READY) return VK_TIMEOUT;
  const VkResult result = pretence.real->api.WaitForFences(device, count, fences, all, time);
  return result == VK_SUCCESS ? pretended : result;
}

VkResult fence_status(VkDevice device, VkFence fence) {
  const VkResult result = pretence.real->api.GetFenceStatus(device, fence);
  return result == VK_SUCCESS ? pretence.fences.load() : result;
}

void format_properties(VkPhysicalDevice device, VkFormat format, VkFormatProperties* properties) {
  pretence.real->adapter.instance->api.GetPhysicalDeviceFormatProperties(device, format, properties);
  if (format == VK_FORMAT_D24_UNORM_S8_UINT && !pretence.has_24_bit_depth) *properties = {};
}

void device_properties(VkPhysicalDevice /*device*/, VkPhysicalDeviceProperties* properties) {
  *properties = pretence.real->adapter.properties;
  if (pretence.is_gpu) properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
}

/// Leaves every format without the features that only this call reports.
void extended_format_properties(VkPhysicalDevice /*device*/, VkFormat /*format*/, VkFormatProperties2* /*properties*/) {
}

PFN_vkVoidFunction device_function(VkDevice device, const char* name);

PFN_vkVoidFunction pretended(std::string_view name) {
  const auto any = [](auto* function) { return reinterpret_cast<PFN_vkVoidFunction>(function); };
  const std::map<std::string_view, PFN_vkVoidFunction> functions{
      {"vkAllocateMemory", any(allocate_memory)},
      {"vkGetBufferMemoryRequirements", any(memory_requirements)},
      {"vkGetDeviceProcAddr", any(device_function)},
      {"vkGetFenceStatus", any(fence_status)},
      {"vkGetPhysicalDeviceFormatProperties", any(format_properties)},
      {"vkGetPhysicalDeviceFormatProperties2", any(extended_format_properties)},
      {"vkGetPhysicalDeviceMemoryProperties", any(memory_properties)},
      {"vkGetPhysicalDeviceProperties", any(device_properties)},
      {"vkInvalidateMappedMemoryRanges", any(invalidate)},
      {"vkMapMemory", any(map_memory)},
      {"vkWaitForFences", any(wait_for_fences)}};
  return functions.contains(name) ? functions.at(name) : nullptr;
}

PFN_vkVoidFunction device_function(VkDevice device, const char* name) {
  const PFN_vkVoidFunction ours = pretended(name);
  return ours != nullptr ? ours : pretence.real->adapter.instance->api.GetDeviceProcAddr(device, name);
}

PFN_vkVoidFunction instance_function(VkInstance instance, const char* name) {
  const PFN_vkVoidFunction ours = pretended(name);
  return ours != nullptr ? ours : driver::open_loader()(instance, name);
}

class Host : public Validated {
 protected:
  Runtime adopt(const void* create_info, bool with_incoherent_memory = false) {
    pretence.has_incoherent_type = with_incoherent_memory;
    pretence.caches.clear();
    pretence.real = &context;
    pretence.allocation = pretence.fences = VK_SUCCESS;
    pretence.has_24_bit_depth = true;
    api.GetDeviceQueue(context.device, context.adapter.queue_family, 0, &queue);
    return vulkan::adopt_device({.instance = context.adapter.instance->handle(),
                                 .physical_device = context.adapter.handle,
                                 .device = context.device,
                                 .queue = queue,
                                 .queue_family = context.adapter.queue_family,
                                 .api_version = context.adapter.version,
                                 .create_info = create_info,
                                 .get_instance_proc_addr = reinterpret_cast<void (*)()>(&instance_function)});
  }

  /// Runs the host's own commands to their end.
  template <class Record>
  void run_own(Record record) {
    const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    api.BeginCommandBuffer(own.command_buffer, &begin);
    record(own.command_buffer);
    api.EndCommandBuffer(own.command_buffer);
    const VkSubmitInfo work{
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &own.command_buffer};
    ASSERT_EQ(api.QueueSubmit(queue, 1, &work, own.fence.get()), VK_SUCCESS);
    ASSERT_EQ(api.WaitForFences(context.device, 1, &own.fence.get(), VK_TRUE, UINT64_MAX), VK_SUCCESS);
    own.reset();
  }

  [[nodiscard]] std::span<std::uint32_t> words() const {
    return {reinterpret_cast<std::uint32_t*>(buffer.allocation->mapped()), 4};
  }

  driver::Context context{driver::find_adapters().front(), device::DeviceOptions()};
  const driver::DeviceFunctions& api = context.api;
  VkQueue queue = VK_NULL_HANDLE;
  driver::Batch own{context, 0};
  driver::BoundBuffer buffer{context, 16, driver::MemoryUse::upload};
  driver::FeatureRequest features{*context.adapter.instance, context.adapter.handle, context.adapter.version};
  VkDeviceCreateInfo creation = features.create_info();
  Runtime gpu = adopt(&creation);
  ComputePipeline add_one = gpu.load_source(add_one_shader, "add.comp").compute();
};

TEST_F(Host, AFrameRunsBetweenItsOwnCommandsOnItsOwnBuffer) {
  const auto values = vulkan::adopt_buffer(gpu, {buffer.handle.get(), 16, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT});
  vulkan::Recording recording;
  run_own([&](VkCommandBuffer commands) {
    api.CmdFillBuffer(commands, buffer.handle.get(), 0, 16, 40);
    Frame frame = gpu.frame();
    frame.run(add_one, {{"v", values}}, groups(4)).run(add_one, {{"v", values}}, groups(2));
    recording = vulkan::record(frame, commands);
    api.CmdFillBuffer(commands, buffer.handle.get(), 12, 4, 7);
  });
  EXPECT_THAT(words(), ElementsAre(42, 42, 41, 7));
  EXPECT_THAT(message_of(ErrorKind::request, [&] { static_cast<void>(values.read_bytes()); }),
              HasSubstr("VK_BUFFER_USAGE_TRANSFER_SRC_BIT"));
}

TEST_F(Host, ItsImageIsSampledWithItsSamplerAndLeftInTheLayoutItAskedFor) {
  const VkImageCreateInfo description{
      .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
      .imageType = VK_IMAGE_TYPE_2D,
      .format = VK_FORMAT_R32_UINT,
      .extent = {4, 1, 1},
      .mipLevels = 1,
      .arrayLayers = 1,
      .samples = VK_SAMPLE_COUNT_1_BIT,
      .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
  const auto image = context.make(api.CreateImage, api.DestroyImage, description, "make an image");
  VkMemoryRequirements needs{};
  api.GetImageMemoryRequirements(context.device, image.get(), &needs);
  const auto memory = context.allocator.allocate(needs, driver::MemoryUse::image);
  api.BindImageMemory(context.device, image.get(), memory->memory(), memory->offset());
  const auto sampler = context.make(api.CreateSampler, api.DestroySampler,
                                    VkSamplerCreateInfo{VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO}, "make a sampler");

  Texture texture = vulkan::adopt_image(gpu, {.image = image.get(),
                                              .options = {.width = 4},
                                              .format = VK_FORMAT_R32_UINT,
                                              .usage = description.usage,
                                              .final_layout = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL});
  texture.write(Words{5, 6, 7, 8});
  auto result = resident(Words{0});
  const char* source = R"(#version 450
    layout(binding = 0) buffer V { uint v[]; };
    layout(binding = 1) uniform usampler2D picture;
    void main() { v[0] = texture(picture, vec2(1.3, 0)).r; })";
  gpu.load_source(source, "sample.comp")
      .compute()
      .run({{"v", result}, {"picture", sampled(texture, vulkan::adopt_sampler(gpu, sampler.get()))}}, groups(1));
  EXPECT_THAT(result.read(), ElementsAre(6));  // The host's sampler repeats.
  run_own([&](VkCommandBuffer commands) {
    const VkBufferImageCopy copy{.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1}, .imageExtent = {4, 1, 1}};
    api.CmdCopyImageToBuffer(commands, image.get(), VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, buffer.handle.get(), 1,
                             &copy);
  });
  EXPECT_THAT(words(), ElementsAre(5, 6, 7, 8));
}

TEST_F(Host, OnlyTheFeaturesThatItTurnedOnAreUsed) {
  const Module wide = Module::from_source(
      "#version 450\nlayout(binding = 0) buffer V { double v; }; void main() { v *= 2; }", "wide.comp");
  EXPECT_THAT(gpu.lacks(wide), ElementsAre());
  EXPECT_THAT(adopt(nullptr).lacks(wide), ElementsAre("Float64"));
}

TEST_F(Host, ItsFeaturesMayComeInTheStructuresOfTheirExtensions) {
  VkPhysicalDeviceMultiviewFeatures views{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MULTIVIEW_FEATURES,
                                          .multiview = VK_TRUE};
  VkPhysicalDeviceUniformBufferStandardLayoutFeatures layout{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_UNIFORM_BUFFER_STANDARD_LAYOUT_FEATURES, &views, VK_TRUE};
  VkPhysicalDeviceShaderSubgroupExtendedTypesFeatures types{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SUBGROUP_EXTENDED_TYPES_FEATURES, &layout, VK_TRUE};
  const VkPhysicalDeviceDescriptorIndexingFeatures indexing{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_INDEXING_FEATURES,
      .pNext = &types,
      .shaderSampledImageArrayNonUniformIndexing = VK_TRUE,
      .runtimeDescriptorArray = VK_TRUE};
  const VkDeviceCreateInfo own_creation{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .pNext = &indexing};
  const driver::FeatureSet found = driver::enabled_features(&own_creation, VK_API_VERSION_1_2);
  for (const char* name : {"multiview", "uniformBufferStandardLayout", "shaderSubgroupExtendedTypes",
                           "shaderSampledImageArrayNonUniformIndexing", "runtimeDescriptorArray"}) {
    EXPECT_TRUE(found.contains(name)) << name;
  }
  EXPECT_FALSE(found.contains("shaderStorageBufferArrayNonUniformIndexing"));
}

TEST_F(Host, ScalarLayoutNeedsItsFeature) {
  const Module tight = Module::from_source(R"(#version 450
    #extension GL_EXT_scalar_block_layout : require
    layout(binding = 0, scalar) buffer V { vec3 v[]; };
    void main() { v[1] = v[0]; })",
                                           "tight.comp");
  EXPECT_NO_THROW(static_cast<void>(gpu.load(tight).compute()));
  EXPECT_THAT(message_of(ErrorKind::unsupported, [&] { static_cast<void>(adopt(nullptr).load(tight).compute()); }),
              HasSubstr("needs scalar block layout"));
}

TEST_F(Host, ItsObjectsNeedARuntimeOnItsDevice) {
  const Runtime other = create_runtime({.devices = {"vulkan"}});
  EXPECT_THAT(message_of(ErrorKind::request, [&] { vulkan::adopt_buffer(other, {buffer.handle.get(), 16}); }),
              HasSubstr("adopted their device"));
}

TEST_F(Host, SmallResidentsShareTheirMemory) {
  const int before = pretence.allocations;
  std::vector<Resident<Words>> residents;
  for (std::uint32_t i = 0; i < 100; ++i) {
    add_one.run({{"v", residents.emplace_back(Words{i})}}, groups(1)).wait();
  }
  for (std::uint32_t i = 0; i < 100; ++i) EXPECT_THAT(residents[i].read(), ElementsAre(i + 1));
  EXPECT_LE(pretence.allocations - before, 3);  // For buffers, uploads and readback.
}

TEST_F(Host, LackOfMemoryIsAnErrorThatPasses) {
  auto values = resident(Words{1});
  pretence.allocation = VK_ERROR_OUT_OF_DEVICE_MEMORY;
  EXPECT_THAT(message_of(ErrorKind::request, [&] { add_one.run({{"v", values}}, groups(1)); }),
              HasSubstr("the device is out of memory"));
  pretence.allocation = VK_SUCCESS;
  add_one.run({{"v", values}}, groups(1));
  EXPECT_THAT(values.read(), ElementsAre(2));
}

TEST_F(Host, ALostDeviceFailsWhatWasQueuedAndAllThatFollows) {
  auto values = resident(Words{1});
  add_one.run({{"v", values}}, groups(1));
  pretence.fences = VK_ERROR_DEVICE_LOST;
  EXPECT_THAT(message_of(ErrorKind::stopped, [&] { static_cast<void>(values.read()); }), HasSubstr("was lost"));
  EXPECT_THAT(message_of(ErrorKind::stopped, [&] { add_one.run({{"v", Words{1}}}, groups(1)); }),
              HasSubstr("was lost"));
}

TEST_F(Host, CancellingEndsTheWaitForWorkThatNeverEnds) {
  pretence.fences = VK_NOT_READY;
  const Completion endless = add_one.run({{"v", Words{1}}}, groups(1));
  EXPECT_FALSE(endless.wait_for(std::chrono::milliseconds(1)));
  std::jthread canceller([&] { gpu.cancel(); });
  EXPECT_THAT(message_of(ErrorKind::stopped, [&] { endless.wait(); }), HasSubstr("stopped"));
  canceller.join();

  pretence.fences = VK_SUCCESS;
  auto values = resident(Words{1});
  add_one.run({{"v", values}}, groups(1));
  EXPECT_THAT(values.read(), ElementsAre(2));
}

TEST_F(Host, DepthOf24BitsIsKeptInFloatsWhereTheDeviceLacksIt) {
  pretence.has_24_bit_depth = false;
  Texture depth = gpu.texture({.width = 2, .format = "depth24plus-stencil8"});
  const Words texels{0x07400000, 0xFFFFFFFF};
  depth.write_bytes(std::as_bytes(std::span(texels)));
  EXPECT_TRUE(std::ranges::equal(depth.read_bytes(), std::as_bytes(std::span(texels))));
}

TEST_F(Host, MemoryThatIsNotCoherentIsOnlyRead) {
  auto values = resident(Words{41});
  const char* source = R"(#version 450
    #extension GL_EXT_debug_printf : require
    layout(binding = 0) buffer V { uint v[]; };
    void main() { debugPrintfEXT("%u", ++v[0]); })";
  ::testing::internal::CaptureStdout();
  adopt(&creation, true).load_source(source, "print.comp").compute().run({{"v", values}}, groups(1)).wait();
  EXPECT_EQ(::testing::internal::GetCapturedStdout(), "42\n");
  EXPECT_THAT(values.read(), ElementsAre(42));
  EXPECT_FALSE(pretence.caches.empty());
  EXPECT_FALSE(pretence.lost_a_write);
}

TEST_F(Host, APortabilityDriverGetsOnlyWhatItsSubsetHas) {
  std::vector extensions(creation.ppEnabledExtensionNames,
                         creation.ppEnabledExtensionNames + creation.enabledExtensionCount);
  extensions.push_back("VK_KHR_portability_subset");
  VkDeviceCreateInfo of_subset = creation;
  of_subset.enabledExtensionCount = extensions.size();
  of_subset.ppEnabledExtensionNames = extensions.data();
  const Runtime subset = adopt(&of_subset);
  const Program white =
      subset.load_source("#version 450\nlayout(location = 0) out vec4 c; void main() { c = vec4(1); }", "white.frag");
  EXPECT_NO_THROW(std::ignore = white.render());
  EXPECT_THAT(
      message_of(ErrorKind::unsupported, [&] { std::ignore = white.render({.polygon_mode = PolygonMode::point}); }),
      HasSubstr("needs pointPolygons"));
  EXPECT_THAT(message_of(ErrorKind::unsupported, [&] { std::ignore = subset.sampler({.level_bias = 1}); }),
              HasSubstr("needs samplerMipLodBias"));
}

TEST_F(Host, AGpuReadsAnImageWithoutAFormatOnlyWhereItSaysSo) {
  pretence.is_gpu = true;
  const Runtime plain = adopt(nullptr);
  pretence.is_gpu = false;
  const char* source = R"(#version 450
    #extension GL_EXT_shader_image_load_formatted : require
    layout(binding = 0) buffer V { uint v[]; };
    layout(binding = 1) readonly uniform uimage2D picture;
    void main() { v[0] = imageLoad(picture, ivec2(0)).r; })";
  const Bindings bindings{{"v", Words{0}}, {"picture", plain.texture({.format = "r32uint"})}};
  EXPECT_THAT(message_of(ErrorKind::unsupported,
                         [&] { plain.load_source(source, "read.comp").compute().run(bindings, groups(1)); }),
              HasSubstr("giving it r32uint needs shaderStorageImageReadWithoutFormat"));
}

TEST_F(Host, AnOpaqueBorderIsNotSharedByIntegersAndFloats) {
  const char* source = R"(#version 450
    layout(binding = 0) buffer V { uint v[]; };
    layout(binding = 1) uniform texture2D floats;
    layout(binding = 2) uniform utexture2D integers;
    layout(binding = 3) uniform sampler edge;
    void main() { v[0] = texture(usampler2D(integers, edge), vec2(2)).r + uint(texture(sampler2D(floats, edge), vec2(2)).r); })";
  const Sampler edge = gpu.sampler({.mag_filter = Filter::nearest,
                                    .min_filter = Filter::nearest,
                                    .mip_filter = Filter::nearest,
                                    .address_u = AddressMode::border,
                                    .border = BorderColor::opaque_white});
  const Bindings bindings{{"v", Words{0}},
                          {"floats", gpu.texture({.format = "r32float"})},
                          {"integers", gpu.texture({.format = "r32uint"})},
                          {"edge", edge}};
  EXPECT_THAT(message_of(ErrorKind::unsupported,
                         [&] { gpu.load_source(source, "edge.comp").compute().run(bindings, groups(1)); }),
              HasSubstr("opaque border"));
}

TEST_F(Host, TheValidationLayerHearsAMissingBarrier) {
  run_own([&](VkCommandBuffer commands) {
    for (int i = 0; i < 2; ++i) api.CmdFillBuffer(commands, buffer.handle.get(), 0, 16, 1);
  });
  EXPECT_THAT(forgive_messages(), ::testing::ContainsRegex("WRITE.AFTER.WRITE"));
  EXPECT_THAT(words(), Each(1));
}

}  // namespace
}  // namespace spry::testing
