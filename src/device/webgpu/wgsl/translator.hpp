// What the translation of one entry shares between the families of instructions.
//
// Every integer is unsigned: u64, or u32 with the bits above its width clear. A 16-bit float is an f32 that is rounded
// after each operation. Constants are `let`s, since WGSL rejects constant expressions that overflow or divide by zero.
#pragma once

#include <fmt/format.h>

#include <deque>
#include <functional>
#include <map>
#include <unordered_map>

#include "device/webgpu/wgsl/code.hpp"
#include "device/webgpu/wgsl/translate.hpp"
#include "spirv/constants.hpp"

namespace spry::device::webgpu::wgsl {

using spirv::Id;
using spirv::Instruction;
using spirv::NumberType;
using Texts = std::vector<std::string>;

/// What a pointer can lead into, other than a plain WGSL variable: a descriptor, constants or shared memory.
struct Object {
  enum class Kind { storage, uniform, push_constants, tables, shared, handle };

  Kind kind = Kind::storage;
  std::size_t slot = 0;
  std::size_t element = 0;
  std::uint64_t bytes = 0;  // Of a uniform or of shared memory.
};

/// A pointer, an image or a sampler, as known while translating.
struct Pointer {
  Id type = 0;       // What it points to.
  std::string path;  // A WGSL reference. Where it is empty, the rest applies.

  std::size_t first = 0;  // The objects that it may lead into.
  std::size_t count = 1;
  std::string selector;      // Where there are several: which, at run time.
  bool descriptors = false;  // It points to an array of them, and not yet into one.

  std::string offset;  // In bytes, to which `constant` is added. May be empty.
  std::uint32_t constant = 0;
  bool offset_in_rows = true;  // `offset` is a multiple of 16.
  bool laid_out = true;        // By the module's decorations, or else in whole words without gaps.
  std::uint32_t matrix_stride = 0;
  bool row_major = false;
  std::uint32_t component_stride = 0;  // Of a column of a row-major matrix.
};

class Translator {
 public:
  /// `atomic` has the objects that are arrays of atomics. Where a run adds to it, the text is of no use.
  Translator(const Shader& shader, const Contents& contents, const Abilities& abilities, Translation& translation,
             std::set<std::size_t>& atomic);

  /// Writes the entry's function, as `f0`, and all that it calls.
  void translate_functions();
  /// The whole module, given the text of `main` and its structs.
  std::string finish(const std::string& entry);

  [[noreturn]] void refuse(std::string_view what) const;

  // Types and values: values.cpp.
  const std::string& type_name(Id type);
  [[nodiscard]] Id type_of(Id value) const { return module.definition(value).type; }
  /// Of a scalar, or of the numbers in a vector or matrix.
  [[nodiscard]] NumberType number(Id type) const;
  [[nodiscard]] bool is(Id type, spv::Op opcode) const { return module.definition(type).opcode == opcode; }
  [[nodiscard]] bool is_array(Id type) const { return is(type, spv::OpTypeArray) || is(type, spv::OpTypeRuntimeArray); }
  /// How many components, columns, elements or members a type has. A scalar has one.
  [[nodiscard]] std::uint32_t length(Id type) const;
  [[nodiscard]] Id part_type(Id type, std::uint32_t index) const;
  /// What follows a value of the type to name a part of it. Nothing, for a scalar.
  [[nodiscard]] std::string part(Id type, std::uint32_t index) const;
  std::string construct(Id type, const std::function<std::string(std::uint32_t)>& part);
  std::string value(Id id);
  std::string component(Id id, std::uint32_t index) { return value(id) + part(type_of(id), index); }
  /// An integer as a u32.
  std::string word(Id id);
  /// An integer scalar or vector as i32 or i64.
  std::string as_signed(const std::string& expression, Id type);
  /// Brings a result back to its type's width.
  std::string narrowed(const std::string& expression, Id type);
  std::string to_bits(const std::string& scalar, const NumberType& type);
  std::string from_bits(const std::string& bits, const NumberType& type);
  std::string round_to_half(const std::string& scalar);
  std::string literal(Id constant);
  void define(const Instruction& instruction, const std::string& expression);
  /// Adds a function or other declaration to the module, once, and gives its name.
  std::string helper(const std::string& name, const std::function<std::string()>& text);

  // Objects and pointers: objects.cpp.
  const Pointer& pointer(Id id);
  [[nodiscard]] bool is_handle(Id type) const;
  [[nodiscard]] bool is_memory_pointer(Id type) const;
  /// A pointer that was chosen at run time, from its value: one more than its object's index, and its offset.
  Pointer variable_pointer(Id pointer_type, const std::string& value);
  std::string pointer_value(const Pointer& pointer);
  /// Runs `emit` for each object that the pointer may lead into, under a `switch` if there are several.
  void for_each_object(const Pointer& pointer, const std::function<void(std::size_t)>& emit);
  /// Likewise for code that gives a value.
  std::string from_each_object(const Pointer& pointer, Id type, const std::function<std::string(std::size_t)>& emit);
  /// The reference to the word of an object that holds a byte.
  std::string word_at(std::size_t object, const Pointer& pointer, std::uint32_t further = 0);
  std::string array_of(std::size_t object);
  [[nodiscard]] bool is_writable(std::size_t object) const;

  // Loads, stores and sizes: memory.cpp.
  std::string load(const Pointer& pointer);
  void store(const Pointer& pointer, const std::string& value);
  /// In whole words without gaps.
  std::uint64_t packed_size(Id type);
  /// By the module's decorations.
  std::uint64_t laid_out_size(Id block);
  /// Runs `emit` under a test that the invocation has not been demoted to a helper.
  void unless_demoted(const std::function<void()>& emit);

  // Constant arrays: tables.cpp.
  /// Where a variable's one value lies, if it has been moved to the uniform of tables.
  std::optional<Pointer> table(Id variable);

  // Bindings: translate.cpp.
  [[nodiscard]] const Element& element(std::size_t object) const;
  std::string bind(Resource resource);
  std::string fact(const Fact& fact);
  /// The private copy of one of WGSL's built-in inputs.
  std::string built_in(const std::string& name, const std::string& type);

  struct Callee {
    Id function = 0;
    std::string name;
    std::map<Id, Pointer> pointers;  // The parameters that lead into objects.
  };

  const Shader& shader;
  const spirv::Module& module;
  const Stage stage;
  const Abilities& abilities;
  Translation& translation;
  std::set<std::size_t>& atomic;
  const Instruction& entry_point;

  Code code;
  std::vector<Object> objects;
  std::unordered_map<Id, Pointer> pointers;
  std::unordered_map<Id, Pointer> samplers;  // Of the sampled images among `pointers`.
  std::map<std::string, std::string> callee_names;
  std::deque<Callee> callees;
  std::map<std::string, std::string> built_ins;  // With their types.
  std::map<std::string, bool> stored_outputs;    // By path: whether every store there was of the constant 1.
  std::map<Id, Id> initialisers;                 // Of the private variables in use; zero for none.
  std::string functions;

 private:
  void add_descriptors();
  void add_shared_memory();
  void add_push_constants();
  void find_tables();
  Pointer root(const Instruction& variable);
  [[nodiscard]] std::string declaration(const Resource& resource, std::size_t binding) const;

  const Contents& contents_;
  std::unordered_map<Id, std::string> type_names_;
  std::unordered_map<Id, std::uint64_t> packed_sizes_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::size_t> first_of_slot_;
  std::unordered_map<Id, std::size_t> shared_objects_;
  std::set<std::size_t> shared_in_use_;
  std::unordered_map<Id, Id> tables_;  // Variables that only ever hold one constant, with that.
  std::size_t tables_object_ = 0;
  std::set<std::string> helper_names_;
  std::string helpers_;
};

/// `u32` for one, `vec3<u32>` for three.
std::string shaped(std::string_view scalar, std::uint32_t count);
std::string scalar_name(const NumberType& type);
std::string signed_name(const NumberType& type);
std::string kind_name(ScalarKind kind);
std::string float_literal(float number);
/// From the start of the pointer's object.
std::string byte_offset(const Pointer& pointer);

/// Fills in a pattern: `$0` is an operand and `#0` its signed form, counted from `first`. `$T` is the result's type,
/// `$S` its signed form, and `$U` and `$I` are u32 and i32 in its shape.
std::string expand(Translator& translator, std::string_view pattern, const Instruction& instruction,
                   std::size_t first = 0);
/// Whether each component of a float is a NaN. It tests the bits, since WGSL lets compilers assume that none is.
std::string is_nan(Translator& translator, Id value);

/// A ballot with the bits of the lanes before `end`.
std::string lanes_below(Translator& translator, const std::string& end);

/// A `vec4` of the texel that starts at a byte of an array of words; `word` gives the one at an index.
std::string decode_texel(Translator& translator, const format::Format& format, const std::string& byte,
                         const std::function<std::string(const std::string&)>& word);
/// The words of a texel, from a `vec4`.
Texts encode_texel(Translator& translator, const format::Format& format, const std::string& texel);

void translate_function(Translator& translator, const Translator::Callee& callee);

// Each family gives whether the instruction is one of its own.
bool translate_precise(Translator& translator, const Instruction& instruction);
bool translate_arithmetic(Translator& translator, const Instruction& instruction);
bool translate_composite(Translator& translator, const Instruction& instruction);
bool translate_maths(Translator& translator, const Instruction& instruction);
bool translate_memory(Translator& translator, const Instruction& instruction);
bool translate_synchronisation(Translator& translator, const Instruction& instruction);
bool translate_subgroup(Translator& translator, const Instruction& instruction);
bool translate_image(Translator& translator, const Instruction& instruction);
bool translate_sampling(Translator& translator, const Instruction& instruction);

// The whole modules, once the functions are written.
std::string compute_module(Translator& compute);
Texts render_modules(Translator& vertex, Translator* fragment, const RenderDescription& render);

}  // namespace spry::device::webgpu::wgsl
