// A kernel's integers have no sign, its members no names, and its pointers often the wrong pointee. Strings in the
// module can say what the author typed:
//
//   spry.argument KERNEL N TYPE          spry.variable NAME TYPE
//   kernel_arg_type.KERNEL.TYPE,TYPE,    (llvm-spirv's, of which built-in types such as `uint4*` are understood)
//
// TYPE is `int` or another of OpenCL C's scalars, `const TYPE`, `pointer TYPE`, `vector N TYPE`, `array N TYPE`, or
// `struct NAME SIZE COUNT` and then `NAME OFFSET TYPE` for each member. `-` is no name. Anything else is passed over.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "manifest/layouts.hpp"

namespace spry::manifest {

struct SourceType {
  Layouts::Shared layout;  // Of a pointer argument, that of the array that it points to.
  std::uint64_t size = 0;  // As `sizeof` gives it.
  bool read_only = false;
};

class SourceTypes {
 public:
  SourceTypes(const spirv::Module& module, Layouts& layouts);

  /// With `pointer`, the array that the argument points to.
  [[nodiscard]] std::optional<SourceType> argument(const std::string& kernel, std::size_t index, bool pointer) const;
  [[nodiscard]] std::optional<SourceType> variable(std::string_view name) const;

 private:
  void add_translated(std::string_view text);

  Layouts& layouts_;
  std::map<std::string, std::string, std::less<>> texts_;  // By `KERNEL N`, or a variable's name.
};

}  // namespace spry::manifest
