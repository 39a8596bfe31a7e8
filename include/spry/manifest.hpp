// What a module declares: its entries, bindings and constants, with their layouts.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "spry/export.hpp"

namespace spry {

enum class ScalarKind { boolean, signed_integer, unsigned_integer, floating };

/// How a float's bits are read: as IEEE's half, float or double, as bfloat16, or as one of OCP's formats of 8, 6 or 4
/// bits.
enum class FloatEncoding : std::uint8_t { ieee, bfloat16, e4m3, e5m2, e2m1, e2m3, e3m2, e8m0, mxint8 };

struct ScalarType {
  ScalarKind kind = ScalarKind::unsigned_integer;
  std::uint32_t bits = 32;  ///< As stored; a boolean takes 32.
  FloatEncoding encoding = FloatEncoding::ieee;

  bool operator==(const ScalarType&) const = default;
};

/// One number, held exactly.
struct Scalar : std::variant<bool, std::int64_t, std::uint64_t, double> {
  using variant::variant;
  /// It fits both kinds of integer, so the variant alone would not choose.
  Scalar(std::uint32_t value) : variant(std::uint64_t{value}) {}
};

struct Layout;

struct Member {
  std::string name;  ///< Empty in a stripped module, and for the one member of a block that a compiler made up.
  std::uint64_t offset = 0;
  std::shared_ptr<const Layout> layout;
};

/// Where each number of a type lies in memory.
///
/// Vectors, matrices and arrays are all `length` elements, `stride` bytes apart. A matrix's elements are always its
/// columns: in a row-major one the columns are one scalar apart, and each column's own stride is the row stride.
struct Layout {
  enum class Kind { scalar, vector, matrix, array, structure, pointer };

  Kind kind = Kind::scalar;
  std::string type;          ///< As GLSL, or a kernel's source, spells it: `vec3`, `uint[4]`, `Particle`.
  ScalarType scalar;         ///< For a scalar, vector or matrix. A pointer is a 64-bit unsigned integer.
  std::uint64_t size = 0;    ///< Ends at the last byte used, and counts nothing for an unsized array.
  std::uint64_t stride = 0;  ///< Bytes from one element to the next.
  std::uint64_t length = 0;  ///< Zero for an unsized array.
  bool row_major = false;
  std::shared_ptr<const Layout> element;
  std::vector<Member> members;
  std::optional<std::size_t> pointee;  ///< For a pointer: an index into `Manifest::pointees`.
};

/// Layouts for data that is described at run time.
SPRY_API std::shared_ptr<const Layout> scalar_layout(ScalarType type);
SPRY_API std::shared_ptr<const Layout> array_layout(std::shared_ptr<const Layout> element, std::uint64_t length,
                                                    std::uint64_t stride);
SPRY_API std::shared_ptr<const Layout> struct_layout(std::vector<Member> members);

enum class BindingKind {
  uniform_buffer,
  storage_buffer,
  push_constant,
  sampled_image,
  storage_image,
  combined_image_sampler,
  sampler,
  uniform_texel_buffer,
  storage_texel_buffer,
  input_attachment,
  acceleration_structure,
  value,         ///< A kernel's argument that is passed by value.
  local_memory,  ///< A kernel's `local` pointer, which takes a size.
  other,
};

enum class Access { none, read, write, read_write };

enum class ImageDimension { one, two, three, cube, buffer, subpass };

/// An image as the shader declares it.
struct ImageType {
  ImageDimension dimension = ImageDimension::two;
  bool arrayed = false;
  bool multisampled = false;
  bool depth = false;
  ScalarType texel;    ///< What a read gives.
  std::string format;  ///< In WebGPU's spelling, such as `rgba8unorm`; empty where the shader leaves it open.
};

/// Where a kernel's argument lies in the block that holds them all, each at the next multiple of its C alignment.
struct ArgumentPlace {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;  ///< Eight for a pointer, an image or a sampler.
};

/// A shader's descriptor or push constants; or argument N of a kernel, as set 0 and binding N.
struct Binding {
  std::string name;        ///< The instance name, else the block name; empty in a stripped module.
  std::string block_name;  ///< Empty where there is no block.
  std::uint32_t set = 0;
  std::uint32_t binding = 0;
  BindingKind kind = BindingKind::other;
  Access access = Access::none;  ///< What the declaration allows.
  /// For an array of descriptors, its length over all dimensions; zero where it is unsized.
  std::optional<std::uint32_t> count;
  std::shared_ptr<const Layout> layout;  ///< For buffers and push constants.
  std::optional<ImageType> image;
  std::optional<ArgumentPlace> argument;  ///< For a kernel.
};

/// A binding that an entry reaches, through any calls.
struct BindingUse {
  std::size_t index = 0;         ///< Into `Manifest::bindings`, or `Manifest::push_constants`.
  Access access = Access::none;  ///< What the entry's code does with it.
};

/// An input or output of a stage.
struct InterfaceVariable {
  std::string name;
  std::optional<std::uint32_t> location;
  std::uint32_t component = 0;
  std::string built_in;  ///< The specification's name, such as `GlobalInvocationId`; empty for a user's variable.
  std::shared_ptr<const Layout> layout;  ///< Tightly packed.
};

enum class Stage {
  vertex,
  tessellation_control,
  tessellation_evaluation,
  geometry,
  fragment,
  compute,
  kernel,
  task,
  mesh,
  ray_generation,
  intersection,
  any_hit,
  closest_hit,
  miss,
  callable,
  other,
};

struct Entry {
  std::string name;
  Stage stage = Stage::compute;
  std::optional<std::array<std::uint32_t, 3>> workgroup_size;
  std::vector<InterfaceVariable> inputs;
  std::vector<InterfaceVariable> outputs;
  std::vector<BindingUse> bindings;  ///< For a kernel, all its arguments in order.
  std::optional<BindingUse> push_constant;
  std::uint64_t shared_bytes = 0;  ///< For a kernel: the local memory that it declares with a size.
};

/// A specialisation constant.
struct Constant {
  std::string name;  ///< Empty where the module gives none.
  std::uint32_t id = 0;
  ScalarType type;
  Scalar default_value;
};

/// A value for a specialisation constant, which is given by its name or by its id in decimal.
struct ConstantValue {
  std::string name;
  Scalar value;

  bool operator==(const ConstantValue&) const = default;
};

/// Named memory that outlives a call: a kernel's module-scope variable, or a shader's block.
struct Symbol {
  std::string name;
  std::shared_ptr<const Layout> layout;
  std::uint64_t size = 0;  ///< For a kernel's variable as `sizeof` gives it, else that of the layout.
};

struct Manifest {
  std::string version;  ///< Of SPIR-V: `1.5`.
  std::string generator;
  std::vector<std::string> capabilities;
  std::vector<std::string> extensions;
  std::vector<std::string> instruction_sets;
  std::vector<Entry> entries;
  std::vector<Binding> bindings;
  std::vector<Binding> push_constants;
  std::vector<Constant> constants;
  /// What buffer references point to. They are listed apart because they may be recursive.
  std::vector<std::shared_ptr<const Layout>> pointees;
  std::vector<Symbol> symbols;
};

}  // namespace spry
