#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "spirv/module.hpp"
#include "spry/module.hpp"

namespace spry::frontend {

/// WGSL, compiled by `naga` or else `tint` from the path. Both build the value of each `override` into the module, so
/// the source is kept, and compiled again for other values.
class WgslSource {
 public:
  struct Compiled {
    spirv::Module module;
    /// Set where an override has no value yet. The module then has a stand-in for it, and only describes the shader.
    std::string incomplete{};
  };

  WgslSource(std::string text, std::string name, std::string entry, std::uint32_t spirv_version);

  [[nodiscard]] bool has_overrides() const { return !overrides_.empty(); }
  /// These two take overrides by name or by `@id`.
  [[nodiscard]] bool has_override(const std::string& key) const;
  [[nodiscard]] WgslSource with(std::span<const ConstantValue> values) const;
  [[nodiscard]] Compiled compile() const;

 private:
  struct Override {
    std::string name;
    std::string id;  // Empty without `@id`.
    bool is_integer = false;
    bool has_default = false;
    std::string value{};  // Empty until one is given.

    [[nodiscard]] bool is(const std::string& key) const { return name == key || (!id.empty() && id == key); }
  };

  [[nodiscard]] spirv::Module run_compiler() const;

  std::string text_;
  std::string name_;
  std::string entry_;
  std::uint32_t spirv_version_;
  std::vector<std::string> entries_;
  std::vector<Override> overrides_;
};

}  // namespace spry::frontend
