#pragma once

#include "cuda/context.hpp"

namespace spry::cuda {

const cudaDeviceProp& device_properties(Context& context);

}  // namespace spry::cuda
