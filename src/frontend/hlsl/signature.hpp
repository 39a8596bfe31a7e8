// A stage's inputs and outputs: each number, vector, matrix or array in an entry's parameters and result becomes a
// built-in or a variable with a location, as its semantic says.
#pragma once

#include "frontend/hlsl/unit.hpp"

namespace spry::frontend::hlsl {

class Signature {
 public:
  struct Side {
    spv::StorageClass storage;
    std::uint32_t vertices = 0;  // Where each variable is an array, with an element for each vertex.
    bool is_patch = false;
  };

  /// Ties a part of a parameter to its variable.
  struct Link {
    std::vector<std::uint32_t> path;
    Operand variable;
    bool is_arrayed = false;
    bool is_pixel_position = false;
  };
  using Links = std::vector<Link>;

  explicit Signature(Unit& u) : u_(u) {}

  /// `type` is that of one vertex.
  Links add(const Declaration& declaration, const Type& type, const std::string& name, const Side& side);
  /// `vertex` is the index into arrayed variables.
  void read(const Links& links, const Operand& target, Id vertex = 0);
  void write(const Links& links, const Value& value, Id vertex = 0);
  /// Hands out locations, and notes their semantics in the module.
  void finish(std::string_view entry);

 private:
  /// What the declarations around a part say about it.
  struct Part {
    std::string name;
    std::vector<std::uint32_t> path;
    std::vector<const Declaration*> declarations;  // From the outside in.
  };

  struct Varying {
    Id variable;
    spv::StorageClass storage;
    std::string semantic;
    std::uint32_t index;
    std::uint32_t count;  // Of locations.
    std::optional<std::uint32_t> location;
  };

  /// The one array that holds all clip distances, or all cull distances, of a side.
  struct Distances {
    Id variable = 0;
    std::uint32_t vertices = 0;
    std::multimap<std::uint32_t, Id> positions;  // By semantic index. Each is a constant that is defined at the end.
  };

  void add_parts(const Part& part, const Type& type, const Side& side, Links& links);
  Link add_leaf(const Part& part, const Type& type, const Side& side);
  std::optional<Operand> system_value(const Part& part, const Type& type, const Side& side,
                                      const std::string& semantic);
  Operand distances(spv::BuiltIn built_in, const Type& type, const Side& side, std::uint32_t index);
  Operand stage_variable(const Type& type, const Side& side, const std::string& name);
  void define_distances();

  Unit& u_;
  std::vector<Varying> varyings_;
  std::map<std::pair<spv::BuiltIn, spv::StorageClass>, Distances> distances_;
  std::set<spv::BuiltIn> written_built_ins_;
  std::map<const Declaration*, std::uint32_t> locations_taken_;  // By the parts of each so far.
  bool counts_from_zero_ = false;
};

}  // namespace spry::frontend::hlsl
