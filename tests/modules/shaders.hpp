#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <string>

#include "common/errors.hpp"
#include "spry/module.hpp"

namespace spry::testing {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

/// A compute shader, from what follows its `#version` line.
inline Module glsl(const std::string& text, const LoadOptions& options = {}) {
  return Module::from_source("#version 450\n" + text, "test.comp", options);
}

/// The parts of a compute module in assembly, which already has `%void`, `%bool`, `%uint`, `%int` and `%float`.
struct Parts {
  std::string capabilities;
  std::string names;  // And decorations.
  std::string types;  // And constants and variables.
  std::string body;
  std::string functions;

  [[nodiscard]] std::string text() const {
    return fmt::format(R"(OpCapability Shader {}
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
{}
%void = OpTypeVoid %action = OpTypeFunction %void %bool = OpTypeBool
%uint = OpTypeInt 32 0 %int = OpTypeInt 32 1 %float = OpTypeFloat 32
{}
{}
%main = OpFunction %void None %action %start = OpLabel
{}
OpReturn OpFunctionEnd
)",
                       capabilities, names, types, functions, body);
  }

  [[nodiscard]] Module load(const LoadOptions& options = {}) const {
    return Module::from_source(text(), "test.spvasm", options);
  }
};

inline const Binding& binding_named(const Module& module, const std::string& name) {
  const std::vector<Binding>& bindings = module.manifest().bindings;
  const auto found = std::ranges::find(bindings, name, &Binding::name);
  if (found == bindings.end()) throw std::runtime_error("no binding " + name);
  return *found;
}

/// `a:read b:write`, in the order of the bindings.
inline std::string uses_of(const Module& module, std::size_t entry = 0) {
  std::string text;
  for (const BindingUse& use : module.manifest().entries.at(entry).bindings) {
    text += fmt::format("{}{}:{}", text.empty() ? "" : " ", module.manifest().bindings[use.index].name,
                        to_string(use.access));
  }
  return text;
}

inline std::string fault_of(const Module& module) {
  return message_of(ErrorKind::program, [&] { module.validate(); });
}

inline const std::string no_fault = "(no error)";

}  // namespace spry::testing
