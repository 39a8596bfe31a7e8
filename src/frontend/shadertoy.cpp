#include "frontend/shadertoy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "spirv/writer.hpp"

namespace spry::frontend {
namespace {

/// Keywords and functions that Vulkan's GLSL has and WebGL's lacks, so that authors use the names for their own.
constexpr std::string_view vulkan_only_names[] = {"buffer",
                                                  "shared",
                                                  "precise",
                                                  "sampler",
                                                  "texture1D",
                                                  "texture2D",
                                                  "texture3D",
                                                  "textureCube",
                                                  "fma",
                                                  "frexp",
                                                  "ldexp",
                                                  "bitCount",
                                                  "bitfieldExtract",
                                                  "bitfieldInsert",
                                                  "bitfieldReverse",
                                                  "findLSB",
                                                  "findMSB",
                                                  "uaddCarry",
                                                  "usubBorrow",
                                                  "umulExtended",
                                                  "imulExtended",
                                                  "packUnorm4x8",
                                                  "unpackUnorm4x8",
                                                  "packSnorm4x8",
                                                  "unpackSnorm4x8",
                                                  "textureGather",
                                                  "textureQueryLod",
                                                  "textureQueryLevels",
                                                  "dFdxFine",
                                                  "dFdyFine",
                                                  "fwidthFine"};

// Shadertoy's Y points up. The extension is what lets a macro's name start with `gl_` or `GL_`.
constexpr std::string_view declarations = R"(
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
layout(constant_id = 2046) const bool shadertoy_keeps_alpha = false;
void shadertoy_finish(vec4 color) { shadertoy_color = vec4(color.rgb, shadertoy_keeps_alpha ? color.a : 1.0); }
#ifndef GL_ES
#define GL_ES 1
#endif
#define gl_FragCoord shadertoy_position
#define dFdy(value) (-dFdy(value))
#define HW_PERFORMANCE 1
)";

bool defines_macro(std::string_view text, std::string_view name) {
  constexpr std::string_view directive = "define";
  for (std::size_t at = text.find(directive); at != std::string_view::npos; at = text.find(directive, at + 1)) {
    std::string_view rest = text.substr(at + directive.size());
    rest.remove_prefix(std::min(rest.find_first_not_of(" \t"), rest.size()));
    if (rest.substr(0, rest.find_first_of(" \t\n(")) == name) return true;
  }
  return false;
}

}  // namespace

std::string shadertoy_preamble(std::string_view text) {
  std::string preamble(declarations);
  for (const std::string_view name : vulkan_only_names) {
    if (text.find(name) == std::string_view::npos || defines_macro(text, name)) continue;
    preamble += fmt::format("#define {0} shadertoy_{0}\n", name);
  }
  // On a desktop, WebGL computes every float in 32 bits, and Vulkan's drivers would not.
  for (const std::string_view precision : {"lowp", "mediump"}) {
    if (!defines_macro(text, precision)) preamble += fmt::format("#define {} highp\n", precision);
  }
  return preamble;
}

// One line, whose names none of the author's macros is likely to change. An error shows it where a block is left open.
const std::string_view shadertoy_ending =
    "\n/* spry adds this line; is a brace missing above? */ void main() { vec4 shadertoy_result; shadertoy_start(); "
    "mainImage(shadertoy_result, shadertoy_pixel()); shadertoy_finish(shadertoy_result); }\n";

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
