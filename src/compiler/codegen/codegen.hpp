// The IR to vector machine code, and that code into the process. No LLVM header is needed to use it.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "compiler/abi.hpp"
#include "compiler/codegen/target.hpp"
#include "compiler/debug.hpp"
#include "compiler/ir/program.hpp"

namespace spry::compiler {

constexpr std::string_view kernel_symbol = "spry_kernel";

/// An object file that defines `kernel_symbol` as a `KernelFunction`. The program's regions must have been formed.
std::string generate_code(const ir::Program& program, const Target& target, const Debug& debug, KernelTraits& traits);

/// Links an object file into this process, until the last copy of the pointer goes.
std::shared_ptr<const KernelFunction> load_code(std::string_view object_code);

/// Makes LLVM's back ends known; it may be called often.
void initialise_llvm();

}  // namespace spry::compiler
