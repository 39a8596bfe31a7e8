// What Direct3D does between stages, and Vulkan does not, can be done only once both stages are known. So a module made
// from HLSL carries notes for it, in `OpSourceExtension`s: unlike DXC's decorations, those need no extension of a
// driver, and outlast the optimiser.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "spirv/module.hpp"
#include "spry/manifest.hpp"

namespace spry::frontend::hlsl {

/// `TEXCOORD` and 3 from `TEXCOORD3`. Without a number the index is 0.
std::pair<std::string_view, std::uint32_t> split_semantic(std::string_view semantic);

/// Of a vertex entry's output or a fragment entry's input.
std::string semantic_note(Stage stage, std::string_view entry, std::uint32_t location, std::string_view semantic,
                          std::uint32_t index);
/// By location, as `TEXCOORD0`. Empty for a module without such notes.
std::map<std::uint32_t, std::string> noted_semantics(const spirv::Module& module, Stage stage, std::string_view entry);

/// That `SV_VertexID` and `SV_InstanceID` leave out a draw's base vertex and first instance.
constexpr std::string_view counts_from_zero = "counts from zero";
/// That no `vk::binding` fixes a number. Each stage has registers of its own, so equal numbers mean nothing.
constexpr std::string_view binds_registers = "binds registers";

/// What `[WaveSize]` asks for, which Vulkan says only when it builds a pipeline.
struct WaveSizes {
  std::uint32_t least = 0;
  std::uint32_t most = 0;
  std::uint32_t preferred = 0;  // Zero for none.

  [[nodiscard]] bool allows(std::uint32_t size) const { return size >= least && size <= most; }
};

std::string wave_note(std::string_view entry, const WaveSizes& sizes);
std::optional<WaveSizes> noted_wave_sizes(const spirv::Module& module, std::string_view entry);

std::string entry_note(std::string_view entry, std::string_view fact);
bool has_note(const spirv::Module& module, std::string_view entry, std::string_view fact);

}  // namespace spry::frontend::hlsl
