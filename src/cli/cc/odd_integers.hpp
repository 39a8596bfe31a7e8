// Bit-fields, three-byte structs and the optimiser give LLVM IR integers of 3, 24 or 40 bits. LLVM 22's SPIR-V back end
// fails on some, and reads and writes past the end of others.
#pragma once

#include <string>
#include <string_view>

namespace spry::cli::cc {

/// The same IR with each such value kept in 64 bits, extended by zeros. An operation that it cannot widen is refused.
std::string widen_odd_integers(std::string_view llvm_text, const std::string& name);

}  // namespace spry::cli::cc
