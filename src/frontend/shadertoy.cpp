#include "frontend/shadertoy.hpp"

#include <map>

#include "spirv/writer.hpp"

namespace spry::frontend {

// Shadertoy's Y points up. The extension is what lets a macro's name start with `gl_`. The last macros free the names
// that are keywords for Vulkan but not for WebGL, and supply those of older shaders.
const std::string_view shadertoy_preamble = R"(
#extension GL_EXT_spirv_intrinsics : enable
layout(binding = 4) uniform Shadertoy {
  vec3 iResolution;
  float iTime;
  float iTimeDelta;
  float iFrameRate;
  int iFrame;
  float iSampleRate;
  vec4 iMouse;
  vec4 iDate;
  float iChannelTime[4];
};
layout(binding = 5) uniform ShadertoyChannels { vec3 iChannelResolution[4]; };
#ifndef iChannel0Type
#define iChannel0Type sampler2D
#endif
#ifndef iChannel1Type
#define iChannel1Type sampler2D
#endif
#ifndef iChannel2Type
#define iChannel2Type sampler2D
#endif
#ifndef iChannel3Type
#define iChannel3Type sampler2D
#endif
layout(binding = 0) uniform iChannel0Type iChannel0;
layout(binding = 1) uniform iChannel1Type iChannel1;
layout(binding = 2) uniform iChannel2Type iChannel2;
layout(binding = 3) uniform iChannel3Type iChannel3;
layout(location = 0) out vec4 shadertoy_color;
vec4 shadertoy_position;
void shadertoy_start() { shadertoy_position = vec4(gl_FragCoord.x, iResolution.y - gl_FragCoord.y, gl_FragCoord.zw); }
vec2 shadertoy_pixel() { return shadertoy_position.xy; }
void shadertoy_finish(vec4 color) { shadertoy_color = vec4(color.rgb, 1); }
#define gl_FragCoord shadertoy_position
#define dFdy(value) (-dFdy(value))
#define HW_PERFORMANCE 1
#define buffer shadertoy_buffer
#define shared shadertoy_shared
#define precise shadertoy_precise
#define sampler shadertoy_sampler
#define iGlobalTime iTime
#define texture2D texture
#define textureCube texture
)";

// One line, whose names none of the author's macros is likely to change.
const std::string_view shadertoy_ending =
    "\nvoid main() { vec4 shadertoy_result; shadertoy_start(); mainImage(shadertoy_result, shadertoy_pixel()); "
    "shadertoy_finish(shadertoy_result); }\n";

spirv::Module with_variables_zeroed(const spirv::Module& module) {
  const auto wants_zero = [](const spirv::Instruction& instruction) {
    return instruction.opcode == spv::OpVariable && instruction.operands.size() == 1 &&
           (instruction.operand(0) == spv::StorageClassFunction || instruction.operand(0) == spv::StorageClassPrivate);
  };
  spirv::Writer writer(module);
  std::map<spirv::Id, spirv::Id> zero_by_pointer_type;
  for (const spirv::Instruction& instruction : module.instructions()) {
    if (!wants_zero(instruction) || zero_by_pointer_type.contains(instruction.type)) continue;
    zero_by_pointer_type[instruction.type] = writer.new_id();
  }
  for (const spirv::Instruction& instruction : module.instructions()) {
    if (wants_zero(instruction)) {
      writer.add(spv::OpVariable, {instruction.type, instruction.result, instruction.operand(0),
                                   zero_by_pointer_type[instruction.type]});
      continue;
    }
    writer.copy(instruction);
    if (const auto zero = zero_by_pointer_type.find(instruction.result); zero != zero_by_pointer_type.end()) {
      writer.add(spv::OpConstantNull, {instruction.operand(1), zero->second});
    }
  }
  return writer.finish();
}

}  // namespace spry::frontend
