// Text of any language to a module.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "frontend/wgsl.hpp"
#include "spirv/assembly.hpp"
#include "spry/module.hpp"

namespace spry::frontend {

struct ReadModule {
  spirv::Module module;
  spirv::Listing listing{};
  std::shared_ptr<const WgslSource> wgsl{};  // Only where it has overrides.
  std::string incomplete{};                  // As in `WgslSource::Compiled`.
};

ReadModule read_wgsl(WgslSource source);

/// What a file holds, binary or text, as a module. `name` is its path.
ReadModule read_module(std::string_view bytes, const std::string& name, const LoadOptions& options);

}  // namespace spry::frontend
