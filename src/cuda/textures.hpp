#pragma once

#include "cuda/context.hpp"

namespace spry::cuda {

/// Fails for a format that no texture can have.
std::size_t texel_bytes(const cudaChannelFormatDesc& format);

Texels texels_of(const cudaArray& array);

/// Gives the device each reference's binding, and its filter and address modes as they are now: programs also set
/// those after they bind.
void send_references(Context& context, Unit& unit);

}  // namespace spry::cuda
