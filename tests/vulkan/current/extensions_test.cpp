// The newest SPIR-V runs where the driver has it, and is otherwise refused by its extension's name.
#include <fmt/core.h>

#include <regex>

#include "common/tested_devices.hpp"
#include "device/vulkan/cooperative_matrices.hpp"
#include "spry/spry.hpp"
#include "support/split.hpp"
#include "vulkan/validated.hpp"

namespace spry::testing {
namespace {

using ::testing::HasSubstr;

Module shader_with(std::string_view extensions, std::string_view declarations, std::string_view body,
                   std::uint32_t width = 4) {
  std::string requirements;
  for (const std::string_view name : parts_between(extensions, " ")) {
    requirements += fmt::format("#extension GL_{} : require\n", name);
  }
  return Module::from_source(fmt::format("#version 460\n{}{}\nlayout(local_size_x = {}) in;\n"
                                         "layout(binding = 0) buffer V {{ int v[]; }};\n"
                                         "void main() {{ int i = int(gl_LocalInvocationIndex); {} }}",
                                         requirements, declarations, width, body),
                             "test.comp", {.target = "vulkan1.2"});
}

struct Extension {
  const char* feature;
  const char* spirv_name;
  const char* glsl_names;
  const char* declarations;
  const char* body;  // Of four invocations, which find 1, 2, 3 and 4 in `v`.
  std::vector<int> expected;
};

class Extensions : public Validated, public ::testing::WithParamInterface<Extension> {};

const Extension extensions[] = {
    {"shaderIntegerDotProduct",
     "SPV_KHR_integer_dot_product",
     "EXT_integer_dot_product",
     "",
     "v[i] = dotPacked4x8EXT(v[i] | 0x500, 0xFF03);",
     {-2, 1, 4, 7}},
    {"shaderBFloat16Type",
     "SPV_KHR_bfloat16",
     "EXT_bfloat16",
     "",
     "v[i] = int(bfloat16_t(float(v[i] * 1024 + 1)));",
     {1024, 2048, 3072, 4096}},
    {"shaderFloat8",
     "SPV_EXT_float8",
     "EXT_float_e4m3",
     "",
     "v[i] = int(floate4m3_t(float(v[i] * 64 + 1)));",
     {64, 128, 192, 256}},
    {"shaderMaximalReconvergence",
     "SPV_KHR_maximal_reconvergence",
     "EXT_maximal_reconvergence KHR_shader_subgroup_arithmetic",
     "void main() [[maximally_reconverges]];",
     "if (i < 2) v[i] = subgroupAdd(v[i]);",
     {3, 3, 3, 4}},
    {"shaderQuadControl",
     "SPV_KHR_quad_control",
     "EXT_shader_quad_control KHR_shader_subgroup_vote",
     "",
     "v[i] = int(subgroupQuadAny(v[i] == 4)) + 2 * int(subgroupQuadAll(v[i] == 4));",
     {1, 1, 1, 1}},
    {"shaderReplicatedComposites",
     "SPV_EXT_replicated_composites",
     "",
     "#pragma use_replicated_composites",
     "v[i] = (ivec3(v[i]) * ivec3(3))[i % 3];",
     {3, 6, 9, 12}},
    {"shaderSubgroupClock",
     "SPV_KHR_shader_clock",
     "ARB_shader_clock",
     "",
     "v[i] = int(clock2x32ARB() != uvec2(~0u));",
     {1, 1, 1, 1}},
    {"computeDerivativeGroupLinear",
     "SPV_KHR_compute_shader_derivatives",
     "KHR_compute_shader_derivatives",
     "layout(derivative_group_linearKHR) in;",
     "v[i] = int(dFdy(float(v[i])));",
     {2, 2, 2, 2}},
    {"computeDerivativeGroupQuads",
     "SPV_NV_compute_shader_derivatives",
     "NV_compute_shader_derivatives",
     "layout(derivative_group_linearNV) in;",
     "v[i] = int(dFdx(float(v[i])));",
     {1, 1, 1, 1}},
    {"shaderSubgroupRotateClustered",
     "SPV_KHR_subgroup_rotate",
     "KHR_shader_subgroup_rotate",
     "",
     "v[i] = subgroupClusteredRotate(v[i], 1, 4);",
     {2, 3, 4, 1}},
    {"shaderExpectAssume",
     "SPV_KHR_expect_assume",
     "EXT_expect_assume",
     "",
     "assumeEXT(i < 4); v[i] = expectEXT(v[i], 2) + 1;",
     {2, 3, 4, 5}},
    {"shaderFloatControls2",
     "SPV_KHR_float_controls2",
     "EXT_spirv_intrinsics",
     R"(spirv_instruction(extensions = ["SPV_KHR_float_controls2"], capabilities = [6029], id = 129) float add(float a, float b);)",
     "v[i] = int(add(float(v[i]), 1.0));",
     {2, 3, 4, 5}},
};

INSTANTIATE_TEST_SUITE_P(, Extensions, ::testing::ValuesIn(extensions),
                         [](const auto& test) { return test.param.feature; });

TEST_P(Extensions, RunOrAreRefusedByName) {
  SPRY_NEEDS_DEVICE("vulkan");
  const Extension& extension = GetParam();
  const Runtime gpu = create_runtime({.devices = {"vulkan"}});
  const Module module = shader_with(extension.glsl_names, extension.declarations, extension.body);
  if (std::ranges::count(gpu.device().features, extension.feature) == 0) {
    EXPECT_THAT(message_of(ErrorKind::unsupported, [&] { std::ignore = gpu.load(module); }),
                HasSubstr(extension.spirv_name));
    return;
  }
  auto values = resident(std::vector{1, 2, 3, 4});
  gpu.load(module).compute().run({{"v", values}}, groups(1));
  EXPECT_EQ(values.read(), extension.expected);
}

class DriversMatrices : public Validated {};

TEST_F(DriversMatrices, MultiplyInAShapeThatTheRefusalLists) {
  SPRY_NEEDS_DEVICE("vulkan");
  const Runtime gpu = create_runtime({.devices = {"vulkan"}});
  const auto product = [&](const std::string& m, const std::string& k, const std::string& n) {
    const Module module = shader_with(
        "KHR_cooperative_matrix KHR_memory_scope_semantics EXT_shader_explicit_arithmetic_types", "",
        fmt::format(
            "coopmat<float16_t, gl_ScopeSubgroup, {0}, {1}, gl_MatrixUseA> a;"
            "coopmat<float16_t, gl_ScopeSubgroup, {1}, {2}, gl_MatrixUseB> b;"
            "coopmat<float, gl_ScopeSubgroup, {0}, {2}, gl_MatrixUseAccumulator> c;"
            "for (int j = 0; j < a.length(); ++j) a[j] = 2.0hf; for (int j = 0; j < b.length(); ++j) b[j] = 3.0hf;"
            "for (int j = 0; j < c.length(); ++j) c[j] = 5; v[i] = int(coopMatMulAdd(a, b, c)[0]);",
            m, k, n),
        gpu.device().limits.subgroup_size);
    auto values = resident(std::vector<int>(gpu.device().limits.subgroup_size));
    gpu.load(module).compute().run({{"v", values}}, groups(1));
    return values.read().front();
  };
  const std::string refusal = message_of(ErrorKind::unsupported, [&] { product("3", "3", "3"); });
  if (std::ranges::count(gpu.device().features, "cooperativeMatrix") == 0) {
    EXPECT_THAT(refusal, HasSubstr("SPV_KHR_cooperative_matrix"));
    return;
  }
  std::smatch shape;
  ASSERT_TRUE(std::regex_search(refusal, shape,
                                std::regex(R"((\d+)x(\d+) float16 \* \d+x(\d+) float16 \+ \w+ float32 = \w+ float32)")))
      << refusal;
  EXPECT_EQ(product(shape[1], shape[2], shape[3]), 6 * std::stoi(shape[2]) + 5);
}

/// A driver that lists 8x16 by 16x4 products of halves into floats, and of signed bytes into integers.
device::vulkan::Adapter adapter_with_two_products() {
  const auto find = [](VkInstance, const char*) {
    const auto list = +[](VkPhysicalDevice, std::uint32_t* count, VkCooperativeMatrixPropertiesKHR* listed) {
      const auto product = [](VkComponentTypeKHR factors, VkComponentTypeKHR sums) {
        return VkCooperativeMatrixPropertiesKHR{VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR,
                                                nullptr,
                                                8,
                                                4,
                                                16,
                                                factors,
                                                factors,
                                                sums,
                                                sums,
                                                VK_FALSE,
                                                VK_SCOPE_SUBGROUP_KHR};
      };
      *count = 2;
      if (listed == nullptr) return VK_SUCCESS;
      listed[0] = product(VK_COMPONENT_TYPE_FLOAT16_KHR, VK_COMPONENT_TYPE_FLOAT32_KHR);
      listed[1] = product(VK_COMPONENT_TYPE_SINT8_KHR, VK_COMPONENT_TYPE_SINT32_KHR);
      return VK_SUCCESS;
    };
    return reinterpret_cast<PFN_vkVoidFunction>(list);
  };
  const auto instance = std::make_shared<device::vulkan::Instance>(find, nullptr);
  instance->api.GetPhysicalDeviceProperties2 = [](VkPhysicalDevice, VkPhysicalDeviceProperties2* all) {
    static_cast<VkPhysicalDeviceCooperativeMatrixPropertiesKHR*>(all->pNext)->cooperativeMatrixSupportedStages =
        VK_SHADER_STAGE_COMPUTE_BIT;
  };
  return {.instance = instance};
}

TEST(CooperativeMatrices, OnlyWhatTheDriverListsIsTaken) {
  const auto refusal = [](std::string_view factors, std::string_view sums, int rows, std::string_view more = "") {
    const Module module = shader_with(
        "KHR_cooperative_matrix KHR_memory_scope_semantics EXT_shader_explicit_arithmetic_types EXT_bfloat16",
        fmt::format("#define A coopmat<{0}, gl_ScopeSubgroup, {2}, 16, gl_MatrixUseA>\n"
                    "#define B coopmat<{0}, gl_ScopeSubgroup, 16, 4, gl_MatrixUseB>\n"
                    "#define C coopmat<{1}, gl_ScopeSubgroup, {2}, 4, gl_MatrixUseAccumulator>",
                    factors, sums, rows),
        fmt::format("A a; B b; C c; v[i] = int(coopMatMulAdd(a, b, c{})[0]);", more), 32);
    return message_of(ErrorKind::unsupported, [&] {
      device::vulkan::require_listed_matrices(spirv::Module({module.words().begin(), module.words().end()}, "m.comp"),
                                              VK_SHADER_STAGE_COMPUTE_BIT, adapter_with_two_products());
    });
  };
  EXPECT_EQ(refusal("float16_t", "float", 8), "(no error)");
  EXPECT_EQ(refusal("int8_t", "int", 8), "(no error)");
  EXPECT_THAT(refusal("float16_t", "float", 16), HasSubstr("needs the cooperative matrix A 16x16 float16"));
  EXPECT_THAT(refusal("bfloat16_t", "float", 8), HasSubstr("needs the cooperative matrix A 8x16 bfloat16"));
  EXPECT_THAT(refusal("float16_t", "float16_t", 8), HasSubstr("needs the cooperative accumulator 8x4 float16"));
  EXPECT_THAT(refusal("uint8_t", "int", 8), HasSubstr("product 8x16 uint8 * 16x4 uint8 + 8x4 int32 = 8x4 int32,"));
  EXPECT_THAT(refusal("int8_t", "int", 8, ", gl_MatrixOperandsSaturatingAccumulation"), HasSubstr("int32, saturating"));
}

}  // namespace
}  // namespace spry::testing
