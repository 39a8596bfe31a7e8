#pragma once

#include <string>

#include "spirv/module.hpp"

namespace spry::spirv {

/// The name of an opcode or enumerant for a message, with the module's extension that brings it, if one does:
/// `OpRayQueryProceedKHR (SPV_KHR_ray_query)`.
std::string with_extension(const Module& module, const std::string& name);

}  // namespace spry::spirv
