// The work that the runtime hands to a device. A command owns all that it refers to.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "device/texture.hpp"
#include "spry/render_state.hpp"

namespace spry::device {

class Buffer;
class ComputePipeline;
class RenderPipeline;

using Bytes = std::vector<std::byte>;

struct BufferRange {
  std::shared_ptr<Buffer> buffer;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

/// A plain host value, packed. The shader may write to it; nobody reads it back.
struct TransientBuffer {
  Bytes bytes;
};

struct TexelBuffer {
  BufferRange range;
  const format::Format* format = nullptr;
};

/// For a combined image sampler. A sampled or storage image takes a `TextureView`, and a sampler a `Sampler`.
struct SampledTexture {
  TextureView view;
  std::shared_ptr<Sampler> sampler;
};

using Resource =
    std::variant<BufferRange, TransientBuffer, TexelBuffer, TextureView, SampledTexture, std::shared_ptr<Sampler>>;

// These give null for a resource of another kind.
inline const TextureView* texture_view_in(const Resource& resource) {
  const auto* sampled = std::get_if<SampledTexture>(&resource);
  return sampled != nullptr ? &sampled->view : std::get_if<TextureView>(&resource);
}

inline const Sampler* sampler_in(const Resource& resource) {
  if (const auto* sampled = std::get_if<SampledTexture>(&resource)) return sampled->sampler.get();
  const auto* sampler = std::get_if<std::shared_ptr<Sampler>>(&resource);
  return sampler != nullptr ? sampler->get() : nullptr;
}

struct Slot {
  std::uint32_t set = 0;
  std::uint32_t binding = 0;
  std::vector<Resource> elements;  // One, or those of a descriptor array.
};

struct Arguments {
  std::vector<Slot> slots;  // One for each set and binding that the entry reaches, in ascending order.
  Bytes push_constants;
  std::vector<std::shared_ptr<Buffer>> referenced;  // Reached through buffer references.
  std::uint64_t shared_bytes = 0;                   // The size of a kernel's imported shared array.
};

struct Dispatch {
  std::shared_ptr<ComputePipeline> pipeline;
  Arguments arguments;
  std::array<std::uint32_t, 3> groups{};  // None is zero.
  std::uint32_t dimensions = 1;           // As in `Grid`.
};

struct WriteBuffer {
  std::shared_ptr<Buffer> buffer;
  std::uint64_t offset = 0;
  Bytes bytes;
};

/// The two ranges may overlap.
struct CopyBuffer {
  BufferRange from;
  std::shared_ptr<Buffer> to;
  std::uint64_t to_offset = 0;
};

struct WriteTexture {
  TextureRegion region;
  Bytes bytes;  // As many as the region takes.
};

/// Between regions of one size, format and dimension, which do not overlap.
struct CopyTexture {
  TextureRegion from;
  TextureRegion to;
};

/// Vertices or indices. Indices start at a multiple of their size.
using GeometrySource = std::variant<BufferRange, TransientBuffer>;

struct Indices {
  GeometrySource source;  // Holds all that the draw reads. Their values are unchecked, and wild ones must be harmless.
  IndexType type = IndexType::uint32;
};

struct Draw {
  std::shared_ptr<RenderPipeline> pipeline;  // Its formats and sample count are the pass's.
  Arguments arguments;                       // For both stages together. No view includes an attachment of the pass.
  std::vector<GeometrySource> vertices;      // One for each of the pipeline's vertex layouts.
  std::optional<Indices> indices;
  std::uint32_t first = 0;       // Vertex, or index where there are indices.
  std::uint32_t count = 0;       // Likewise. Not zero.
  std::int32_t base_vertex = 0;  // Added to each index.
  std::uint32_t first_instance = 0;
  std::uint32_t instances = 1;  // Not zero.
  Viewport viewport;            // Finite, with a width above zero and depths from 0 to 1.
  Scissor scissor;              // Within the pass's size. It may be empty.
};

/// One level and layer of a texture with the `target` usage. The layers of a 3D texture are its slices.
struct Surface {
  std::shared_ptr<Texture> texture;  // Null for none.
  std::uint32_t level = 0;
  std::uint32_t layer = 0;
};

struct ColorAttachment {
  Surface surface;
  std::optional<ClearColor> clear;  // Without one, what the surface holds is kept.
  /// For a surface with several samples: one of its format with a single sample, which gets their mean when the pass
  /// ends. Of an integer format it gets the first.
  Surface resolve;
};

struct DepthAttachment {
  Surface surface;
  std::optional<float> clear_depth;  // From 0 to 1.
  std::optional<std::uint8_t> clear_stencil;
};

/// Draws take effect in order, their stores to buffers and images included. Attachments are always stored.
struct RenderPass {
  /// Of the area from the origin that is cleared, drawn and resolved. It is not empty, and no surface is smaller.
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  std::vector<ColorAttachment> colors;  // By location. There may be none.
  DepthAttachment depth;
  std::vector<Draw> draws;  // There may be none.
};

using Command = std::variant<Dispatch, WriteBuffer, CopyBuffer, WriteTexture, CopyTexture, RenderPass>;

}  // namespace spry::device
