// The program-scope variables of a kernel module.
#pragma once

#include <cstddef>
#include <functional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "manifest/layouts.hpp"

namespace spry::manifest {

/// Whether it is a variable whose memory the host owns: a global one, or an exported constant.
bool is_host_visible(const spirv::Module& module, const spirv::Instruction& variable);

/// Its linkage name, else its debug name.
std::string_view symbol_name(const spirv::Module& module, spirv::Id variable);

/// As `sizeof` gives it.
std::uint64_t variable_size(const spirv::Module& module, Layouts& layouts, const spirv::Instruction& variable);

/// Which variables outside functions an entry can reach, through calls, constants and initial values.
class Reach {
 public:
  explicit Reach(const spirv::Module& module) : module_(module) {}

  /// In the order of their ids.
  std::vector<const spirv::Instruction*> variables_from(spirv::Id function);

 private:
  const std::vector<spirv::Id>& named_by(const spirv::Instruction& definition);

  const spirv::Module& module_;
  std::unordered_map<spirv::Id, std::vector<spirv::Id>> named_;
};

/// The bytes that a variable starts with; none where they are all zero. They may hold the addresses of others.
std::vector<std::byte> initial_value(const spirv::Module& module, Layouts& layouts, const spirv::Instruction& variable,
                                     const std::function<std::uint64_t(spirv::Id)>& address_of);

}  // namespace spry::manifest
