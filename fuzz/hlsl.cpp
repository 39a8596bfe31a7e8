// HLSL through spry's own compiler, which must refuse a source itself or make a valid module of it.
#include <cstdlib>

#include "fuzz.hpp"
#include "spry/module.hpp"

namespace spry::fuzz {

void try_input(std::string_view input) {
  ::setenv("PATH", "/nonexistent", 1);                          // Hides dxc.
  if (input.find("include") != std::string_view::npos) return;  // It could name any file.
  const Module module = Module::from_source(input, "input.hlsl", {.check = input.size() % 2 == 0});
  require(accepts([&] { module.validate(); }), "the module is valid");
}

}  // namespace spry::fuzz
