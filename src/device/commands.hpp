// The work that the runtime hands to a device. A command owns all that it refers to.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <variant>
#include <vector>

#include "device/texture.hpp"

namespace spry::device {

class Buffer;
class ComputePipeline;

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

struct Slot {
  std::uint32_t set = 0;
  std::uint32_t binding = 0;
  std::vector<Resource> elements;  // One, or those of a descriptor array.
};

struct Arguments {
  std::vector<Slot> slots;  // One for each set and binding that the entry reaches, in ascending order.
  Bytes push_constants;
  std::vector<std::shared_ptr<Buffer>> referenced;  // Reached through buffer references.
};

struct Dispatch {
  std::shared_ptr<ComputePipeline> pipeline;
  Arguments arguments;
  std::array<std::uint32_t, 3> groups{};  // None is zero.
};

struct WriteBuffer {
  std::shared_ptr<Buffer> buffer;
  std::uint64_t offset = 0;
  Bytes bytes;
};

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

using Command = std::variant<Dispatch, WriteBuffer, CopyBuffer, WriteTexture, CopyTexture>;

}  // namespace spry::device
