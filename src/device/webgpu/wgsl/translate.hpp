// SPIR-V to WGSL, the one language that every WebGPU library must take.
//
// The text is written for what is bound: each format and sampler setting that WebGPU lacks becomes code. Buffers and
// shared memory become arrays of words, so the module's own layout holds, whichever rule made it. Only what is known
// here is ever written, and the rest is refused by name.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "device/device.hpp"

namespace spry::device::webgpu::wgsl {

/// What a device adds to plain WGSL, and its limits.
struct Abilities {
  bool int64 = false;
  bool float64 = false;
  bool subgroups = false;
  bool subgroup_barrier = false;
  bool vertex_stores = false;
  bool early_depth_test = false;
  bool primitive_index = false;
  std::uint64_t shared_bytes = 0;
  std::uint64_t uniform_bytes = 0;
};

/// What one descriptor holds, as far as the text depends on it.
struct Element {
  const format::Format* format = nullptr;  // Of a texture or a texel buffer.
  bool stencil = false;
  bool filterable = false;
  bool one_level = true;
  // By any shader of the call, through any descriptor: WebGPU allows a resource one kind of access at a time.
  bool read = false;
  bool written = false;
  std::optional<SamplerOptions> sampler;
  bool host_sampler = false;  // Its settings are unknown.

  bool operator==(const Element&) const = default;
};

struct SlotContents {
  std::uint32_t set = 0;
  std::uint32_t binding = 0;
  std::vector<Element> elements;

  bool operator==(const SlotContents&) const = default;
};

/// In the order of `Arguments::slots`.
using Contents = std::vector<SlotContents>;

/// A 1D texture is a flat one of a single row, since WebGPU's own have no levels or layers.
enum class Shape { flat, layers, volume, cube, cubes };

enum class Texel { filterable, unfilterable, depth, signed_integer, unsigned_integer };

/// One binding of group 0, for one stage.
struct Resource {
  enum class Kind {
    push_constants,
    facts,
    tables,
    uniform,
    storage,
    vertices,
    texture,
    storage_texture,
    sampler,
    srgb_codes,  // A texture of all 256, so that a texel buffer is decoded exactly as the device's textures are.
  };

  Kind kind = Kind::storage;
  Stage stage = Stage::compute;
  std::size_t slot = 0;  // For vertices, the layout's index.
  std::size_t element = 0;
  std::uint64_t bytes = 0;  // That a uniform declares.
  bool read = false;
  bool written = false;
  Shape shape = Shape::flat;
  Texel texel = Texel::filterable;
  bool multisampled = false;
  bool comparison = false;
  const format::Format* format = nullptr;  // Of a storage texture.

  bool operator==(const Resource&) const = default;
};

/// One word about a call that WGSL has no built-in for.
struct Fact {
  enum class Kind { buffer_bytes, y_sign, depth_reversed, pixel_width, pixel_height, base_vertex, base_instance, zero };

  Kind kind = Kind::buffer_bytes;
  std::size_t slot = 0;
  std::size_t element = 0;

  bool operator==(const Fact&) const = default;
};

constexpr std::uint32_t corners_of_point = 6;

struct Translation {
  std::vector<std::string> stages;  // Compute; or vertex and perhaps fragment. Each entry is called `main`.
  std::vector<Resource> resources;  // By binding number.
  std::vector<Fact> facts;
  std::vector<std::uint32_t> tables;  // The words of the module's constant arrays.
  /// For each vertex layout: whether the shader reads it from a storage buffer. The attributes of the others are
  /// numbered in order.
  std::vector<bool> pulled;
  bool point_quads = false;        // Each point is drawn as `corners_of_point` vertices of a triangle list.
  std::set<std::uint32_t> colors;  // The locations that the fragment stage writes.
};

Translation translate(const Shader& compute, const Contents& contents, const Abilities& abilities);
/// `pulled` has the layouts that WebGPU's own vertex fetch cannot read.
Translation translate(const RenderDescription& render, std::vector<bool> pulled, const Contents& contents,
                      const Abilities& abilities);

/// What a module declares or does that WGSL cannot express, by name.
std::vector<std::string> lacks(const spirv::Module& module, const Abilities& abilities);

/// What shaders may use, by Vulkan's names for features and extensions.
std::vector<std::string> shader_features(const Abilities& abilities);

}  // namespace spry::device::webgpu::wgsl
