// What Amber fails must not pass. Each script here fails in Amber's parser or verifier, and its near twin does not.
#include "amber/scripts.hpp"

namespace spry::testing {
namespace {

class Strictness : public Scripts {
 protected:
  struct Case {
    std::string before;  // What the two scripts start with.
    std::string right;
    std::string wrong;
    std::string message;
  };

  void check(const std::vector<Case>& cases) const {
    for (const auto& [before, right, wrong, message] : cases) {
      EXPECT_EQ(vk(before + right + "\n"), "pass") << right;
      EXPECT_THAT(vk(before + wrong + "\n"), AllOf(StartsWith("fail "), HasSubstr(message))) << wrong;
    }
  }

  const std::string data =
      "#!amber\nBUFFER i DATA_TYPE int32 DATA 1 2 END\nBUFFER v DATA_TYPE vec2<float> DATA 1 2 3 4 END\n"
      "BUFFER h DATA_TYPE float16 DATA 0.1 0.5 END\nBUFFER b DATA_TYPE uint8 DATA 1 2 END\n"
      "IMAGE m FORMAT R8G8B8A8_UNORM DIM_2D WIDTH 2 HEIGHT 1 FILL 100\n"
      "BUFFER flat DATA_TYPE R8G8B8A8_UNORM SIZE 2 FILL 100\nSAMPLER x\nEXPECT i IDX 0 EQ 1\n";
};
INSTANTIATE_TEST_SUITE_P(, Strictness, ::testing::Values("cpu"), [](const auto& device) { return device.param; });

TEST_P(Strictness, RequirementsHaveAmbersNames) {
  check({
      {data, "DEVICE_FEATURE shaderFloat64", "DEVICE_FEATURE shaderFlaot64", "did you mean shaderFloat64?"},
      {data, "DEVICE_FEATURE Float16Int8Features.shaderInt8", "DEVICE_FEATURE shaderInt8",
       "did you mean Float16Int8Features.shaderInt8?"},
      {data, "DEVICE_FEATURE shaderInt64", "DEVICE_FEATURE Any.shaderInt64", "no feature \"Any.shaderInt64\""},
      {data, "DEVICE_EXTENSION VK_KHR_8bit_storage", "DEVICE_FEATURE VK_KHR_8bit_storage", "no feature"},
      {data, "", "DEVICE_EXTENSION shaderInt64", "expected an extension"},
      {data, "", "DEVICE_PROPERTY shaderInt64", "no property \"shaderInt64\""},
      {"[test]\nssbo 0 subdata int 0 1\n[require]\n", "shaderInt64", "shaderInt46", "no feature \"shaderInt46\""},
  });
}

TEST_P(Strictness, ExpectationsAreNoLooserThanAmbers) {
  check({
      {data, "EXPECT v IDX 8 EQ 3", "EXPECT v IDX 4 EQ 2", "multiple of the 8"},
      {data, "EXPECT h IDX 2 EQ 0.5", "EXPECT h IDX 0 EQ 0.1", "expected 0.1, got 0.09997"},
      {data, "EXPECT v IDX 0 TOLERANCE 1 1 EQ 1 3", "EXPECT v IDX 0 TOLERANCE 0 1 EQ 1 3", "expected 3 within 0 1"},
      {data + "EXPECT m IDX 0 0 SIZE 1 1 ", "EQ_RGB 91 91 91 TOLERANCE 9.5%", "EQ_RGB 110 110 110 TOLERANCE 9.5%",
       "got 100"},
      {data + "EXPECT m IDX 0 0 SIZE 1 1 ", "EQ_RGBA 100 0 100 100 TOLERANCE 1% 1 1% 1%",
       "EQ_RGB 100 0 100 TOLERANCE 1% 1 1%", "got 100"},
      {data + "EXPECT m IDX 0 0 SIZE 1 1 ", "EQ_RGB 0 0 0 TOLERANCE 1 1 1", "EQ_RGB 0 0 0 TOLERANCE 1 1 1 1",
       "three tolerances"},
      {data + "EXPECT flat IDX 0 0 SIZE ", "1 1 EQ_RGB 100 100 100", "2 1 EQ_RGB 100 100 100", "which is 1x1"},
      {data, "COPY m TO flat\nEXPECT m EQ_BUFFER flat", "EXPECT m EQ_BUFFER flat", "only one has a WIDTH"},
      {data, "EXPECT m EQ_HISTOGRAM_EMD_BUFFER m TOLERANCE 0", "EXPECT b EQ_HISTOGRAM_EMD_BUFFER b TOLERANCE 0",
       "four unsigned"},
  });
}

TEST_P(Strictness, NumbersAndBuffersAreSpeltAsAmberReadsThem) {
  const std::string buffer = data + "BUFFER n DATA_TYPE ";
  check({
      {data, "EXPECT i IDX 0 EQ 0x1", "EXPECT i IDX 0 EQ 1.0", "expected an integer"},
      {data, "EXPECT i IDX 0 EQ 1 2", "EXPECT i IDX 0 EQ 1, 2", "where \",\" is"},
      {data, "EXPECT i IDX 4 EQ 2", "EXPECT i IDX 0x4 EQ 2", "a decimal number"},
      {buffer, "float DATA 1.0e-5 END", "float DATA 1e-5 END", "Amber cannot read \"1e-5\""},
      {buffer, "float DATA NaN END", "float DATA inf END", "Amber cannot read \"inf\""},
      {buffer, "int32 SIZE 2 FILL 16", "int32 SIZE 2 FILL 0x10", "a decimal number"},
      {buffer, "int32 WIDTH 2 HEIGHT 1", "int32 SIZE 2", "expected FILL, SERIES_FROM or FILE"},
      {buffer, "int32 DATA 1 END", "int32 SIZE 1 DATA 1 END", "expected FILL, SERIES_FROM or FILE"},
      {data, "SAMPLER y MAX_LOD 2.0", "SAMPLER y MAX_LOD 2", "with a point"},
      {data, "", "SHADER compute s GLSL\nEND", "is empty"},
  });
}

TEST_P(Strictness, AComputePipelineSaysEachThingOnceAndInFull) {
  const std::string shader = "SHADER compute s GLSL\n#version 450\nvoid main() {}\nEND\n";
  const std::string start = data + shader + "PIPELINE compute p\n";
  const std::string attached = start + "ATTACH s\n";
  const std::string slot = " DESCRIPTOR_SET 0 BINDING 0";
  check({
      {attached, "END", "ATTACH s\nEND", "already attached"},
      {attached + "END\nDERIVE_PIPELINE q FROM p\n", "END", "ATTACH s\nEND", "already attached"},
      {start, "ATTACH s TYPE compute ENTRY_POINT main\nEND", "ATTACH s TYPE compute\nEND", "expected ENTRY_POINT"},
      {attached + "BIND BUFFER i AS push_constant\n", "END", "BIND BUFFER v AS push_constant\nEND",
       "already has its push_constant"},
      {attached + "BIND BUFFER_ARRAY i ", "i AS storage" + slot + "\nEND", "AS storage" + slot + "\nEND",
       "two buffers"},
      {attached + "BIND SAMPLER_ARRAY x", " x" + slot + "\nEND", slot + "\nEND", "two samplers"},
      {attached + "BIND BUFFER i AS storage_dynamic" + slot, " OFFSET 0\nEND", "\nEND", "expected OFFSET"},
      {attached + "BIND BUFFER i AS storage" + slot, " DESCRIPTOR_OFFSET 0\nEND", " OFFSET 0\nEND",
       "where \"OFFSET\" is"},
      {attached + "BIND BUFFER m AS sampled_image" + slot + " BASE_MIP_LEVEL ", "0\nEND", "1\nEND", "from 0 to 0"},
      {attached + "SHADER_OPTIMIZATION s\n--ccp\n", "-O\nEND\nEND", "--ccp\nEND\nEND", "listed twice"},
      {attached + "SHADER_OPTIMIZATION s\n", "--scalar-replacement=9\nEND\nEND", "--merge-retrun\nEND\nEND", "no pass"},
      {attached + "SUBGROUP s\n", "END\nEND", "REQUIRED_SIZE MAX\nEND\nEND", "SubgroupSizeControl.subgroupSizeControl"},
      {attached + "SUBGROUP s\n", "END\nEND", "FULLY_POPULATED on\nEND\nEND",
       "SubgroupSizeControl.computeFullSubgroups"},
  });
}

TEST_P(Strictness, SoDoesAGraphicsPipeline) {
  const std::string start = data +
                            "BUFFER z FORMAT D32_SFLOAT\nSHADER vertex s PASSTHROUGH\n"
                            "PIPELINE graphics p\nATTACH s\nFRAMEBUFFER_SIZE 2 1\n";
  const std::string color = start + "BIND BUFFER m AS color LOCATION 0\n";
  const std::string points = "END\nRUN p DRAW_ARRAY AS POINT_LIST COUNT 1";
  check({
      {color + "BIND BUFFER flat AS color LOCATION ", "1\nEND", "0\nEND", "already has a color buffer"},
      {color, "END", "BIND BUFFER m AS color LOCATION 1\nEND", "already the color buffer"},
      {start + "BIND BUFFER z AS depth_stencil\n", "END", "BIND BUFFER z AS depth_stencil\nEND",
       "already has its depth_stencil"},
      {start + "INDEX_DATA i\n", "END", "INDEX_DATA i\nEND", "already has its INDEX_DATA"},
      {start + "VERTEX_DATA v LOCATION 0\nVERTEX_DATA v LOCATION ", "1\nEND", "0\nEND", "already has VERTEX_DATA"},
      {start, "VERTEX_DATA v LOCATION 0\n" + points, points, "needs VERTEX_DATA"},
      {color + "END\nDERIVE_PIPELINE q FROM p\n", "END", "FRAMEBUFFER_SIZE 4 4\nEND", "shares m"},
      {start + "END\nDERIVE_PIPELINE q FROM p\n", "END", "FRAMEBUFFER_SIZE 4 4\nEND", "shares framebuffer"},
      {start + "END\nRUN p DRAW_RECT POS 0 0 SIZE ", "1 1", "0.5 1", "without a point"},
  });
}

TEST_P(Strictness, SoDoesVkScript) {
  const std::string test = "[test]\nssbo 0 subdata int 0 1\n";
  check({
      {test, "uniform ubo 1 int 0 1", "uniform ubo 0 int 0 1", "both an ssbo and a ubo"},
      {test, "probe ssbo int 0 0 == 1", "probe ssbo int 0 0 == 0x1", "a decimal number"},
      {test, "probe all rgb (0, 0, 0)", "probe all rgb (0, 0, 0", "expected )"},
      {test, "logicOp VK_LOGIC_OP_XOR", "logicOp VK_LOGIC_OP_XRO", "VK_LOGIC_OP_X"},
      {test, "topology VK_PRIMITIVE_TOPOLOGY_LINE_LIST", "topology lines", "lines"},
      {test + "[indices]\n", "65535", "65536", "from 0 to 65535"},
      {test + "[require]\ndepthstencil D16_UNORM\n", "", "depthstencil D16_UNORM", "already a depthstencil"},
  });
}

}  // namespace
}  // namespace spry::testing
