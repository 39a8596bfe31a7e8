#include <algorithm>
#include <tuple>

#include "device/vulkan/pipeline.hpp"
#include "device/vulkan/texture.hpp"

namespace spry::device::vulkan {
namespace {

// Our enumerations are in Vulkan's order.
static_assert(static_cast<int>(Topology::triangle_fan) == VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN);
static_assert(static_cast<int>(PolygonMode::point) == VK_POLYGON_MODE_POINT);
static_assert(static_cast<int>(CullMode::both) == VK_CULL_MODE_FRONT_AND_BACK);
static_assert(static_cast<int>(FrontFace::clockwise) == VK_FRONT_FACE_CLOCKWISE);
static_assert(static_cast<int>(BlendFactor::source_alpha_saturate) == VK_BLEND_FACTOR_SRC_ALPHA_SATURATE);
static_assert(static_cast<int>(BlendOperation::max) == VK_BLEND_OP_MAX);
static_assert(static_cast<int>(StencilOperation::decrement_wrap) == VK_STENCIL_OP_DECREMENT_AND_WRAP);

std::vector<Shader> shaders_of(const RenderDescription& description) {
  if (!description.fragment) return {description.vertex};
  return {description.vertex, *description.fragment};
}

void require_features(const RenderState& state, const Adapter& adapter) {
  if (!adapter.draws) unsupported("the queue that spry has on {} cannot draw", adapter.info.id);
  adapter.require("dynamicRendering", "drawing");
  if (state.polygon_mode != PolygonMode::fill) adapter.require("fillModeNonSolid", "drawing edges or corners");
  if (state.line_width != 1) adapter.require("wideLines", "a line width other than 1");
  // A driver would clamp it without a word.
  if (const float most = adapter.properties.limits.lineWidthRange[1]; state.line_width > most) {
    unsupported("lines on {} are at most {} wide, not {}", adapter.info.id, most, state.line_width);
  }
  if (state.depth_clamp) adapter.require("depthClamp", "clamping depth");
  if (state.depth_bias.clamp != 0) adapter.require("depthBiasClamp", "clamping the depth bias");
  if (state.sample_shading) adapter.require("sampleRateShading", "sample shading");
  const bool list =
      state.topology == Topology::points || state.topology == Topology::lines || state.topology == Topology::triangles;
  if (state.primitive_restart && list) adapter.require("primitiveTopologyListRestart", "restarting a list");
  const auto differ = [](const ColorTarget& left, const ColorTarget& right) {
    return left.blend != right.blend || left.write_mask != right.write_mask;
  };
  if (std::ranges::adjacent_find(state.targets, differ) != state.targets.end()) {
    adapter.require("independentBlend", "blending targets differently");
  }
}

void require_portable(const RenderState& state, const Adapter& adapter) {
  if (state.topology == Topology::triangle_fan) adapter.require_in_subset("triangleFans", "a fan");
  if (state.polygon_mode == PolygonMode::point) adapter.require_in_subset("pointPolygons", "drawing corners");
  const auto masks_and_reference = [](const StencilFace& face) {
    return std::tuple(face.compare_mask, face.write_mask, face.reference);
  };
  if (masks_and_reference(state.stencil_front) != masks_and_reference(state.stencil_back)) {
    adapter.require_in_subset("separateStencilMaskRef", "a stencil reference or mask for each face");
  }
  for (const ColorTarget& target : state.targets) {
    const Blend blend = target.blend.value_or(Blend{});
    for (const BlendFactor factor : {blend.color.source, blend.color.destination}) {
      if (factor != BlendFactor::constant_alpha && factor != BlendFactor::one_minus_constant_alpha) continue;
      adapter.require_in_subset("constantAlphaColorBlendFactors", "blending colours by the constant's alpha");
    }
  }
}

void require_target(const std::string& name, VkFormatFeatureFlags needed, std::string_view action,
                    const Adapter& adapter) {
  if (name.empty()) return;
  const VkFormat format = to_vulkan(stored_format(adapter, name));
  if ((adapter.format_properties(format).optimalTilingFeatures & needed) == 0) {
    unsupported("{} cannot {} the format {}", adapter.info.id, action, name);
  }
}

void require_targets(const RenderState& state, const Adapter& adapter) {
  if (state.samples != 1 && state.samples != 4) unsupported("a pipeline has 1 or 4 samples, not {}", state.samples);
  if (state.targets.size() > adapter.info.limits.color_targets) {
    unsupported("{} draws to at most {} targets at once, not {}", adapter.info.id, adapter.info.limits.color_targets,
                state.targets.size());
  }
  for (const ColorTarget& target : state.targets) {
    require_target(target.format, VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT, "draw colours in", adapter);
    if (target.blend) require_target(target.format, VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BLEND_BIT, "blend", adapter);
  }
  require_target(state.depth_format, VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT, "keep depth in", adapter);
}

void require_vertex_layouts(const std::vector<VertexLayout>& layouts, const Adapter& adapter) {
  const VkPhysicalDeviceLimits& limits = adapter.properties.limits;
  const auto at_most = [&](std::string_view what, std::uint64_t value, std::uint32_t most) {
    if (value > most) unsupported("{} on {} is at most {}, not {}", what, adapter.info.id, most, value);
  };
  at_most("the number of vertex buffers", layouts.size(), limits.maxVertexInputBindings);
  for (const VertexLayout& layout : layouts) {
    at_most("a vertex's stride", layout.stride, limits.maxVertexInputBindingStride);
    if (layout.stride % adapter.vertex_stride_alignment != 0) {
      unsupported("a vertex's stride on {} is a multiple of {}, not {}", adapter.info.id,
                  adapter.vertex_stride_alignment, layout.stride);
    }
    for (const VertexAttribute& attribute : layout.attributes) {
      if (attribute.offset + format::named(attribute.format).bytes > layout.stride) {
        adapter.require_in_subset("vertexAttributeAccessBeyondStride", "a vertex input that ends past its stride");
      }
      at_most("a vertex input's location", attribute.location, limits.maxVertexInputAttributes - 1);
      at_most("a vertex input's offset", attribute.offset, limits.maxVertexInputAttributeOffset);
      const VkFormat format = to_vulkan(format::named(attribute.format));
      if ((adapter.format_properties(format).bufferFeatures & VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT) == 0) {
        unsupported("{} cannot read vertices in the format {}", adapter.info.id, attribute.format);
      }
    }
  }
}

/// Drivers index tables by location without checking it.
void require_locations(const std::vector<InterfaceVariable>& variables, std::uint32_t most, const Shader& shader,
                       const Adapter& adapter) {
  for (const InterfaceVariable& variable : variables) {
    if (!variable.location) continue;
    const Layout& layout = *variable.layout;
    const bool several = layout.kind == Layout::Kind::array || layout.kind == Layout::Kind::matrix;
    const std::uint64_t count = std::max(several ? layout.length : 1, (layout.size + 15) / 16);
    if (*variable.location + count > most) {
      unsupported(R"({}: "{}" reaches location {}, but {} has only {} locations there)", shader.module->name(),
                  variable.name, *variable.location + count - 1, adapter.info.id, most);
    }
  }
}

VkPipelineColorBlendAttachmentState blend_state(const ColorTarget& target) {
  const Blend blend = target.blend.value_or(Blend{});
  VkColorComponentFlags mask = 0;
  for (std::size_t i = 0; i < 4; ++i) mask |= target.write_mask[i] ? 1U << i : 0;
  return {target.blend.has_value(),
          static_cast<VkBlendFactor>(blend.color.source),
          static_cast<VkBlendFactor>(blend.color.destination),
          static_cast<VkBlendOp>(blend.color.operation),
          static_cast<VkBlendFactor>(blend.alpha.source),
          static_cast<VkBlendFactor>(blend.alpha.destination),
          static_cast<VkBlendOp>(blend.alpha.operation),
          mask};
}

VkStencilOpState stencil_state(const StencilFace& face) {
  return {static_cast<VkStencilOp>(face.fail),
          static_cast<VkStencilOp>(face.pass),
          static_cast<VkStencilOp>(face.depth_fail),
          static_cast<VkCompareOp>(face.compare),
          face.compare_mask,
          face.write_mask,
          face.reference};
}

VkPipelineRasterizationStateCreateInfo raster_state(const RenderState& state) {
  return {.sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
          .depthClampEnable = state.depth_clamp,
          .polygonMode = static_cast<VkPolygonMode>(state.polygon_mode),
          .cullMode = static_cast<VkCullModeFlags>(state.cull_mode),
          .frontFace = static_cast<VkFrontFace>(state.front_face),
          .depthBiasEnable = state.depth_bias != DepthBias{},
          .depthBiasConstantFactor = state.depth_bias.constant,
          .depthBiasClamp = state.depth_bias.clamp,
          .depthBiasSlopeFactor = state.depth_bias.slope,
          .lineWidth = state.line_width};
}

struct VertexInput {
  explicit VertexInput(const std::vector<VertexLayout>& layouts) {
    for (const VertexLayout& layout : layouts) {
      const auto number = static_cast<std::uint32_t>(buffers.size());
      buffers.push_back(
          {number, layout.stride, layout.per_instance ? VK_VERTEX_INPUT_RATE_INSTANCE : VK_VERTEX_INPUT_RATE_VERTEX});
      for (const VertexAttribute& attribute : layout.attributes) {
        attributes.push_back(
            {attribute.location, number, to_vulkan(format::named(attribute.format)), attribute.offset});
      }
    }
    state.vertexBindingDescriptionCount = buffers.size();
    state.pVertexBindingDescriptions = buffers.data();
    state.vertexAttributeDescriptionCount = attributes.size();
    state.pVertexAttributeDescriptions = attributes.data();
  }

  std::vector<VkVertexInputBindingDescription> buffers;
  std::vector<VkVertexInputAttributeDescription> attributes;
  VkPipelineVertexInputStateCreateInfo state{VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
};

struct Outputs {
  Outputs(const RenderState& state, const Adapter& adapter) {
    for (const ColorTarget& target : state.targets) {
      colors.push_back(target.format.empty() ? VK_FORMAT_UNDEFINED : to_vulkan(format::named(target.format)));
      blends.push_back(blend_state(target));
    }
    formats.colorAttachmentCount = blend.attachmentCount = colors.size();
    formats.pColorAttachmentFormats = colors.data();
    blend.pAttachments = blends.data();
    std::ranges::copy(state.blend_constant, blend.blendConstants);
    if (state.depth_format.empty()) return;

    const format::Format& stored = stored_format(adapter, state.depth_format);
    if (stored.depth) formats.depthAttachmentFormat = to_vulkan(stored);
    if (stored.stencil) formats.stencilAttachmentFormat = to_vulkan(stored);
    depth.depthTestEnable = stored.depth;
    depth.depthWriteEnable = stored.depth && state.depth_write;
    depth.depthCompareOp = static_cast<VkCompareOp>(state.depth_compare);
    depth.stencilTestEnable = stored.stencil;
    depth.front = stencil_state(state.stencil_front);
    depth.back = stencil_state(state.stencil_back);
  }

  std::vector<VkFormat> colors;
  std::vector<VkPipelineColorBlendAttachmentState> blends;
  VkPipelineRenderingCreateInfo formats{VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO};
  VkPipelineColorBlendStateCreateInfo blend{VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO};
  VkPipelineDepthStencilStateCreateInfo depth{VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO};
};

}  // namespace

VulkanRenderPipeline::VulkanRenderPipeline(std::shared_ptr<Context> context, const RenderDescription& description)
    : Pipeline(std::move(context), shaders_of(description)),
      state_(description.state),
      vertex_layouts_(description.vertex_layouts) {
  const Adapter& adapter = this->context().adapter;
  const VkPhysicalDeviceLimits& limits = adapter.properties.limits;
  require_features(state_, adapter);
  require_portable(state_, adapter);
  require_targets(state_, adapter);
  require_vertex_layouts(vertex_layouts_, adapter);
  const Shader& vertex = description.vertex;
  require_locations(vertex.entry().outputs, limits.maxVertexOutputComponents / 4, vertex, adapter);
  if (const auto& fragment = description.fragment) {
    require_locations(fragment->entry().inputs, limits.maxFragmentInputComponents / 4, *fragment, adapter);
    require_locations(fragment->entry().outputs, limits.maxFragmentOutputAttachments, *fragment, adapter);
  }
  build_now();
}

VkResult VulkanRenderPipeline::create(VkPipelineLayout layout, VkPipelineCache cache, VkPipeline* pipeline) const {
  const std::vector<VkPipelineShaderStageCreateInfo> shaders = stages();
  const VertexInput input(vertex_layouts_);
  const Outputs outputs(state_, context().adapter);
  const VkPipelineInputAssemblyStateCreateInfo assembly{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
      .topology = static_cast<VkPrimitiveTopology>(state_.topology),
      .primitiveRestartEnable = state_.primitive_restart};
  const VkPipelineViewportStateCreateInfo viewport{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, .viewportCount = 1, .scissorCount = 1};
  const VkPipelineRasterizationStateCreateInfo raster = raster_state(state_);
  const VkPipelineMultisampleStateCreateInfo samples{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
      .rasterizationSamples = static_cast<VkSampleCountFlagBits>(state_.samples),
      .sampleShadingEnable = state_.sample_shading,
      .minSampleShading = 1};
  constexpr VkDynamicState set_by_draws[] = {VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR};
  const VkPipelineDynamicStateCreateInfo dynamic{.sType = VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
                                                 .dynamicStateCount = std::size(set_by_draws),
                                                 .pDynamicStates = set_by_draws};
  const VkGraphicsPipelineCreateInfo creation{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                              .pNext = &outputs.formats,
                                              .stageCount = static_cast<std::uint32_t>(shaders.size()),
                                              .pStages = shaders.data(),
                                              .pVertexInputState = &input.state,
                                              .pInputAssemblyState = &assembly,
                                              .pViewportState = &viewport,
                                              .pRasterizationState = &raster,
                                              .pMultisampleState = &samples,
                                              .pDepthStencilState = &outputs.depth,
                                              .pColorBlendState = &outputs.blend,
                                              .pDynamicState = &dynamic,
                                              .layout = layout};
  return context().api.CreateGraphicsPipelines(context().device, cache, 1, &creation, nullptr, pipeline);
}

}  // namespace spry::device::vulkan
