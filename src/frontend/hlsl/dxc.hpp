#pragma once

#include <optional>
#include <string>

#include "spirv/environment.hpp"
#include "spirv/module.hpp"
#include "spry/module.hpp"

namespace spry::frontend::hlsl {

struct Job {
  const std::string& text;
  const std::string& name;
  std::string entry;
  Stage stage;
  const spirv::Environment& target;
  const LoadOptions& options;
  std::span<const std::string_view> words;  // Roughly, of the source and all that it includes.
};

/// With Direct3D's layouts, and bindings and notes as spry's own compiler gives them. Nothing if `dxc` is not on the
/// path.
std::optional<spirv::Module> compile_with_dxc(const Job& job);

}  // namespace spry::frontend::hlsl
