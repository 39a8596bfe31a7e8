// A module's calls of `debugPrintfEXT`, or of OpenCL's `printf`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spirv/module.hpp"
#include "support/print_format.hpp"

namespace spry::spirv {

constexpr std::string_view debug_printf_set = "NonSemantic.DebugPrintf";

/// Nothing for an instruction that does not print.
std::optional<PrintDialect> print_dialect(const Module& module, const Instruction& instruction);

/// How a value of this type is printed, if it can be. A boolean is an integer of one bit.
std::optional<PrintType> print_type(const Module& module, Id type);

struct PrintCall {
  /// Refuses an argument that cannot be printed, and a shader's format that does not fit its arguments.
  PrintCall(const Module& module, const Instruction& call);

  PrintDialect dialect;
  std::string place;
  std::string format;  // A kernel's is behind a pointer instead, and is only known when it runs.
  std::vector<Id> arguments;
  std::vector<PrintType> types;
};

}  // namespace spry::spirv
