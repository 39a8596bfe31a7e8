// The variables that the caller binds: buffers, textures, samplers, and the uniforms that go into `$Global`.
#pragma once

#include "frontend/hlsl/operands.hpp"

namespace spry::frontend::hlsl {

/// What a declaration says about where a resource is bound.
struct Slot {
  std::optional<std::uint32_t> binding;
  std::uint32_t set = 0;
  bool is_fixed = false;  // By `vk::binding`. A register's number may move, since `b0`, `t0` and `u0` are distinct.
  std::optional<std::uint32_t> counter_binding;
  std::optional<std::uint32_t> attachment;
  bool is_push_constant = false;
  std::vector<spv::Decoration> decorations;
};

class Resources {
 public:
  explicit Resources(Context& c) : c_(c) {}

  /// Of any type. A struct of resources is split into a variable for each, and numbers go into `$Global`.
  Operand add(const Member& variable, const Slot& slot);
  /// A `cbuffer` or a `tbuffer`, as a struct of its members.
  Operand add_buffer(const Struct& members, const Slot& slot, bool is_texture_buffer);
  void place_globals(const Slot& slot) { globals_slot_ = slot; }

  [[nodiscard]] bool has_fixed_numbers() const;

  /// After all code: lays `$Global` out, and gives every resource a binding of its own.
  void finish();

 private:
  struct Bound {
    Id variable;
    Slot slot;
    bool is_counter = false;
  };

  Id add_variable(Id id, const Type& shape, Id element, spv::StorageClass storage, const std::string& name,
                  const Slot& slot);
  Operand add_block(const Type& shape, const Struct& members, const std::string& name, const Slot& slot,
                    bool is_texture_buffer);
  Operand add_uniform(const Member& member);

  Context& c_;
  std::vector<Bound> bound_;
  Struct globals_{"$Global"};
  Id globals_variable_ = 0;
  std::optional<Slot> globals_slot_;
};

}  // namespace spry::frontend::hlsl
