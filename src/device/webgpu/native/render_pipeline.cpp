// A render state in WebGPU's terms.
#include <algorithm>
#include <cmath>
#include <deque>

#include "device/webgpu/native/formats.hpp"
#include "device/webgpu/native/pipeline.hpp"

namespace spry::device::webgpu {
namespace {

template <class Item, std::size_t Count, class Enum>
Item at(const Item (&items)[Count], Enum value) {
  return items[static_cast<std::size_t>(value)];
}

[[noreturn]] void refuse(std::string_view what) { unsupported("webgpu has no {}; try the cpu device", what); }

std::vector<Shader> shaders_of(const RenderDescription& description) {
  std::vector<Shader> shaders{description.vertex};
  if (description.fragment) shaders.push_back(*description.fragment);
  return shaders;
}

bool draws_triangles(const RenderState& state) { return state.topology >= Topology::triangles; }

bool can_fetch(const VertexLayout& layout, const WGPULimits& limits) {
  return layout.stride != 0 && layout.stride % 4 == 0 && layout.stride <= limits.maxVertexBufferArrayStride &&
         std::ranges::all_of(layout.attributes, [&](const VertexAttribute& attribute) {
           const format::Format& format = format::named(attribute.format);
           return vertex_format(format) && attribute.offset % std::min(format.bytes, 4U) == 0 &&
                  std::uint64_t{attribute.offset} + format.bytes <= layout.stride;
         });
}

/// WebGPU has no factor for the constant's alpha, so a blend that uses that gets it in every channel.
WGPUColor blend_constant_of(const RenderState& state) {
  bool by_color = false;
  bool by_alpha = false;
  for (const ColorTarget& target : state.targets) {
    if (!target.blend) continue;
    for (const BlendFactor factor : {target.blend->color.source, target.blend->color.destination}) {
      by_color |= factor == BlendFactor::constant || factor == BlendFactor::one_minus_constant;
      by_alpha |= factor == BlendFactor::constant_alpha || factor == BlendFactor::one_minus_constant_alpha;
    }
  }
  const auto [red, green, blue, alpha] = state.blend_constant;
  if (by_color && by_alpha && (red != alpha || green != alpha || blue != alpha)) {
    refuse("blend that uses both the constant's colour and its alpha");
  }
  return by_alpha ? WGPUColor{alpha, alpha, alpha, alpha} : WGPUColor{red, green, blue, alpha};
}

WGPUBlendComponent blend_component(const BlendEquation& equation) {
  constexpr WGPUBlendFactor factors[] = {WGPUBlendFactor_Zero,
                                         WGPUBlendFactor_One,
                                         WGPUBlendFactor_Src,
                                         WGPUBlendFactor_OneMinusSrc,
                                         WGPUBlendFactor_Dst,
                                         WGPUBlendFactor_OneMinusDst,
                                         WGPUBlendFactor_SrcAlpha,
                                         WGPUBlendFactor_OneMinusSrcAlpha,
                                         WGPUBlendFactor_DstAlpha,
                                         WGPUBlendFactor_OneMinusDstAlpha,
                                         WGPUBlendFactor_Constant,
                                         WGPUBlendFactor_OneMinusConstant,
                                         WGPUBlendFactor_Constant,
                                         WGPUBlendFactor_OneMinusConstant,
                                         WGPUBlendFactor_SrcAlphaSaturated};
  constexpr WGPUBlendOperation operations[] = {WGPUBlendOperation_Add, WGPUBlendOperation_Subtract,
                                               WGPUBlendOperation_ReverseSubtract, WGPUBlendOperation_Min,
                                               WGPUBlendOperation_Max};
  const WGPUBlendOperation operation = at(operations, equation.operation);
  if (equation.operation >= BlendOperation::min) return {operation, WGPUBlendFactor_One, WGPUBlendFactor_One};
  return {operation, at(factors, equation.source), at(factors, equation.destination)};
}

/// Takes each setting from a face that depends on it.
StencilFace shared_stencil(const RenderState& state) {
  std::optional<std::uint8_t> reference;
  std::optional<std::uint8_t> compare_mask;
  std::optional<std::uint8_t> write_mask;
  const auto agree = [](std::optional<std::uint8_t>& setting, std::uint8_t value, std::string_view name) {
    if (setting.value_or(value) != value) refuse(fmt::format("stencil {} for each face apart", name));
    setting = value;
  };
  const auto add = [&](const StencilFace& face) {
    const std::array operations{face.fail, face.depth_fail, face.pass};
    const bool compares = face.compare != Compare::always && face.compare != Compare::never;
    if (compares || std::ranges::count(operations, StencilOperation::replace) != 0)
      agree(reference, face.reference, "reference");
    if (compares) agree(compare_mask, face.compare_mask, "compare mask");
    if (std::ranges::count(operations, StencilOperation::keep) != 3) agree(write_mask, face.write_mask, "write mask");
  };
  if (!state.depth_format.empty() && format::named(state.depth_format).stencil) {
    if (!draws_triangles(state) || state.cull_mode != CullMode::front) add(state.stencil_front);
    if (draws_triangles(state) && state.cull_mode != CullMode::back) add(state.stencil_back);
  }
  return {.reference = reference.value_or(0),
          .compare_mask = compare_mask.value_or(0xFF),
          .write_mask = write_mask.value_or(0xFF)};
}

WGPUStencilFaceState stencil_face(const StencilFace& face) {
  constexpr WGPUStencilOperation operations[] = {
      WGPUStencilOperation_Keep,           WGPUStencilOperation_Zero,           WGPUStencilOperation_Replace,
      WGPUStencilOperation_IncrementClamp, WGPUStencilOperation_DecrementClamp, WGPUStencilOperation_Invert,
      WGPUStencilOperation_IncrementWrap,  WGPUStencilOperation_DecrementWrap};
  return {compare_function(face.compare), at(operations, face.fail), at(operations, face.depth_fail),
          at(operations, face.pass)};
}

WGPUPrimitiveState primitive_state(const RenderState& state, bool point_quads, WGPUIndexFormat restart) {
  // A fan's indices are rewritten as a list.
  constexpr WGPUPrimitiveTopology topologies[] = {
      WGPUPrimitiveTopology_PointList,    WGPUPrimitiveTopology_LineList,      WGPUPrimitiveTopology_LineStrip,
      WGPUPrimitiveTopology_TriangleList, WGPUPrimitiveTopology_TriangleStrip, WGPUPrimitiveTopology_TriangleList};
  // Where both faces are culled, the draw gets an empty scissor.
  constexpr WGPUCullMode cull_modes[] = {WGPUCullMode_None, WGPUCullMode_Front, WGPUCullMode_Back, WGPUCullMode_Back};
  return {.topology = at(topologies, point_quads ? Topology::triangles : state.topology),
          .stripIndexFormat = restart,
          .frontFace = state.front_face == FrontFace::clockwise ? WGPUFrontFace_CW : WGPUFrontFace_CCW,
          .cullMode = draws_triangles(state) ? at(cull_modes, state.cull_mode) : WGPUCullMode_None,
          .unclippedDepth = state.depth_clamp};
}

void require_expressible(const RenderState& state, const Context& context) {
  const PolygonMode mode = draws_triangles(state) ? state.polygon_mode : PolygonMode::fill;
  const bool lines =
      state.topology == Topology::lines || state.topology == Topology::line_strip || mode == PolygonMode::line;
  if (lines && state.line_width != 1) refuse("wide lines");
  if (state.depth_clamp && !context.has(WGPUFeatureName_DepthClipControl)) refuse("depth clamp here");
  if (mode == PolygonMode::line && !context.has(WGPUNativeFeature_PolygonModeLine)) refuse("polygon mode line here");
  if (mode == PolygonMode::point && !context.has(WGPUNativeFeature_PolygonModePoint)) refuse("polygon mode point here");
  const float bias = state.depth_bias.constant;
  if (draws_triangles(state) && !state.depth_format.empty() &&
      (bias != std::round(bias) || std::abs(bias) >= 0x1p31F)) {
    refuse(fmt::format("constant depth bias of {}, only whole numbers of 32 bits", bias));
  }
}

}  // namespace

WebRenderPipeline::WebRenderPipeline(std::shared_ptr<Context> context, const RenderDescription& description)
    : Variants(std::move(context), shaders_of(description)),
      description_(description),
      blend_constant_(blend_constant_of(description.state)),
      stencil_(shared_stencil(description.state)) {
  require_expressible(state(), this->context());
  point_quads_ = build_guess()->translation.point_quads;
}

WGPUDepthStencilState WebRenderPipeline::depth_and_stencil() const {
  const bool idle = state().depth_format.empty();
  const format::Format& format = format::named(idle ? idle_depth_format : state().depth_format);
  const bool depth = format.depth && !idle;
  const DepthBias bias = depth && draws_triangles(state()) ? state().depth_bias : DepthBias();
  const StencilFace& back = draws_triangles(state()) ? state().stencil_back : state().stencil_front;
  return {.format = texture_format(format),
          .depthWriteEnabled = depth && state().depth_write ? WGPUOptionalBool_True : WGPUOptionalBool_False,
          .depthCompare = compare_function(depth ? state().depth_compare : Compare::always),
          .stencilFront = stencil_face(format.stencil ? state().stencil_front : StencilFace()),
          .stencilBack = stencil_face(format.stencil ? back : StencilFace()),
          .stencilReadMask = format.stencil ? stencil_.compare_mask : 0U,
          .stencilWriteMask = format.stencil ? stencil_.write_mask : 0U,
          .depthBias = static_cast<std::int32_t>(bias.constant),
          .depthBiasSlopeScale = bias.slope,
          .depthBiasClamp = bias.clamp};
}

std::shared_ptr<const Pipeline> WebRenderPipeline::build(const Key& key) const {
  const WGPULimits& limits = context().limits;
  const std::vector<VertexLayout>& layouts = description_.vertex_layouts;
  std::vector<bool> pulled;
  std::size_t attribute_count = 0;
  for (const VertexLayout& layout : layouts) {
    attribute_count += layout.attributes.size();
    pulled.push_back(!can_fetch(layout, limits) || pulled.size() >= limits.maxVertexBuffers ||
                     attribute_count > limits.maxVertexAttributes);
  }
  wgsl::Translation translation = wgsl::translate(description_, pulled, key.contents, context().abilities);
  const bool has_colors =
      std::ranges::any_of(state().targets, [](const ColorTarget& each) { return !each.format.empty(); });
  // WebGPU takes the formats of colour targets from the fragment stage.
  if (has_colors && translation.stages.size() == 1) translation.stages.emplace_back("@fragment fn main() {}");
  auto pipeline = std::make_shared<Pipeline>(context(), std::move(translation), file());

  std::vector<WGPUVertexAttribute> attributes;
  attributes.reserve(attribute_count);
  std::vector<WGPUVertexBufferLayout> buffers;
  for (std::size_t i = 0; i < layouts.size(); ++i) {
    if (pipeline->translation.pulled[i]) continue;
    buffers.push_back({layouts[i].per_instance ? WGPUVertexStepMode_Instance : WGPUVertexStepMode_Vertex,
                       layouts[i].stride, layouts[i].attributes.size(), attributes.data() + attributes.size()});
    for (const VertexAttribute& attribute : layouts[i].attributes) {
      attributes.push_back({*vertex_format(format::named(attribute.format)), attribute.offset,
                            static_cast<std::uint32_t>(attributes.size())});
    }
  }
  std::deque<WGPUBlendState> blends;
  std::vector<WGPUColorTargetState> targets;
  for (const ColorTarget& wanted : state().targets) {
    const bool written = pipeline->translation.colors.contains(targets.size());
    WGPUColorTargetState& target = targets.emplace_back();
    if (!wanted.format.empty()) target.format = texture_format(format::named(wanted.format));
    if (!written) continue;
    for (std::size_t i = 0; i < 4; ++i) target.writeMask |= wanted.write_mask[i] ? 1U << i : 0;
    if (wanted.blend)
      target.blend = &blends.emplace_back(
          WGPUBlendState{blend_component(wanted.blend->color), blend_component(wanted.blend->alpha)});
  }
  const WGPUDepthStencilState depth = depth_and_stencil();
  const WGPUPrimitiveStateExtras extras{.chain = {.sType = static_cast<WGPUSType>(WGPUSType_PrimitiveStateExtras)},
                                        .polygonMode = static_cast<WGPUPolygonMode>(state().polygon_mode)};
  WGPUPrimitiveState primitive = primitive_state(state(), pipeline->translation.point_quads, key.restart);
  if (draws_triangles(state())) primitive.nextInChain = &extras.chain;
  pipeline->make_render(context(),
                        {.vertex = {.bufferCount = buffers.size(), .buffers = buffers.data()},
                         .primitive = primitive,
                         .depthStencil = has_colors && state().depth_format.empty() ? nullptr : &depth,
                         .multisample = {.count = state().samples}},
                        targets);
  return pipeline;
}

}  // namespace spry::device::webgpu
