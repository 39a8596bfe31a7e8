// The drawing commands of both syntaxes.
#include "amber/scripts.hpp"

namespace spry::testing {
namespace {

class Draws : public Scripts {
 protected:
  /// `p` draws into 8 by 8 pixels of `out`, in the colour and at the depth that its constants give.
  static std::string pipeline(const std::string& settings, const std::string& color = "out AS color LOCATION 0") {
    return "PIPELINE graphics p\nATTACH vs\nATTACH fs\nBIND BUFFER " + color + "\nFRAMEBUFFER_SIZE 8 8\n" + settings +
           "\nEND\n";
  }

  static std::string expect(const std::string& place, const std::string& size, const std::string& color) {
    return "EXPECT out IDX " + place + " SIZE " + size + " EQ_RGBA " + color + "\n";
  }

  const std::string target = "BUFFER out FORMAT B8G8R8A8_UNORM\n";
  const std::string shaders = R"(SHADER vertex vs GLSL
#version 450
layout(constant_id = 0) const float depth = 0.5;
layout(location = 0) in vec2 position;
void main() { gl_Position = vec4(position, depth, 1); }
END
SHADER fragment fs GLSL
#version 450
layout(constant_id = 0) const float green = 0;
layout(location = 0) out vec4 color;
void main() { color = vec4(1, green, 0, 0.2); }
END
)";
  const std::string red = "255 0 0 51";
  const std::string yellow = "255 255 0 51";
  const std::string untouched = "0 0 0 0";
};
SPRY_ON_EACH_DEVICE(Draws);

TEST_P(Draws, RectanglesAndGridsCoverJustTheirPixels) {
  const std::string script = shaders + target + pipeline("") +
                             "CLEAR_COLOR p 0 0 255 255\nCLEAR p\nRUN p DRAW_RECT POS 1 2 SIZE 3 2\n"
                             "RUN p DRAW_GRID POS 0 6 SIZE 8 2 CELLS 3 2\n";
  EXPECT_EQ(amber(script + expect("1 2", "3 2", red) + expect("0 6", "8 2", red) + expect("0 4", "8 2", "0 0 255 255") +
                  "EXPECT out IDX 0 0 SIZE 8 2 EQ_RGB 0 0 250 TOLERANCE 3%\nEXPECT out IDX 0 EQ 255 0 0 255"),
            "pass");
  EXPECT_THAT(amber(script + expect("1 2", "4 2", red)),
              HasSubstr("out at (4, 2): expected 255 0 0 51, got 0 0 255 255 (2 of 8 pixels wrong)"));
  EXPECT_THAT(amber(script + expect("1 2", "8 1", red)),
              HasSubstr("expected 8x1 pixels at (1, 2) of out, which is 8x8"));
}

TEST_P(Draws, ArraysTakeIndicesInstancesAndLayouts) {
  EXPECT_EQ(
      amber(shaders + target + R"(SHADER vertex moved GLSL
#version 450
layout(location = 0) in vec2 position;
layout(location = 1) in float shift;
void main() { gl_Position = vec4(position.x + shift, position.y, 0, 1); }
END
BUFFER corners DATA_TYPE float DATA 9 9 9  9 -1 -1  9 -0.75 -1  9 -1 1  9 -0.75 1 END
BUFFER shifts DATA_TYPE float DATA 0 0.5 1 END
BUFFER order DATA_TYPE uint16 DATA 0 1 2 3 0 END
)" +
            pipeline("ATTACH moved\nVERTEX_DATA corners LOCATION 0 FORMAT R32G32_SFLOAT OFFSET 4 STRIDE 12\n"
                     "VERTEX_DATA shifts LOCATION 1 RATE instance\nINDEX_DATA order") +
            "RUN p DRAW_ARRAY AS TRIANGLE_STRIP INDEXED START_IDX 1 START_INSTANCE 1 INSTANCE_COUNT 2\n" +
            expect("0 0", "2 8", untouched) + expect("2 0", "1 8", red) + expect("3 0", "1 8", untouched) +
            expect("4 0", "1 8", red) + "RUN p DRAW_ARRAY AS TRIANGLE_STRIP START_IDX 1\n" + expect("0 0", "1 8", red)),
      "pass");
}

TEST_P(Draws, DepthIsTestedAndWrittenOnlyWhenTurnedOn) {
  const auto script = [&](const std::string& test) {
    const std::string depth =
        "BIND BUFFER z AS depth_stencil\nDEPTH\nTEST " + test + "\nWRITE on\nCOMPARE_OP less\nEND";
    return shaders + target + "BUFFER z FORMAT D32_SFLOAT\n" + pipeline(depth) +
           "PIPELINE graphics far\nATTACH vs SPECIALIZE 0 AS float 0.75\nATTACH fs SPECIALIZE 0 AS float 1\n"
           "BIND BUFFER out AS color LOCATION 0\nFRAMEBUFFER_SIZE 8 8\n" +
           depth +
           "\nEND\n"
           "CLEAR_DEPTH p 0.875\nCLEAR p\nRUN p DRAW_RECT POS 0 0 SIZE 4 8\nRUN far DRAW_RECT POS 0 0 SIZE 7 8\n" +
           expect("4 0", "3 8", yellow);
  };
  EXPECT_EQ(amber(script("on") + expect("0 0", "4 8", red) + "EXPECT z IDX 12 EQ 0.5 0.75 0.75 0.75 0.875"), "pass");
  EXPECT_EQ(amber(script("off") + expect("0 0", "4 8", yellow) + "EXPECT z IDX 12 EQ 0.875 0.875"), "pass");
}

TEST_P(Draws, StencilBlendAndViewportApply) {
  EXPECT_EQ(
      amber(shaders + target + "BUFFER z FORMAT D32_SFLOAT_S8_UINT\n" +
            pipeline(
                "BIND BUFFER z AS depth_stencil\nVIEWPORT 4 0 SIZE 4 8\n"
                "STENCIL front_and_back\nTEST on\nCOMPARE_OP greater\nREFERENCE 5\nPASS_OP increment_and_clamp\nEND\n"
                "BLEND\nSRC_COLOR_FACTOR src_alpha\nDST_COLOR_FACTOR one\nEND") +
            "CLEAR_STENCIL p 3\nCLEAR p\nREPEAT 4\nRUN p DRAW_RECT POS 0 0 SIZE 8 8\nEND\n" +
            expect("0 0", "4 8", untouched) + expect("4 0", "4 8", "102 0 0 51")),
      "pass");
}

TEST_P(Draws, SamplesAreResolved) {
  const std::string script =
      shaders + "BUFFER out FORMAT R8G8B8A8_UNORM SAMPLES 4\nBUFFER mean FORMAT R8G8B8A8_UNORM\n" +
      pipeline("BIND BUFFER mean AS resolve\nVIEWPORT 0 0 SIZE 4 8") + "CLEAR p\nRUN p DRAW_RECT POS 0 0 SIZE 1 8\n";
  EXPECT_EQ(amber(script + "EXPECT mean IDX 0 0 SIZE 1 8 EQ_RGB 128 0 0 TOLERANCE 1%"), "pass");
  EXPECT_THAT(amber(script + "EXPECT out IDX 0 EQ 0"), HasSubstr("out is multisampled"));
}

TEST_P(Draws, ALevelIsDrawnAndThenSampled) {
  EXPECT_EQ(
      amber(shaders + target +
            "BUFFER levels FORMAT R8G8B8A8_UNORM MIP_LEVELS 2\nSAMPLER near\n"
            "SHADER fragment copy GLSL\n#version 450\nlayout(binding = 0) uniform sampler2D t;\n"
            "layout(location = 2) out vec4 color;\n"
            "void main() { color = texelFetch(t, ivec2(gl_FragCoord.xy), 0); }\nEND\n" +
            pipeline("", "levels AS color LOCATION 0 BASE_MIP_LEVEL 1") +
            "SHADER vertex plain PASSTHROUGH\nPIPELINE graphics q\nATTACH plain\nATTACH copy\nFRAMEBUFFER_SIZE 8 8\n"
            "BIND BUFFER out AS color LOCATION 2" +
            bound("levels", "combined_image_sampler SAMPLER near", 0) +
            " BASE_MIP_LEVEL 1\nEND\nRUN p DRAW_RECT POS 0 0 SIZE 8 4\nRUN q DRAW_RECT POS 0 0 SIZE 8 8\n" +
            expect("0 0", "8 4", red) + expect("0 4", "8 4", untouched) +
            "EXPECT levels IDX 0 0 SIZE 16 16 EQ_RGB 0 0 0"),
      "pass");
}

TEST_P(Draws, VkScriptDrawsWithTheStateOfItsLine) {
  const std::string script = R"([require]
fbsize 8 4
framebuffer R32G32B32A32_SFLOAT
[vertex shader passthrough]
[fragment shader]
#version 450
layout(push_constant) uniform P { vec4 given; };
layout(location = 0) out vec4 color;
void main() { color = given; }
[vertex data]
0/byte/vec2
0 -127
127 -127 # a comment
0 127
127 127
[indices]
0 1 2
2 1 3
[test]
clear color 1 2 3 4
clear
uniform vec4 0 5 6 7 8
draw rect ortho 0 0 2 4
colorWriteMask VK_COLOR_COMPONENT_R_BIT | VK_COLOR_COMPONENT_A_BIT
draw arrays indexed GL_TRIANGLES 0 6
cullMode VK_CULL_MODE_FRONT_AND_BACK
draw rect -1 -1 2 2
cullMode VK_CULL_MODE_NONE
rasterizerDiscardEnable true
draw rect -1 -1 2 2
probe rect rgba (0, 0, 2, 4) (5, 6, 7, 8)
probe rgb (2, 3) (1, 2, 3)
relative probe rect rgba (0.5, 0, 0.5, 1) (5, 2, 3, 8)
)";
  EXPECT_EQ(vk(script), "pass");
  EXPECT_THAT(vk(script + "probe all rgb 5 6 7"),
              StartsWith("fail t:34: framebuffer at (2, 0): expected 5 6 7, got 1 2 3 (24 of 32 pixels wrong)"));
  EXPECT_THAT(vk(script + "logicOpEnable true"), StartsWith("skip t:34: "));
  EXPECT_THAT(vk(script + "draw arrays PATCH_LIST 0 3"), StartsWith("skip t:34: "));
}

}  // namespace
}  // namespace spry::testing
