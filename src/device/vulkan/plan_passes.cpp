// Render passes and their draws, with dynamic rendering.

#include <algorithm>
#include <cmath>

#include "device/vulkan/plan.hpp"
#include "format/texel.hpp"

namespace spry::device::vulkan {
namespace {

/// Vulkan leaves a value that an integer format cannot hold undefined; we saturate it.
VkClearColorValue clear_value(const format::Format& format, const ClearColor& color) {
  std::array<std::byte, 32> texel{};
  format::encode(format, color, texel.data());
  const format::Color fitted = format::decode(format, texel.data());
  VkClearColorValue value{};
  for (std::size_t i = 0; i < 4; ++i) {
    if (format.kind() == ScalarKind::floating) {
      value.float32[i] = static_cast<float>(color[i]);
    } else {
      value.uint32[i] = static_cast<std::uint32_t>(std::llrint(fitted[i]));
    }
  }
  return value;
}

struct Attachments {
  std::vector<VkRenderingAttachmentInfo> colors;
  VkRenderingAttachmentInfo depth{VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO};
  VkRenderingAttachmentInfo stencil{VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO};

  void begin(const DeviceFunctions& api, VkCommandBuffer commands, const RenderPass& pass) const {
    const VkRenderingInfo rendering{.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                                    .renderArea = {{}, {pass.width, pass.height}},
                                    .layerCount = 1,
                                    .colorAttachmentCount = static_cast<std::uint32_t>(colors.size()),
                                    .pColorAttachments = colors.data(),
                                    .pDepthAttachment = depth.imageView != VK_NULL_HANDLE ? &depth : nullptr,
                                    .pStencilAttachment = stencil.imageView != VK_NULL_HANDLE ? &stencil : nullptr};
    api.CmdBeginRendering(commands, &rendering);
  }

  void stop_clearing() {
    for (VkRenderingAttachmentInfo& color : colors) color.loadOp = VK_ATTACHMENT_LOAD_OP_LOAD;
    depth.loadOp = stencil.loadOp = VK_ATTACHMENT_LOAD_OP_LOAD;
  }
};

/// Mesa 22's software driver ignores the layers of a pass's own resolve, so those get a command after the pass.
bool resolves_later(const ColorAttachment& color) {
  return color.resolve.texture && (color.surface.layer != 0 || color.resolve.layer != 0);
}

void require_viewport(const Viewport& viewport, const Context& context) {
  const VkPhysicalDeviceLimits& limits = context.limits();
  const auto inside = [&](float start, float length, std::uint32_t most) {
    return std::abs(length) <= static_cast<float>(most) &&
           std::min(start, start + length) >= limits.viewportBoundsRange[0] &&
           std::max(start, start + length) <= limits.viewportBoundsRange[1];
  };
  if (!inside(viewport.x, viewport.width, limits.maxViewportDimensions[0]) ||
      !inside(viewport.y, viewport.height, limits.maxViewportDimensions[1])) {
    bad_request("a viewport on {} is at most {}x{}, and lies between {} and {}", context.id(),
                limits.maxViewportDimensions[0], limits.maxViewportDimensions[1], limits.viewportBoundsRange[0],
                limits.viewportBoundsRange[1]);
  }
}

Indices widened(const TransientBuffer& narrow, bool restart) {
  TransientBuffer wide;
  for (const std::byte index : narrow.bytes) {
    wide.bytes.insert(wide.bytes.end(), {index, restart && index == std::byte{0xFF} ? index : std::byte{}});
  }
  return {std::move(wide), IndexType::uint16};
}

}  // namespace

VkRenderingAttachmentInfo Plan::attach(const Surface& surface, Uses& uses) {
  VkRenderingAttachmentInfo attachment{.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO};
  if (!surface.texture) return attachment;
  const VulkanTexture& texture =
      use(*surface.texture, surface.level, 1,
          VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT, true, uses);
  const auto type = texture.options().dimension == ImageDimension::one ? VK_IMAGE_VIEW_TYPE_1D : VK_IMAGE_VIEW_TYPE_2D;
  attachment.imageView = texture.view(type, {texture.aspects(), surface.level, 1, surface.layer, 1});
  attachment.imageLayout = VK_IMAGE_LAYOUT_GENERAL;
  return attachment;
}

void Plan::resolve(const ColorAttachment& color, const RenderPass& pass) {
  const Surface& target = color.resolve;
  Step step;
  const VulkanTexture& from = use(*color.surface.texture, 0, 1, VK_IMAGE_USAGE_TRANSFER_SRC_BIT, false, step.uses);
  const VulkanTexture& to = use(*target.texture, target.level, 1, VK_IMAGE_USAGE_TRANSFER_DST_BIT, true, step.uses);
  const bool slice = to.options().dimension == ImageDimension::three;
  const VkImageResolve region{.srcSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, color.surface.layer, 1},
                              .dstSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, target.level, slice ? 0 : target.layer, 1},
                              .dstOffset = {0, 0, static_cast<std::int32_t>(slice ? target.layer : 0)},
                              .extent = {pass.width, pass.height, 1}};
  step.record = [&api = context_.api, &from, &to, region](VkCommandBuffer commands) {
    api.CmdResolveImage(commands, from.handle(), VK_IMAGE_LAYOUT_GENERAL, to.handle(), VK_IMAGE_LAYOUT_GENERAL, 1,
                        &region);
  };
  steps_.push_back(std::move(step));
}

Plan::Recorder Plan::draw(const Draw& draw, Uses& uses) {
  const auto& pipeline = own<VulkanRenderPipeline>(context_, *draw.pipeline);
  require_viewport(draw.viewport, context_);
  const auto locate = [&](const GeometrySource& source, VkBufferUsageFlagBits usage) {
    const auto* range = std::get_if<BufferRange>(&source);
    if (range == nullptr) return place(std::get<TransientBuffer>(source).bytes, false);
    return range->size != 0 ? use(*range, usage, false, uses) : place({}, false);
  };
  std::vector<Slice> vertices;
  vertices.reserve(draw.vertices.size());
  for (const GeometrySource& source : draw.vertices) {
    vertices.push_back(locate(source, VK_BUFFER_USAGE_VERTEX_BUFFER_BIT));
  }

  Slice indices;
  VkIndexType index_type{};
  const auto use_indices = [&](const Indices& given) {
    constexpr VkIndexType types[] = {VK_INDEX_TYPE_UINT8_EXT, VK_INDEX_TYPE_UINT16, VK_INDEX_TYPE_UINT32};
    if (given.type == IndexType::uint8) context_.adapter.require("indexTypeUint8", "a resident of 8-bit indices");
    indices = locate(given.source, VK_BUFFER_USAGE_INDEX_BUFFER_BIT);
    index_type = types[static_cast<int>(given.type)];
  };
  if (draw.indices) {
    const auto* plain = std::get_if<TransientBuffer>(&draw.indices->source);
    if (plain != nullptr && draw.indices->type == IndexType::uint8) {
      use_indices(widened(*plain, pipeline.restarts()));  // Which any device takes.
    } else {
      use_indices(*draw.indices);
    }
  }

  ++counted_.draws;
  return [&api = context_.api, &draw, vertices = std::move(vertices), indices, index_type,
          bound = bind(pipeline, VK_PIPELINE_BIND_POINT_GRAPHICS, draw.arguments, uses)](VkCommandBuffer commands) {
    bound(commands);
    const auto& [x, y, width, height, min_depth, max_depth] = draw.viewport;
    const VkViewport viewport{x, y, width, height, min_depth, max_depth};
    api.CmdSetViewport(commands, 0, 1, &viewport);
    const VkRect2D scissor{{static_cast<std::int32_t>(draw.scissor.x), static_cast<std::int32_t>(draw.scissor.y)},
                           {draw.scissor.width, draw.scissor.height}};
    api.CmdSetScissor(commands, 0, 1, &scissor);
    for (std::uint32_t i = 0; i < vertices.size(); ++i) {
      api.CmdBindVertexBuffers(commands, i, 1, &vertices[i].buffer, &vertices[i].offset);
    }
    if (!draw.indices) return api.CmdDraw(commands, draw.count, draw.instances, draw.first, draw.first_instance);
    api.CmdBindIndexBuffer(commands, indices.buffer, indices.offset, index_type);
    api.CmdDrawIndexed(commands, draw.count, draw.instances, draw.first, draw.base_vertex, draw.first_instance);
  };
}

void Plan::add(const RenderPass& pass) {
  context_.adapter.require("dynamicRendering", "drawing");
  const VkPhysicalDeviceLimits& limits = context_.limits();
  const std::uint32_t most_targets = context_.adapter.info.limits.color_targets;
  if (pass.width > limits.maxFramebufferWidth || pass.height > limits.maxFramebufferHeight || most_targets == 0 ||
      pass.colors.size() > most_targets) {
    bad_request("a pass on {} draws at most {}x{} pixels to {} targets", context_.id(), limits.maxFramebufferWidth,
                limits.maxFramebufferHeight, most_targets);
  }
  Uses surfaces;
  Attachments attachments;
  for (const ColorAttachment& color : pass.colors) {
    VkRenderingAttachmentInfo& attachment = attachments.colors.emplace_back(attach(color.surface, surfaces));
    if (!color.surface.texture) continue;
    const format::Format& format = color.surface.texture->format();
    if (color.clear) {
      attachment.loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR;
      attachment.clearValue.color = clear_value(format, *color.clear);
    }
    if (color.resolve.texture && !resolves_later(color)) {
      attachment.resolveMode =
          format.kind() == ScalarKind::floating ? VK_RESOLVE_MODE_AVERAGE_BIT : VK_RESOLVE_MODE_SAMPLE_ZERO_BIT;
      attachment.resolveImageView = attach(color.resolve, surfaces).imageView;
      attachment.resolveImageLayout = VK_IMAGE_LAYOUT_GENERAL;
    }
  }
  if (const DepthAttachment& depth = pass.depth; depth.surface.texture) {
    VkRenderingAttachmentInfo attachment = attach(depth.surface, surfaces);
    attachment.clearValue.depthStencil = {depth.clear_depth.value_or(0), depth.clear_stencil.value_or(0)};
    if (depth.surface.texture->format().depth) attachments.depth = attachment;
    if (depth.surface.texture->format().stencil) attachments.stencil = attachment;
    if (depth.clear_depth) attachments.depth.loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR;
    if (depth.clear_stencil) attachments.stencil.loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR;
  }

  // No barrier can stand inside a pass, so it is split where a draw depends on an earlier one's stores.
  Uses part_uses = surfaces;
  std::vector<Recorder> part;
  const auto end_part = [&] {
    steps_.push_back({std::exchange(part_uses, surfaces),
                      [&api = context_.api, &pass, attachments, draws = std::exchange(part, {})](auto commands) {
                        attachments.begin(api, commands, pass);
                        for (const Recorder& record : draws) record(commands);
                        api.CmdEndRendering(commands);
                      }});
    attachments.stop_clearing();
  };
  Hazards hazards;
  for (const Draw& one : pass.draws) {
    Uses uses;
    Recorder record = draw(one, uses);
    if (hazards.need_barrier(uses)) end_part();
    part.push_back(std::move(record));
    part_uses.insert(part_uses.end(), uses.begin(), uses.end());
  }
  end_part();
  for (const ColorAttachment& color : pass.colors) {
    if (resolves_later(color)) resolve(color, pass);
  }
}

}  // namespace spry::device::vulkan
