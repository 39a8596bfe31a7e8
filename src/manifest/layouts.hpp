#pragma once

#include <compare>
#include <map>
#include <memory>
#include <unordered_map>
#include <variant>
#include <vector>

#include "manifest/pack_layouts.hpp"
#include "spirv/module.hpp"
#include "spry/manifest.hpp"

namespace spry::manifest {

enum class Packing {
  declared,  // By the Offset, ArrayStride and MatrixStride decorations; tight where one is missing.
  tight,
  natural,  // As OpenCL C aligns.
};

/// The layouts of a frozen module's types. Each is made once and shared.
class Layouts {
 public:
  using Shared = std::shared_ptr<const Layout>;

  explicit Layouts(const spirv::Module& module) : module_(module) {}

  Shared of(spirv::Id type, Packing packing) { return of({type, packing}); }
  /// What the pointers in the layouts made so far point to, by their `pointee` indices.
  std::vector<Shared> pointees();
  std::size_t add_pointee(Shared layout);
  /// What a kernel's pointer to this type leads to: an unsized array of it, or of bytes where it has no size.
  Shared pointed_array(spirv::Id type);

  [[nodiscard]] std::uint64_t array_length(const spirv::Instruction& array) const;
  [[nodiscard]] ScalarType scalar_type(spirv::Id type) const;
  [[nodiscard]] ImageType image_type(const spirv::Instruction& image) const;
  /// These two take a layout that this object made.
  [[nodiscard]] std::uint64_t alignment(const Layout& layout, Packing packing) const;
  [[nodiscard]] std::uint64_t padded_size(const Layout& layout, Packing packing) const;

 private:
  /// A matrix's order and stride are decorations of the member that holds it, so they are handed down.
  struct Key {
    spirv::Id type = 0;
    Packing packing = Packing::declared;
    bool row_major = false;
    std::uint32_t matrix_stride = 0;

    auto operator<=>(const Key&) const = default;
  };

  Shared of(const Key& key);
  Layout make(const Key& key);
  Layout make_vector(const spirv::Instruction& type, const Key& key);
  Layout make_matrix(const spirv::Instruction& type, const Key& key);
  Layout make_array(const spirv::Instruction& type, const Key& key);
  Layout make_structure(const spirv::Instruction& type, const Key& key);
  Layout make_pointer(const spirv::Instruction& type, const Key& key);

  const spirv::Module& module_;
  std::map<Key, Shared> made_;
  std::unordered_map<const Layout*, std::uint64_t> struct_alignments_;
  std::vector<std::variant<Key, Shared>> pointee_types_;
  std::map<Key, std::size_t> pointee_indices_;
};

/// `length` elements of a layout, `stride` bytes apart. A length of zero leaves it unsized.
Layout array_of(Layouts::Shared element, std::uint64_t length, std::uint64_t stride);

}  // namespace spry::manifest
