#include "amber/parse/vk_state.hpp"

#include <strings.h>

#include "amber/parse/common.hpp"
#include "support/error.hpp"
#include "support/split.hpp"

namespace spry::amber {
namespace {

bool read_bool(Reader& reader) {
  const std::string word(reader.peek());
  const bool yes = ::strcasecmp(word.c_str(), "true") == 0;
  if (!yes && ::strcasecmp(word.c_str(), "false") != 0) reader.refuse("true or false");
  reader.expect(word);
  return yes;
}

void read_lacking_switch(Reader& reader, std::string_view feature) {
  if (read_bool(reader)) unsupported("spry has no {}", feature);
}

/// Flags are joined by bars, with spaces around them.
template <class Table>
unsigned read_flags(Reader& reader, const Table& flags, std::string_view prefix) {
  unsigned all = 0;
  do {
    all |= reader.choice(flags, prefix);
  } while (reader.accept("|") || !reader.at_end());
  return all;
}

void read_cull_mode(Reader& reader, FixedState& state) {
  constexpr Keyword<unsigned> faces[] = {{"none", 0}, {"front_bit", 1}, {"back_bit", 2}, {"front_and_back", 3}};
  constexpr std::array modes{CullMode::none, CullMode::front, CullMode::back, CullMode::both};
  state.render.cull_mode = modes[read_flags(reader, faces, "VK_CULL_MODE_")];
}

void read_write_mask(Reader& reader, FixedState& state) {
  constexpr Keyword<unsigned> channels[] = {{"r_bit", 1}, {"g_bit", 2}, {"b_bit", 4}, {"a_bit", 8}};
  const unsigned mask = reader.accept("0") ? 0 : read_flags(reader, channels, "VK_COLOR_COMPONENT_");
  for (std::size_t i = 0; i < state.write_mask.size(); ++i) state.write_mask[i] = (mask >> i & 1) != 0;
}

void read_front_face(Reader& reader, FixedState& state) {
  constexpr Keyword<FrontFace> faces[] = {{"counter_clockwise", FrontFace::counter_clockwise},
                                          {"clockwise", FrontFace::clockwise}};
  state.render.front_face = reader.choice(faces, "VK_FRONT_FACE_");
}

BlendFactor factor(Reader& reader) { return read_blend_factor(reader, "VK_BLEND_FACTOR_"); }
BlendOperation operation(Reader& reader) { return read_blend_operation(reader, "VK_BLEND_OP_"); }
Compare compare(Reader& reader) { return read_compare(reader, "VK_COMPARE_OP_"); }
StencilOperation stencil_operation(Reader& reader) { return read_stencil_operation(reader, "VK_STENCIL_OP_"); }

/// It matters only with logic operations, which spry lacks.
void read_logic_operation(Reader& reader, FixedState& /*state*/) {
  std::vector<Keyword<bool>> operations;
  for (const std::string_view name :
       parts_between("and and_inverted and_reverse clear copy copy_inverted equivalent invert nand "
                     "no_op nor or or_inverted or_reverse set xor",
                     " ")) {
    operations.emplace_back(name, true);
  }
  reader.choice(operations, "VK_LOGIC_OP_");
}

constexpr Keyword<void (*)(Reader&, FixedState&)> settings[] = {
    {"primitiveRestartEnable", [](auto& from, auto& to) { to.render.primitive_restart = read_bool(from); }},
    {"rasterizerDiscardEnable", [](auto& from, auto& to) { to.discard = read_bool(from); }},
    {"polygonMode", [](auto& from, auto& to) { to.render.polygon_mode = read_polygon_mode(from, "VK_POLYGON_MODE_"); }},
    {"frontFace", read_front_face},
    {"cullMode", read_cull_mode},
    {"lineWidth", [](auto& from, auto& to) { to.render.line_width = from.real("a width"); }},
    {"depthTestEnable", [](auto& from, auto& to) { to.depth_test = read_bool(from); }},
    {"depthWriteEnable", [](auto& from, auto& to) { to.render.depth_write = read_bool(from); }},
    {"depthCompareOp", [](auto& from, auto& to) { to.render.depth_compare = compare(from); }},
    {"depthClampEnable", [](auto& from, auto& to) { to.render.depth_clamp = read_bool(from); }},
    {"depthBiasEnable", [](auto& from, auto& to) { to.depth_bias = read_bool(from); }},
    {"depthBiasConstantFactor", [](auto& from, auto& to) { to.render.depth_bias.constant = from.real("a number"); }},
    {"depthBiasSlopeFactor", [](auto& from, auto& to) { to.render.depth_bias.slope = from.real("a number"); }},
    {"depthBiasClamp", [](auto& from, auto& to) { to.render.depth_bias.clamp = from.real("a number"); }},
    {"stencilTestEnable", [](auto& from, auto& to) { to.stencil_test = read_bool(from); }},
    {"blendEnable", [](auto& from, auto& to) { to.blending = read_bool(from); }},
    {"srcColorBlendFactor", [](auto& from, auto& to) { to.blend.color.source = factor(from); }},
    {"dstColorBlendFactor", [](auto& from, auto& to) { to.blend.color.destination = factor(from); }},
    {"colorBlendOp", [](auto& from, auto& to) { to.blend.color.operation = operation(from); }},
    {"srcAlphaBlendFactor", [](auto& from, auto& to) { to.blend.alpha.source = factor(from); }},
    {"dstAlphaBlendFactor", [](auto& from, auto& to) { to.blend.alpha.destination = factor(from); }},
    {"alphaBlendOp", [](auto& from, auto& to) { to.blend.alpha.operation = operation(from); }},
    {"colorWriteMask", read_write_mask},
    {"logicOpEnable", [](auto& from, auto&) { read_lacking_switch(from, "logic operations on colours"); }},
    {"depthBoundsTestEnable", [](auto& from, auto&) { read_lacking_switch(from, "depth bounds test"); }},
    {"logicOp", read_logic_operation},
    {"minDepthBounds", [](auto& from, auto&) { from.real("a depth"); }},
    {"maxDepthBounds", [](auto& from, auto&) { from.real("a depth"); }},
    {"topology", [](auto& from, auto&) { read_topology(from); }},  // Each draw has its own.
};

constexpr Keyword<void (*)(Reader&, StencilFace&)> face_settings[] = {
    {"compareOp", [](auto& from, auto& to) { to.compare = compare(from); }},
    {"failOp", [](auto& from, auto& to) { to.fail = stencil_operation(from); }},
    {"passOp", [](auto& from, auto& to) { to.pass = stencil_operation(from); }},
    {"depthFailOp", [](auto& from, auto& to) { to.depth_fail = stencil_operation(from); }},
    {"reference", [](auto& from, auto& to) { to.reference = from.count("a value"); }},
    {"compareMask", [](auto& from, auto& to) { to.compare_mask = from.count("a mask"); }},
    {"writeMask", [](auto& from, auto& to) { to.write_mask = from.count("a mask"); }},
};

}  // namespace

bool accept_state(Reader& reader, FixedState& state) {
  for (const auto& [keyword, read] : settings) {
    if (!reader.accept(keyword)) continue;
    read(reader, state);
    return true;
  }
  for (const auto& [keyword, read] : face_settings) {
    const bool front = reader.accept(fmt::format("front.{}", keyword));
    if (!front && !reader.accept(fmt::format("back.{}", keyword))) continue;
    read(reader, front ? state.render.stencil_front : state.render.stencil_back);
    return true;
  }
  return false;
}

}  // namespace spry::amber
