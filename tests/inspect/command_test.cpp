// `spry compare`, and the debugging options of `run`, `render` and `test`.
#include <png.h>

#include <nlohmann/json.hpp>

#include "common/shell.hpp"
#include "common/tested_devices.hpp"

namespace spry::testing {
namespace {

using Json = nlohmann::json;

class Inspecting : public InShell {
 protected:
  Inspecting() {
    scratch.write("warp.comp", R"(#version 450
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 4) in;
layout(binding = 0) buffer T { float total[]; };
layout(binding = 1) buffer S { uint steady[]; };
void main() { uint i = gl_GlobalInvocationID.x; total[i] = i * gl_SubgroupSize * 0.25; steady[i] = i; })");
    scratch.write("divide.comp", R"(#version 450
#extension GL_EXT_debug_printf : require
layout(binding = 0) coherent buffer V { float v[]; };
void main() {
  debugPrintfEXT("start");
  v[0] = 1 / v[0];
  while (v[1] != 0) v[2] += 1;
})");
    scratch.write("ramp.frag", R"(#version 450
layout(location = 0) out vec4 color;
void main() {
  vec2 pixel = gl_FragCoord.xy;
  color = vec4(dFdx(pixel.x), 0, 0, 1);
})");
  }

  /// Empty unless the line ends with this status.
  [[nodiscard]] std::string output_of(const std::string& line, int status) const {
    const Outcome outcome = shell(line);
    EXPECT_EQ(outcome.status, status) << line << "\n" << outcome.err;
    return outcome.status == status ? outcome.out : "";
  }

  const std::string warp = "spry compare warp.comp total=zeros:2x2 steady=zeros:4 --groups 1 ";
};

TEST_F(Inspecting, CompareNamesTheFirstAndTheLargestDifferenceBeyondTheTolerance) {
  EXPECT_EQ(
      output_of("spry compare warp.comp total=zeros:4 steady=zeros:4 --groups 1 --subgroup-sizes 4,8 --tolerance 1", 1),
      "total differs in 2 of 4 numbers\n"
      "  first:   total[2] is 2.0 on cpu with subgroups of 4, but 4.0 on cpu with subgroups of 8\n"
      "  largest: total[3] is 3.0 on cpu with subgroups of 4, but 6.0 on cpu with subgroups of 8 (off by 3)\n");
  EXPECT_EQ(output_of(warp + "--subgroup-sizes 4,8 --tolerance 3", 0),
            "total, steady are the same on cpu with subgroups of 4 and cpu with subgroups of 8, within 3\n");
}

TEST_F(Inspecting, CompareWritesJsonAndADifferenceImage) {
  const Json json = Json::parse(output_of(warp + "--subgroup-sizes 4,4,8 --print steady -o apart.png --json", 1));
  EXPECT_EQ(json["same"], false);
  EXPECT_EQ(json["compared"], Json({"total", "steady"}));
  EXPECT_EQ(json["differences"], Json::parse(R"([{"name": "total", "run": 2, "count": 3, "numbers": 4,
      "first": {"path": "total[1]", "values": [1.0, 2.0], "difference": 1},
      "largest": {"path": "total[3]", "values": [3.0, 6.0], "difference": 3}}])"));
  EXPECT_EQ(json["runs"][2]["values"]["steady"], Json({0, 1, 2, 3}));
  EXPECT_EQ(json["images"]["total"], "apart.png");

  png_image image{.version = PNG_IMAGE_VERSION};
  ASSERT_NE(png_image_begin_read_from_file(&image, (scratch.folder() / "apart.png").c_str()), 0);
  ASSERT_EQ(PNG_IMAGE_SIZE(image), 12U);
  std::vector<std::uint8_t> codes(12);
  ASSERT_NE(png_image_finish_read(&image, nullptr, codes.data(), 0, nullptr), 0);
  EXPECT_EQ(codes, (std::vector<std::uint8_t>{0, 0, 0, 255, 85, 85, 255, 170, 170, 255, 255, 255}));
}

TEST_F(Inspecting, CompareDrawsOnTwoDevices) {
  SPRY_NEEDS_DEVICE("vulkan");
  EXPECT_EQ(output_of("spry compare ramp.frag --size 4x2 --devices cpu,vulkan -o apart.png", 0),
            "color is the same on cpu and vulkan\n");
  EXPECT_FALSE(scratch.read("apart.png").empty());
}

TEST_F(Inspecting, CompareIgnoresWhereBufferReferencesPoint) {
  scratch.write("list.comp", R"(#version 450
#extension GL_EXT_buffer_reference : require
layout(buffer_reference) buffer Cell { int value; };
layout(binding = 0) buffer Head { Cell cell; int copy; } head;
void main() { head.copy = head.cell.value; })");
  SPRY_NEEDS_DEVICE("vulkan");
  EXPECT_NE(output_of(R"(spry compare list.comp 'cell={"value":4}' copy=0 --groups 1 --devices cpu,vulkan)", 0)
                .find("the same"),
            std::string::npos);
}

TEST_F(Inspecting, WhatCannotBeDoneIsRefused) {
  const std::pair<std::string, std::string> rows[] = {
      {warp + "--devices cpu", "only one way to run this"},
      {warp + "--subgroup-sizes 4,", "--subgroup-sizes takes a whole number"},
      {warp + "--subgroup-sizes 4,8 --size 2x2", "give either --threads or --groups"},
      {warp + "--subgroup-sizes 4,8 -o apart.npy", "must end in .png"},
      {warp + "--devices vulkan,vulkan --check", "need cpu among the devices"},
      {"spry compare warp.comp total=zeros:4 steady=zeros:4 --groups 1 --subgroup-sizes 4,8 -o a.png", "no picture"},
      {"spry compare ramp.frag --size 2x2 --subgroup-sizes 4,8", "only of a compute shader"},
      {"spry run divide.comp v=zeros:3 --groups 1 --trace 0 --device vulkan", "--device asks for vulkan"},
      {"SPRY_DEVICE=vulkan spry render ramp.frag --size 1x1 --find-nan", "SPRY_DEVICE asks for vulkan"},
      {"spry run divide.comp v=zeros:3 --groups 1 --trace 0,0,0,0", "at most three coordinates"},
  };
  for (const auto& [line, message] : rows) {
    const std::string result = result_of(line);
    EXPECT_TRUE(result.starts_with("2 ") && result.find(message) != std::string::npos) << line << "\n" << result;
  }
}

TEST_F(Inspecting, APixelIsTracedWhereItIsCoveredAndNotAsAHelper) {
  const std::string trace = output_of("spry render ramp.frag --size 3x2 --trace 2,1", 0);
  EXPECT_TRUE(
      trace.starts_with("ramp.frag:4: vec2 pixel = gl_FragCoord.xy;  => pixel = (2.5, 1.5)\n"
                        "ramp.frag:5: color = vec4(dFdx(pixel.x), 0, 0, 1);  => color = (1.0, 0.0, 0.0, 1.0)\n"))
      << trace;
  const Outcome helper = shell("spry render ramp.frag --size 3x2 --trace 3,1");
  EXPECT_EQ(helper.out.find("ramp.frag:"), std::string::npos);
  EXPECT_EQ(helper.err, "warning: nothing was traced, because no invocation or pixel 3,1 ran\n");
}

TEST_F(Inspecting, FindingsAreShownBesideAFailedExpectationAndAfterATimeout) {
  const std::string finding =
      "divide.comp:6: invocation (0,0,0) makes an infinity from finite values: 1.0 / 0.0 = inf\n"
      "    6 |   v[0] = 1 / v[0];\n";
  const std::string run = "spry run divide.comp --groups 1 --find-nan ";
  EXPECT_EQ(output_of(run + "v=[2,0,0]", 0), "start\nv = [0.5, 0.0, 0.0]\n");
  EXPECT_EQ(output_of(run + "v=zeros:3", 1), "start\nv = [inf, 0.0, 0.0]\n" + finding);
  EXPECT_NE(output_of(run + "v=zeros:3 --expect v=zeros", 1).find(finding + "v differs"), std::string::npos);
  EXPECT_EQ(output_of(run + "v=[0,1,0] --timeout 0.2", 1), "start\n" + finding);

  const Json json = Json::parse(output_of(run + "v=[0,1,0] --timeout 0.2 --json", 1));
  EXPECT_EQ(json["log"], Json::array({"start"}));
  ASSERT_EQ(json["findings"].size(), 1U);
  const Json expected = Json::parse(
      R"({"kind": "non-finite", "file": "divide.comp", "line": 6, "variable": "", "invocation": [0, 0, 0], "count": 1})");
  for (const auto& [key, value] : expected.items()) EXPECT_EQ(json["findings"][0][key], value) << key;
}

TEST_F(Inspecting, AFindingFailsItsOwnScriptAlone) {
  for (const auto& [name, groups] : {std::pair("a-past.amber", "3"), std::pair("b-sound.amber", "2")}) {
    scratch.write(name, std::string(R"(#!amber
SHADER compute fill GLSL
#version 450
layout(binding = 0) buffer Values { int v[]; };
void main() { v[gl_WorkGroupID.x] = 1; }
END
BUFFER values DATA_TYPE int32 DATA 0 0 END
PIPELINE compute fills
  ATTACH fill
  BIND BUFFER values AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN fills )") + groups + " 1 1\n");
  }
  EXPECT_EQ(shell("spry test .").status, 0);
  const Json results = Json::parse(output_of("spry test . --check --json", 1))["results"];
  EXPECT_EQ(results[0]["status"], "fail");
  EXPECT_NE(results[0]["message"].get<std::string>().find("a-past.amber:5: "), std::string::npos);
  EXPECT_EQ(results[0]["findings"][0]["kind"], "out-of-bounds");
  EXPECT_EQ(results[0]["findings"][0]["invocation"], Json({2, 0, 0}));
  EXPECT_EQ(results[1]["status"], "pass");
}

}  // namespace
}  // namespace spry::testing
