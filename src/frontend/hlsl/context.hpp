// What every part of code generation shares.
#pragma once

#include <functional>

#include "frontend/hlsl/folding.hpp"
#include "frontend/hlsl/types.hpp"
#include "spry/manifest.hpp"

namespace spry::frontend::hlsl {

/// How a type lies in memory.
enum class Packing : std::uint8_t {
  none,       // The shader's own variables, which have no layout.
  registers,  // A constant buffer: nothing straddles 16 bytes, and arrays, structs and matrices start on them.
  tight,      // A structured or byte address buffer: as C would lay it out.
  push,       // Push constants, which Direct3D lacks: Vulkan's relaxed std430.
};

struct Value {
  Type type;
  Id id = 0;
};

struct StructLayout {
  std::vector<std::uint32_t> offsets;
  std::uint32_t size = 0;
  std::uint32_t alignment = 1;
};

struct Context {
  Builder code;
  Stage stage = Stage::compute;
  std::uint32_t version = 0;
  bool has_quads = false;  // Whether the invocations come in the groups of four that derivatives need.
  Location at;             // What is being compiled.

  // Facts about the whole source, from its tokens.
  bool has_16_bit_types = false;
  bool is_precise = false;    // It says `precise` somewhere, so no operation may be fused.
  bool has_counters = false;  // It uses the counter of some `RWStructuredBuffer`.

  // What the code so far has done.
  bool uses_derivatives = false;
  bool uses_quads = false;
  Id discard_function = 0;
  std::optional<Location> first_copied_object;   // From there on the module is not valid until it is legalised.
  std::optional<Location> first_interpolation;   // Likewise.
  std::optional<Location> first_varying_offset;  // Likewise: unrolling may make a constant of it.
  std::unordered_set<Id> written_variables;
  std::unordered_set<Id> non_uniform_values;

  std::function<void(const Value&)> write_vertex;  // Of a geometry shader.

  std::map<std::pair<const Struct*, Packing>, StructLayout> struct_layouts;
  std::map<std::pair<const Struct*, Packing>, Id> struct_types;
  std::map<spv::BuiltIn, Id> built_in_inputs;
  std::map<const SourceFile*, Id> file_names;

  /// Gives the code and the errors that follow their line.
  void locate(const Location& location) {
    constexpr std::size_t most_instructions = 3'000'000;  // A module has at most 4,194,303 ids.
    at = location;
    if (code.size() > most_instructions) {
      refuse_at(ErrorKind::request, at, fmt::format("the shader grows past {} instructions here", most_instructions));
    }
    Id& file = file_names[at.file];
    if (file == 0) file = code.declare_text(spv::OpString, at.file->name);
    code.set_line(file, at.line);
  }
};

}  // namespace spry::frontend::hlsl
