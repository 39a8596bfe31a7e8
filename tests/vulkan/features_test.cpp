// The features that a device is asked for, and those that instructions need. The names are from Vulkan's specification.
#include <gmock/gmock.h>

#include "device/vulkan/adapter.hpp"
#include "device/vulkan/used_features.hpp"
#include "spry/module.hpp"

namespace spry::testing {
namespace {

device::vulkan::FeatureSet features_for(const std::string& statement) {
  const Module module = Module::from_source(R"(#version 450
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    #extension GL_EXT_shader_atomic_float : require
    #extension GL_EXT_shader_atomic_float2 : require
    #extension GL_EXT_shader_atomic_int64 : require
    #extension GL_EXT_shader_image_int64 : require
    #extension GL_EXT_buffer_reference : require
    #extension GL_EXT_shader_realtime_clock : require
    #extension GL_ARB_shader_clock : require
    #extension GL_KHR_memory_scope_semantics : require
    #extension GL_KHR_shader_subgroup_arithmetic : require
    #extension GL_KHR_shader_subgroup_ballot : require
    #extension GL_KHR_shader_subgroup_vote : require
    #extension GL_EXT_shader_subgroup_extended_types_int8 : require
    #extension GL_EXT_shader_subgroup_extended_types_float16 : require
    struct Numbers { float f; float16_t h; double d; uint u; uint64_t l; };
    layout(buffer_reference) buffer Far { float f; };
    layout(binding = 0) buffer B { Numbers b; Far far; };
    shared Numbers s;
    layout(binding = 1, r32f) uniform image2D floats;
    layout(binding = 2, r64ui) uniform u64image2D longs;
    void main() { )" + statement + "; }",
                                            "test.comp", {.target = "spv1.5"});
  return device::vulkan::features_used(spirv::Module({module.words().begin(), module.words().end()}, "test.comp"));
}

TEST(UsedFeatures, DependOnTheStorageClassTypeAndOperation) {
  const std::pair<const char*, const char*> cases[] = {
      {"atomicAdd(b.f, 1)", "shaderBufferFloat32AtomicAdd"},
      {"atomicAdd(far.f, 1)", "shaderBufferFloat32AtomicAdd"},
      {"atomicAdd(s.f, 1)", "shaderSharedFloat32AtomicAdd"},
      {"imageAtomicAdd(floats, ivec2(0), 1)", "shaderImageFloat32AtomicAdd"},
      {"atomicExchange(b.f, 1)", "shaderBufferFloat32Atomics"},
      {"atomicStore(s.d, 1.0lf, gl_ScopeWorkgroup, 0, 0)", "shaderSharedFloat64Atomics"},
      {"atomicMin(b.d, 1)", "shaderBufferFloat64AtomicMinMax"},
      {"atomicMax(s.h, 1.0hf)", "shaderSharedFloat16AtomicMinMax"},
      {"atomicAdd(b.h, 1.0hf)", "shaderBufferFloat16AtomicAdd"},
      {"atomicAdd(b.l, 1)", "shaderBufferInt64Atomics"},
      {"atomicCompSwap(s.l, 1, 2)", "shaderSharedInt64Atomics"},
      {"imageAtomicMax(longs, ivec2(0), 1)", "shaderImageInt64Atomics"},
      {"b.u = clock2x32ARB().x", "shaderSubgroupClock"},
      {"b.u = clockRealtime2x32EXT().x", "shaderDeviceClock"},
      {"b.h = subgroupAdd(f16vec2(b.h)).x", "shaderSubgroupExtendedTypes"},
      {"b.u = uint(subgroupAllEqual(uint8_t(b.u)))", "shaderSubgroupExtendedTypes"},
      {"b.u = subgroupBroadcast(b.u, b.u)", "subgroupBroadcastDynamicId"},
  };
  for (const auto& [statement, feature] : cases) {
    EXPECT_THAT(features_for(statement), ::testing::ElementsAre(feature)) << statement;
  }
  EXPECT_THAT(features_for("atomicAdd(b.u, subgroupBroadcast(s.u, 1)); b.d = subgroupAdd(b.d)"), ::testing::IsEmpty());
}

TEST(FeatureRequest, TurnsOnThePortabilitySubsetWhereItIsOffered) {
  device::vulkan::Instance instance([](VkInstance, const char*) -> PFN_vkVoidFunction { return nullptr; }, nullptr);
  instance.api.EnumerateDeviceExtensionProperties = [](VkPhysicalDevice, const char*, std::uint32_t* count,
                                                       VkExtensionProperties* offers) {
    *count = 1;
    if (offers != nullptr) *offers = {"VK_KHR_portability_subset", 1};
    return VK_SUCCESS;
  };
  instance.api.GetPhysicalDeviceFeatures2 = [](VkPhysicalDevice, VkPhysicalDeviceFeatures2* features) {
    for (auto* block = reinterpret_cast<VkBaseOutStructure*>(features); block != nullptr; block = block->pNext) {
      if (static_cast<int>(block->sType) == 1000163000) reinterpret_cast<VkBool32*>(block + 1)[13] = VK_TRUE;
    }
  };
  const device::vulkan::FeatureRequest request(instance, nullptr, VK_API_VERSION_1_2);
  const VkDeviceCreateInfo creation = request.create_info();
  const device::vulkan::FeatureSet enabled = device::vulkan::enabled_features(&creation, VK_API_VERSION_1_2);
  EXPECT_THAT(enabled, ::testing::IsSupersetOf({"VK_KHR_portability_subset", "triangleFans"}));
  EXPECT_FALSE(enabled.contains("pointPolygons"));
}

}  // namespace
}  // namespace spry::testing
