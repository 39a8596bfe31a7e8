#pragma once

#include "cli/cc/llvm_listing.hpp"

namespace spry::cli::cc {

/// Whether a function may load from a shared variable after storing to another place in it, with no barrier between.
/// Its threads may then be reading each other's values, which works only because a warp runs in step.
bool exchanges_without_barrier(const Listing& listing, const Global& function);

}  // namespace spry::cli::cc
