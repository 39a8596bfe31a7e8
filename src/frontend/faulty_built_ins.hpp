// LLVM 22's SPIR-V back end translates some of OpenCL C's built-in functions wrongly: a conversion between integers
// takes its sign from the result, `any` and `all` become invalid, `vloada_half3` steps by three, an image read drops
// its level, an asynchronous copy loses its element's type, and so on. Under other names they pass through it as
// imports, which the compiler provides.
#pragma once

#include <string>

#include "spirv/module.hpp"

namespace spry::frontend {

/// LLVM IR in which the back end will not recognise those functions.
std::string hide_faulty_built_ins(std::string llvm_text);

/// What the back end made of that text, with the imports under their own names again.
spirv::Module reveal_faulty_built_ins(const spirv::Module& module);

}  // namespace spry::frontend
