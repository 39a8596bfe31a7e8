#pragma once

#include "spirv/module.hpp"

namespace spry::frontend {

/// The module with signed remainders written out as divisions. SPIRV-Cross gives OpSRem its operands' own signedness,
/// and writes OpSMod as `%`, whose sign in HLSL and MSL is the dividend's. `keeps_modulo` leaves OpSMod as it is.
spirv::Module with_remainders_spelt_out(const spirv::Module& module, bool keeps_modulo);

}  // namespace spry::frontend
