#pragma once

#include <functional>

namespace spry::frontend {

/// Runs work on a thread with a very large stack, waits for it, and passes on what it throws. glslang and SPIRV-Cross
/// recurse once for each term of an expression, and generated shaders have long ones.
void on_deep_stack(const std::function<void()>& work);

}  // namespace spry::frontend
