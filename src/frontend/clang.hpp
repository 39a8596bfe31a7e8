// Kernels, through clang as a program.
#pragma once

#include <string>

#include "spirv/environment.hpp"
#include "spirv/module.hpp"
#include "spry/module.hpp"

namespace spry::frontend {

/// For the version of OpenCL that `target` names. Without one: as OpenCL C 1.2 if that compiles, else as 3.0.
spirv::Module compile_opencl(const std::string& text, const std::string& name, const spirv::Environment& target,
                             const LoadOptions& options);

/// From the LLVM IR that clang prints for `spirv64`, which is not optimised any further.
spirv::Module compile_llvm(const std::string& text, const std::string& name);

}  // namespace spry::frontend
