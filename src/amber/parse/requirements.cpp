#include "amber/parse/requirements.hpp"

#include <algorithm>
#include <cctype>

#include "support/error.hpp"
#include "support/split.hpp"
#include "support/text.hpp"

namespace spry::amber {
namespace {

/// The members of a structure, after the prefix that a script gives each.
struct FeatureGroup {
  std::string_view prefix;
  std::string_view members;
};

constexpr FeatureGroup feature_groups[] = {
    {"",
     "robustBufferAccess fullDrawIndexUint32 imageCubeArray independentBlend geometryShader tessellationShader "
     "sampleRateShading dualSrcBlend logicOp multiDrawIndirect drawIndirectFirstInstance depthClamp depthBiasClamp "
     "fillModeNonSolid depthBounds wideLines largePoints alphaToOne multiViewport samplerAnisotropy "
     "textureCompressionETC2 textureCompressionASTC_LDR textureCompressionBC occlusionQueryPrecise "
     "pipelineStatisticsQuery vertexPipelineStoresAndAtomics fragmentStoresAndAtomics "
     "shaderTessellationAndGeometryPointSize shaderImageGatherExtended shaderStorageImageExtendedFormats "
     "shaderStorageImageMultisample shaderStorageImageReadWithoutFormat shaderStorageImageWriteWithoutFormat "
     "shaderUniformBufferArrayDynamicIndexing shaderSampledImageArrayDynamicIndexing "
     "shaderStorageBufferArrayDynamicIndexing shaderStorageImageArrayDynamicIndexing shaderClipDistance "
     "shaderCullDistance shaderFloat64 shaderInt64 shaderInt16 shaderResourceResidency shaderResourceMinLod "
     "sparseBinding sparseResidencyBuffer sparseResidencyImage2D sparseResidencyImage3D sparseResidency2Samples "
     "sparseResidency4Samples sparseResidency8Samples sparseResidency16Samples sparseResidencyAliased "
     "variableMultisampleRate inheritedQueries"},
    {"AccelerationStructureFeaturesKHR.", "accelerationStructure"},
    {"BufferDeviceAddressFeatures.", "bufferDeviceAddress"},
    {"CooperativeMatrixFeaturesKHR.", "cooperativeMatrix"},
    {"DepthClampZeroOneFeatures.", "depthClampZeroOne"},
    {"Float16Int8Features.", "shaderFloat16 shaderInt8"},
    {"IndexTypeUint8Features.", "indexTypeUint8"},
    {"RayTracingPipelineFeaturesKHR.", "rayTracingPipeline"},
    {"ShaderLongVectorFeaturesEXT.", "longVector"},
    {"ShaderSubgroupExtendedTypesFeatures.", "shaderSubgroupExtendedTypes"},
    {"Storage16BitFeatures.",
     "storageBuffer16BitAccess storageInputOutput16 storagePushConstant16 uniformAndStorageBuffer16BitAccess"},
    {"Storage8BitFeatures.", "storageBuffer8BitAccess storagePushConstant8 uniformAndStorageBuffer8BitAccess"},
    {"SubgroupSizeControl.", "computeFullSubgroups subgroupSizeControl"},
    {"SubgroupSupportedOperations.", "arithmetic ballot basic clustered quad shuffle shuffleRelative vote"},
    {"SubgroupSupportedStages.", "compute fragment geometry tessellationControl tessellationEvaluation vertex"},
    {"VariablePointerFeatures.", "variablePointers variablePointersStorageBuffer"},
    {"VulkanMemoryModelFeatures.", "vulkanMemoryModel vulkanMemoryModelDeviceScope"},
    {"ZeroInitializeWorkgroupMemoryFeatures.", "shaderZeroInitializeWorkgroupMemory"},
};

/// These make no difference to a shader, and every loader has them.
constexpr std::string_view usual_instance_extensions[] = {"VK_EXT_debug_report",
                                                          "VK_EXT_debug_utils",
                                                          "VK_KHR_device_group_creation",
                                                          "VK_KHR_external_fence_capabilities",
                                                          "VK_KHR_external_memory_capabilities",
                                                          "VK_KHR_external_semaphore_capabilities",
                                                          "VK_KHR_get_physical_device_properties2",
                                                          "VK_KHR_portability_enumeration",
                                                          "VK_KHR_surface"};

/// As `DeviceInfo::features` spells it, or empty where every device has it.
std::string device_name_of(const std::string& requirement) {
  std::string member = requirement.substr(requirement.find('.') + 1);
  if (requirement.starts_with("SubgroupSupportedStages.")) {
    return member == "compute" || member == "fragment" || member == "vertex" ? "" : requirement;
  }
  if (!requirement.starts_with("SubgroupSupportedOperations.")) return member;
  std::string name = "VK_SUBGROUP_FEATURE_";
  for (const unsigned char letter : member) {
    if (std::isupper(letter) != 0) name += '_';
    name += static_cast<char>(std::toupper(letter));
  }
  return name + "_BIT";
}

Requirement read_known(Reader& reader, std::string_view kind, const std::vector<std::string>& known) {
  const std::string name = reader.word(fmt::format("a {}", kind));
  if (std::ranges::count(known, name) != 0) return {reader.line(), name, device_name_of(name)};
  const auto with_prefix =
      std::ranges::find_if(known, [&](const std::string& each) { return each.ends_with("." + name); });
  const std::string nearest = with_prefix != known.end() ? *with_prefix : nearest_word(name, known);
  bad_program("Amber has no {} \"{}\"{}", kind, name, nearest.empty() ? "" : "; did you mean " + nearest + "?");
}

}  // namespace

Requirement read_feature(Reader& reader) {
  std::vector<std::string> known;
  for (const auto& [prefix, members] : feature_groups) {
    for (const std::string_view member : parts_between(members, " "))
      known.push_back(std::string(prefix).append(member));
  }
  return read_known(reader, "feature", known);
}

Requirement read_property(Reader& reader) {
  std::vector<std::string> known;
  for (const char* control :
       {"DenormFlushToZero", "DenormPreserve", "RoundingModeRTE", "RoundingModeRTZ", "SignedZeroInfNanPreserve"}) {
    for (const int bits : {16, 32, 64})
      known.push_back(fmt::format("FloatControlsProperties.shader{}Float{}", control, bits));
  }
  return read_known(reader, "property", known);
}

Requirement read_extension(Reader& reader) {
  const auto is_in_name = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  if (!reader.peek().starts_with("VK_") || !std::ranges::all_of(reader.peek(), is_in_name)) {
    reader.refuse("an extension such as VK_KHR_8bit_storage");
  }
  const std::string name = reader.word("an extension");
  return {reader.line(), name, name == "VK_KHR_get_physical_device_properties2" ? "" : name};
}

Requirement read_instance_extension(Reader& reader) {
  Requirement extension = read_extension(reader);
  if (std::ranges::count(usual_instance_extensions, extension.name) != 0) extension.feature.clear();
  return extension;
}

Requirement read_feature_or_extension(Reader& reader) {
  return reader.peek().starts_with("VK_") ? read_extension(reader) : read_feature(reader);
}

}  // namespace spry::amber
