// SPIR-V to the scalar IR: calls are inlined, small composites become scalars, variables become objects, and pointers
// become an object with a byte offset. The module must be valid, with its specialisation constants frozen.
#pragma once

#include <array>
#include <string>

#include "compiler/abi.hpp"
#include "compiler/ir/program.hpp"
#include "compiler/lower/image/variants.hpp"
#include "spirv/module.hpp"
#include "support/debugging.hpp"

namespace spry::compiler {

struct CheckNotes;
struct StageOptions;

/// What code is specialised for that is known only once a launch gives its arguments. Shaders use only `has_aliases`.
struct LaunchVariant {
  std::vector<std::uint64_t> local_bytes;  // For each local pointer among the arguments.
  std::uint64_t shared_bytes = 0;          // Of the imported shared array.
  std::uint32_t dimensions = 1;            // Of the grid, where the kernel asks for them.
  bool has_inner_pointers = false;         // Some pointer is not at the start of its range.
  bool has_aliases = false;                // Some ranges overlap.
  bool is_huge = false;                    // A range exceeds `usual_range_limit`, or an axis `usual_grid_limit`.

  static constexpr std::uint32_t usual_grid_limit = 1 << 30;

  /// Equal only for equal variants.
  [[nodiscard]] std::string key() const;
  auto operator<=>(const LaunchVariant&) const = default;
};

struct LowerOptions {
  std::string entry;
  std::array<std::uint32_t, 3> workgroup_size{1, 1, 1};
  std::uint32_t gang_width = 0;      // Zero leaves it to the compiler.
  std::uint32_t default_width = 16;  // The subgroup size where none is required.
  bool fast_math = false;
  bool flat_addresses = false;  // As in `RuntimeOptions`. Shaders ignore it.
  Debugging debug;
  Variants variants;
  LaunchVariant launch;
  std::shared_ptr<const StageOptions> stage;  // For a vertex or fragment entry, whose workgroup is one gang.
};

struct Lowered {
  ir::Program program;  // Its values may still be used outside their sequences; see `close_scopes`.
  std::vector<Argument> arguments;
  std::uint32_t fused_groups = 1;
  std::vector<std::uint32_t> local_size_offsets;  // Where a kernel's arguments hold the `local_bytes`.
  bool uses_shared_bytes = false;
  bool uses_dimensions = false;
  std::shared_ptr<CheckNotes> check_notes;  // Where it is to be checked.
};

Lowered lower(const spirv::Module& module, const LowerOptions& options);

/// The capabilities that a module declares and the compiler lacks, by name.
std::vector<std::string> unsupported_capabilities(const spirv::Module& module);

}  // namespace spry::compiler
