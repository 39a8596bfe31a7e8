// What the instructions that read, write and sample images share.
#pragma once

#include "device/webgpu/wgsl/translator.hpp"

namespace spry::device::webgpu::wgsl {

/// An instruction's optional operands; zero where absent.
struct ImageOperands {
  ImageOperands(const Instruction& instruction, std::size_t mask_at);

  Id bias = 0;
  Id level = 0;
  Id gradient_x = 0;
  Id gradient_y = 0;
  Id offset = 0;
  Id offsets = 0;
  Id sample = 0;
  Id min_level = 0;
};

/// One image as the shader declares it, with what is bound to it.
class Image {
 public:
  Image(Translator& translator, Id type, std::size_t object);

  /// How many coordinates address a layer.
  [[nodiscard]] std::uint32_t axes() const {
    return dimension == spv::Dim3D || is_cube() ? 3 : dimension == spv::Dim2D ? 2 : 1;
  }
  [[nodiscard]] bool is_cube() const { return dimension == spv::DimCube; }
  /// For access by texel, a cube is six layers.
  [[nodiscard]] bool has_layers() const { return arrayed || is_cube(); }

  /// The binding for access by texel, and the one for a sampler.
  [[nodiscard]] std::string by_texel() const;
  [[nodiscard]] std::string for_sampler(bool comparison) const;
  /// As a `vec3<u32>`, with 1 for the axes that it lacks.
  [[nodiscard]] std::string size(const std::string& level) const;
  /// The arguments that name the texel at a `vec3<i32>` of a layer.
  [[nodiscard]] std::string place(const std::string& position, const std::string& layer) const;
  /// A `vec4` of the format's own kind.
  [[nodiscard]] std::string load(const std::string& place, const std::string& level_or_sample) const;
  /// From such a `vec4` to an instruction's result.
  [[nodiscard]] std::string as_result(const std::string& texel, Id type) const;

  Translator& translator;
  std::size_t object;
  const Element& element;
  format::Format format;  // With one aspect.
  spv::Dim dimension;
  bool arrayed;
  bool multisampled;
  bool storage;
};

/// The first `count` numbers of a value as a `vec3` of the given type, whose other components are `padding`.
std::string padded(Translator& translator, Id value, std::uint32_t count, std::string_view scalar,
                   std::string_view padding = "0");

/// Sampling by loading texels, for what WebGPU's samplers cannot do. Each function gives the name of one in WGSL.
class SoftwareSampler {
 public:
  SoftwareSampler(const Image& image, std::size_t sampler_object, bool comparison);

  /// (position, layer, offset, reference, level) to a `vec4`.
  std::string sample();
  /// (position, layer, offset, reference, component) to a `vec4`.
  std::string gather();
  /// (position, its change in x, its change in y) to the level, before any bias or clamp.
  std::string level_of_detail();
  /// An expression for the level that is read, from the biased one.
  std::string level_read(const std::string& level);

 private:
  std::string function(std::string_view purpose, const std::function<std::string()>& rest);
  std::string texel();
  std::string filtered();
  std::string footprint(const std::string& level);

  const Image& image_;
  Translator& translator_;
  SamplerOptions options_;
  bool comparison_;
  std::string suffix_;
  std::string result_;
};

}  // namespace spry::device::webgpu::wgsl
