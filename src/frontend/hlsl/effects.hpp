// What calls and function bodies may do, as far as their names tell while parsing. It errs towards effects.
#pragma once

#include <unordered_map>

#include "frontend/hlsl/syntax.hpp"

namespace spry::frontend::hlsl {

using ParsedScopes = std::vector<std::unordered_map<std::string_view, bool>>;

class Effects {
 public:
  struct Body {
    std::size_t first_scope = 0;
    bool has_effects = false;
    bool takes_derivatives = false;
    bool declares_once = false;
    std::set<std::string_view> atomic_targets;
  };

  /// Gives the body around this one, for `end_function`.
  Body begin_function(std::size_t first_scope);
  void end_function(Declaration& function, Body outer);

  void note_assignment(const Expression& target, const ParsedScopes& scopes);
  /// Also sets the call's own flags.
  void note_call(Expression& call);

  Body body;
  std::size_t open_structs = 0;  // In a struct, a name may be that of a method which is still to come.

 private:
  /// Of all functions and methods with one name.
  struct Overloads {
    bool has_effects = false;
    bool takes_derivatives = false;
    std::set<std::size_t> atomic_parameters;
  };

  void note_atomic_target(const Expression& target);

  std::unordered_map<std::string_view, Overloads> functions_;
};

}  // namespace spry::frontend::hlsl
