#include "device/vulkan/adapter.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <optional>

#include "device/vulkan/feature_tables.hpp"
#include "support/error.hpp"

namespace spry::device::vulkan {
namespace {

constexpr std::uint32_t oldest_version = VK_API_VERSION_1_2;
constexpr std::uint32_t first_revision_of_1_4 = 303;
constexpr const char* validation_layer = "VK_LAYER_KHRONOS_validation";

bool validation_is_wanted() {
  const char* value = std::getenv("SPRY_VULKAN_VALIDATE");
  return value != nullptr && std::string_view(value) == "1";
}

template <class Function>
Function global_function(PFN_vkGetInstanceProcAddr find, const char* name) {
  return reinterpret_cast<Function>(find(VK_NULL_HANDLE, name));
}

/// Zero where the layer is missing.
std::uint32_t revision_of_validation_layer(PFN_vkGetInstanceProcAddr find) {
  const auto list = global_function<PFN_vkEnumerateInstanceLayerProperties>(find, "vkEnumerateInstanceLayerProperties");
  for (const VkLayerProperties& offer : enumerate<VkLayerProperties>(list)) {
    if (std::string_view(offer.layerName) == validation_layer) return VK_API_VERSION_PATCH(offer.specVersion);
  }
  return 0;
}

/// A loader that has this extension hides portability drivers from an instance that does not turn it on.
bool can_enumerate_portability(PFN_vkGetInstanceProcAddr find) {
  const auto list =
      global_function<PFN_vkEnumerateInstanceExtensionProperties>(find, "vkEnumerateInstanceExtensionProperties");
  return std::ranges::any_of(enumerate<VkExtensionProperties>(list, nullptr), [](const VkExtensionProperties& offer) {
    return std::string_view(offer.extensionName) == VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME;
  });
}

/// One that also draws, where there is one.
std::optional<std::uint32_t> choose_queue_family(const std::vector<VkQueueFamilyProperties>& families) {
  for (const VkQueueFlags wanted : {VK_QUEUE_COMPUTE_BIT | VK_QUEUE_GRAPHICS_BIT, +VK_QUEUE_COMPUTE_BIT}) {
    for (std::uint32_t i = 0; i < families.size(); ++i) {
      if ((families[i].queueFlags & wanted) == wanted) return i;
    }
  }
  return std::nullopt;
}

DeviceLimits limits_of(const Adapter& adapter, std::uint32_t subgroup_size) {
  const VkPhysicalDeviceLimits& limits = adapter.properties.limits;
  const bool sizes_are_chosen =
      adapter.has("subgroupSizeControl") &&
      (adapter.subgroup_control.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0;
  return {
      .workgroup_size = std::to_array(limits.maxComputeWorkGroupSize),
      .workgroup_invocations = limits.maxComputeWorkGroupInvocations,
      .workgroup_count = std::to_array(limits.maxComputeWorkGroupCount),
      .shared_memory_bytes = limits.maxComputeSharedMemorySize,
      .storage_buffer_bytes = limits.maxStorageBufferRange,
      .uniform_buffer_bytes = limits.maxUniformBufferRange,
      .push_constant_bytes = limits.maxPushConstantsSize,
      .buffer_offset_alignment = static_cast<std::uint32_t>(
          std::max({limits.minStorageBufferOffsetAlignment, limits.minUniformBufferOffsetAlignment,
                    limits.minTexelBufferOffsetAlignment})),
      .subgroup_size = subgroup_size,
      .min_subgroup_size = sizes_are_chosen ? adapter.subgroup_control.minSubgroupSize : subgroup_size,
      .max_subgroup_size = sizes_are_chosen ? adapter.subgroup_control.maxSubgroupSize : subgroup_size,
      .texture_size = limits.maxImageDimension2D,
      .texture_layers = limits.maxImageArrayLayers,
      .color_targets = adapter.draws ? limits.maxColorAttachments : 0,
  };
}

void require_version(const VkPhysicalDeviceProperties& properties, std::uint32_t version) {
  if (version >= oldest_version) return;
  unsupported("{} has Vulkan {}.{}, but spry needs 1.2", std::string_view(properties.deviceName),
              VK_API_VERSION_MAJOR(version), VK_API_VERSION_MINOR(version));
}

Adapter describe_own(const std::shared_ptr<Instance>& instance, VkPhysicalDevice device) {
  const InstanceFunctions& api = instance->api;
  VkPhysicalDeviceProperties properties{};
  api.GetPhysicalDeviceProperties(device, &properties);
  const std::uint32_t version = std::min(properties.apiVersion, instance->newest_version());
  require_version(properties, version);
  const auto family =
      choose_queue_family(enumerate<VkQueueFamilyProperties>(api.GetPhysicalDeviceQueueFamilyProperties, device));
  if (!family) unsupported("{} has no compute queue", std::string_view(properties.deviceName));
  const FeatureRequest request(*instance, device, version);
  const VkDeviceCreateInfo creation = request.create_info();
  return describe(instance, device, version, *family, &creation);
}

/// Lower is better.
int rank(const Adapter& adapter) {
  if (adapter.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU) return 0;
  return adapter.info.hardware_gpu ? 1 : 2;
}

}  // namespace

Instance::Instance() {
  const PFN_vkGetInstanceProcAddr find = open_loader();
  const bool validate = validation_is_wanted();
  if (validate) layer_revision_ = revision_of_validation_layer(find);
  const VkApplicationInfo application{
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pEngineName = "spry", .apiVersion = newest_version()};
  VkInstanceCreateInfo creation{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};

  std::vector<const char*> extensions;
  if (can_enumerate_portability(find)) {
    creation.flags = VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR;
    extensions.push_back(VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME);
  }
  const auto synchronisation = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
  const VkValidationFeaturesEXT checks{.sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                                       .enabledValidationFeatureCount = 1,
                                       .pEnabledValidationFeatures = &synchronisation};
  if (validate) {
    creation.pNext = &checks;
    creation.enabledLayerCount = 1;
    creation.ppEnabledLayerNames = &validation_layer;
    extensions.push_back(VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
    extensions.push_back(VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME);
  }
  creation.enabledExtensionCount = extensions.size();
  creation.ppEnabledExtensionNames = extensions.data();

  const auto create = global_function<PFN_vkCreateInstance>(find, "vkCreateInstance");
  check(create(&creation, nullptr, &handle_), "start");
  owned_ = true;
  api = InstanceFunctions(find, handle_);
  if (!validate) return;

  const VkDebugUtilsMessengerCreateInfoEXT listener{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
                                                    .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
                                                    .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
                                                    .pfnUserCallback = &complain,
                                                    .pUserData = this};
  check(api.CreateDebugUtilsMessengerEXT(handle_, &listener, nullptr, &messenger_), "listen to the validation layer");
}

Instance::~Instance() {
  if (messenger_ != VK_NULL_HANDLE) api.DestroyDebugUtilsMessengerEXT(handle_, messenger_, nullptr);
  if (owned_) api.DestroyInstance(handle_, nullptr);
}

std::uint32_t Instance::newest_version() const {
  return knows_revision(first_revision_of_1_4) ? newer_tables().version : VK_API_VERSION_1_3;
}

VkBool32 Instance::complain(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                            VkDebugUtilsMessageTypeFlagsEXT /*types*/, const VkDebugUtilsMessengerCallbackDataEXT* data,
                            void* instance) {
  // Also printed, since nothing can be thrown for what is said while objects are destroyed.
  std::fprintf(stderr, "Vulkan validation: %s\n", data->pMessage);
  auto& self = *static_cast<Instance*>(instance);
  const std::scoped_lock lock(self.mutex_);
  if (self.complaint_.empty()) self.complaint_ = data->pMessage;
  return VK_FALSE;
}

void Instance::throw_complaint() {
  if (messenger_ == VK_NULL_HANDLE) return;
  const std::scoped_lock lock(mutex_);
  if (!complaint_.empty()) internal_error("the validation layer says: {}", std::exchange(complaint_, {}));
}

void Adapter::require(std::string_view feature, std::string_view what) const {
  if (!has(feature)) unsupported("{} needs {}, which {} ({}) lacks", what, feature, info.id, info.name);
}

void Adapter::require_in_subset(std::string_view feature, std::string_view what) const {
  if (has(portability_subset)) require(feature, what);
}

VkFormatProperties3 Adapter::extended_format_properties(VkFormat format) const {
  VkFormatProperties3 found{VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_3};
  VkFormatProperties2 all{VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_2, &found};
  if (has("VK_VERSION_1_3")) instance->api.GetPhysicalDeviceFormatProperties2(handle, format, &all);
  return found;
}

VkFormatProperties Adapter::format_properties(VkFormat format) const {
  VkFormatProperties found{};
  // A format from an extension that is off may not even be asked about.
  if (format <= VK_FORMAT_D32_SFLOAT_S8_UINT || (format == VK_FORMAT_A4R4G4B4_UNORM_PACK16 && has("formatA4R4G4B4")) ||
      (format == VK_FORMAT_A4B4G4R4_UNORM_PACK16 && has("formatA4B4G4R4")) ||
      (format > VK_FORMAT_A4B4G4R4_UNORM_PACK16 && has("maintenance5"))) {
    instance->api.GetPhysicalDeviceFormatProperties(handle, format, &found);
  }
  return found;
}

Adapter describe(std::shared_ptr<Instance> instance, VkPhysicalDevice device, std::uint32_t version,
                 std::uint32_t queue_family, const VkDeviceCreateInfo* creation) {
  Adapter adapter{.instance = std::move(instance), .handle = device, .queue_family = queue_family};
  const InstanceFunctions& api = adapter.instance->api;
  api.GetPhysicalDeviceProperties(device, &adapter.properties);
  adapter.version = std::min({version, adapter.properties.apiVersion, adapter.instance->newest_version()});
  require_version(adapter.properties, adapter.version);
  const auto families = enumerate<VkQueueFamilyProperties>(api.GetPhysicalDeviceQueueFamilyProperties, device);
  if (queue_family >= families.size() || (families[queue_family].queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) {
    bad_request("Vulkan's queue family {} does not take compute commands", queue_family);
  }
  adapter.draws = (families[queue_family].queueFlags & VK_QUEUE_GRAPHICS_BIT) != 0;
  adapter.features = enabled_features(creation, adapter.version);
  api.GetPhysicalDeviceMemoryProperties(device, &adapter.memory);

  adapter.subgroup_control.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES;
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the driver fills it in.
  VkPhysicalDeviceVulkan12Properties of_1_2{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
  if (adapter.has("VK_EXT_subgroup_size_control")) of_1_2.pNext = &adapter.subgroup_control;
  VkPhysicalDeviceVulkan11Properties of_1_1{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES, &of_1_2};
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &of_1_1};
  // VkPhysicalDevicePortabilitySubsetPropertiesKHR, which Vulkan's headers name only on request.
  struct {
    std::uint32_t type;
    void* next;
    std::uint32_t vertex_stride_alignment;
  } subset{1000163001, &of_1_1, 1};
  if (adapter.has(portability_subset)) all.pNext = &subset;
  api.GetPhysicalDeviceProperties2(device, &all);
  add_properties(adapter.features, of_1_1, of_1_2);
  adapter.subgroup_stages = of_1_1.subgroupSupportedStages;
  adapter.denormal_independence = of_1_2.denormBehaviorIndependence;
  adapter.rounding_independence = of_1_2.roundingModeIndependence;
  adapter.vertex_stride_alignment = subset.vertex_stride_alignment;
  adapter.largest_allocation = of_1_1.maxMemoryAllocationSize;

  const VkPhysicalDeviceType type = adapter.properties.deviceType;
  adapter.info = {.kind = DeviceKind::vulkan,
                  .id = "vulkan",
                  .name = adapter.properties.deviceName,
                  .hardware_gpu = type != VK_PHYSICAL_DEVICE_TYPE_CPU && type != VK_PHYSICAL_DEVICE_TYPE_OTHER,
                  .limits = limits_of(adapter, of_1_1.subgroupSize),
                  .features = {adapter.features.begin(), adapter.features.end()}};
  return adapter;
}

std::vector<Adapter> find_adapters() {
  const auto instance = std::make_shared<Instance>();
  std::vector<Adapter> adapters;
  std::string reasons;
  for (VkPhysicalDevice device :
       enumerate<VkPhysicalDevice>(instance->api.EnumeratePhysicalDevices, instance->handle())) {
    try {
      Adapter adapter = describe_own(instance, device);
      const auto place = std::ranges::upper_bound(adapters, rank(adapter), {}, rank);
      adapters.insert(place, std::move(adapter));
    } catch (const Error& error) {
      reasons += fmt::format("{}{}", reasons.empty() ? "" : "; ", error.what());
    }
  }
  if (adapters.empty() && reasons.empty()) {
    unsupported("no Vulkan driver found a device; install your GPU's driver, or mesa-vulkan-drivers on Debian");
  }
  if (adapters.empty()) unsupported("{}", reasons);
  for (std::size_t i = 0; i < adapters.size(); ++i) adapters[i].info.id = fmt::format("vulkan:{}", i);
  return adapters;
}

}  // namespace spry::device::vulkan
