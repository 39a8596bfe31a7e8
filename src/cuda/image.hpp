// What `spry cc` embeds in an object file and the library reads back: a header, a SPIR-V module, lines of notes,
// and the same code as LLVM IR that was not optimised.
#pragma once

#include <cxxabi.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>

namespace spry::cuda {

struct ImageHeader {
  /// Its digit changes with this format, and with the structs of spry_cuda/shared_state.h.
  /// Users keep their programs, so the library must go on reading each format that was released.
  static constexpr std::array<char, 8> expected{'s', 'p', 'r', 'y', '-', 'c', 'u', '1'};

  std::array<char, 8> magic = expected;
  std::uint32_t words = 0;
  std::uint32_t note_bytes = 0;
  std::uint64_t unoptimised_bytes = 0;
};

/// A note is a line that starts with one of these.
namespace note {
constexpr std::string_view source = "source ";
constexpr std::string_view warp_kernel = "warp ";  ///< It depends on 32 threads running in step.
constexpr std::string_view managed_variable = "managed ";
constexpr std::string_view initialised_variable = "initialised ";  ///< A managed one that does not start as zero.
/// The module is linked with all others that have this note. What it keeps to itself has this after its name.
constexpr std::string_view link_suffix = "link ";
}  // namespace note

/// The unused bytes on either side of a managed variable in the host's code. A pointer into them is that variable's.
constexpr std::size_t managed_gap = 2048;

constexpr std::string_view module_state_name = "__spry_module";

/// As C++ spells it, with a function's parameters.
inline std::string demangled(const std::string& name) {
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> text(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                    std::free);
  return text ? text.get() : name;
}

/// Likewise, without what the source does not say: anonymous namespaces, and the `void` before a template.
inline std::string as_in_source(const std::string& name) {
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  std::string spelt = demangled(name);
  for (std::size_t at = 0; (at = spelt.find(anonymous)) != std::string::npos;) spelt.erase(at, anonymous.size());
  if (spelt.starts_with("void ")) spelt.erase(0, std::string_view("void ").size());
  return spelt;
}

}  // namespace spry::cuda
