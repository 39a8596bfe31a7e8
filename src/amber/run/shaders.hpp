#pragma once

#include <map>
#include <string>
#include <tuple>

#include "amber/script.hpp"
#include "spry/runtime.hpp"

namespace spry::amber {

/// Compiles each of a script's shaders once for each way in which it is attached.
class Shaders {
 public:
  Shaders(const Script& script, Runtime runtime, LoadOptions defaults)
      : script_(script), runtime_(std::move(runtime)), defaults_(std::move(defaults)) {}

  const Program& program(const Attachment& attachment);

 private:
  using Key = std::tuple<std::size_t, std::string, bool, std::map<std::uint32_t, std::uint32_t>>;

  const Script& script_;
  Runtime runtime_;
  LoadOptions defaults_;
  std::map<Key, Program> programs_;
};

}  // namespace spry::amber
