// Variables, pointers, loads and stores.
#include <algorithm>

#include "device/webgpu/wgsl/translator.hpp"
#include "spirv/names.hpp"
#include "support/error.hpp"

namespace spry::device::webgpu::wgsl {
namespace {

constexpr std::uint32_t longest_unrolled = 8;
constexpr std::uint64_t beyond_any_size = std::uint64_t{1} << 31;

bool is_array(const Translator& translator, Id type) {
  return translator.is(type, spv::OpTypeArray) || translator.is(type, spv::OpTypeRuntimeArray);
}

bool is_uniform(Object::Kind kind) {
  return kind == Object::Kind::uniform || kind == Object::Kind::push_constants || kind == Object::Kind::tables;
}

std::uint32_t scalar_bytes(Translator& translator, const Pointer& pointer, Id type) {
  const std::uint32_t bits = translator.number(type).bits;
  return pointer.laid_out && bits >= 8 ? bits / 8 : std::max(bits / 8, 4U);
}

/// From one element, column or component to the next.
std::uint32_t stride_of(Translator& translator, const Pointer& pointer) {
  const Id part = translator.part_type(pointer.type, 0);
  if (!pointer.laid_out) return translator.packed_size(part);
  if (translator.is(pointer.type, spv::OpTypeVector)) {
    return pointer.component_stride != 0 ? pointer.component_stride : scalar_bytes(translator, pointer, part);
  }
  if (translator.is(pointer.type, spv::OpTypeMatrix)) {
    return pointer.row_major ? scalar_bytes(translator, pointer, part) : pointer.matrix_stride;
  }
  return translator.module.literal(pointer.type, spv::DecorationArrayStride).value_or(translator.packed_size(part));
}

void add_offset(Pointer& pointer, const std::string& index, std::uint32_t stride) {
  pointer.offset = fmt::format("{}{}{} * {}u", pointer.offset, pointer.offset.empty() ? "" : " + ", index, stride);
  pointer.offset_in_rows &= stride % 16 == 0;
}

/// To a part of what is in an object: the one at `index`, plus `dynamic` where that is given.
Pointer step(Translator& translator, Pointer pointer, std::uint32_t index, const std::string& dynamic = "") {
  const spirv::Module& module = translator.module;
  const Id whole = pointer.type;
  if (!translator.is(whole, spv::OpTypeStruct)) {
    const std::uint32_t stride = stride_of(translator, pointer);
    pointer.constant += index * stride;
    if (!dynamic.empty()) add_offset(pointer, dynamic, stride);
    if (translator.is(whole, spv::OpTypeMatrix) && pointer.row_major) pointer.component_stride = pointer.matrix_stride;
  } else if (pointer.laid_out) {
    pointer.constant += module.member_literal(whole, index, spv::DecorationOffset).value_or(0);
    pointer.matrix_stride = module.member_literal(whole, index, spv::DecorationMatrixStride).value_or(16);
    pointer.row_major = module.member_decoration(whole, index, spv::DecorationRowMajor).has_value();
  } else {
    for (std::uint32_t i = 0; i < index; ++i)
      pointer.constant += translator.packed_size(translator.part_type(whole, i));
  }
  pointer.type = translator.part_type(whole, index);
  return pointer;
}

/// To an element of an array of descriptors.
void choose_descriptor(Translator& translator, Pointer& pointer, Id index) {
  pointer.type = translator.part_type(pointer.type, 0);
  std::uint64_t inner = 1;
  for (Id type = pointer.type; is_array(translator, type); type = translator.part_type(type, 0)) {
    inner *= translator.length(type);
  }
  pointer.descriptors = is_array(translator, pointer.type);
  const std::optional<std::uint64_t> constant = spirv::integer_constant(translator.module, index);
  if (constant && pointer.selector.empty()) {
    pointer.first += std::min<std::uint64_t>(*constant * inner, pointer.count - 1);
    pointer.count = std::min<std::uint64_t>(inner, pointer.count);
  } else {
    const std::string base = pointer.selector.empty() ? fmt::format("{}u", pointer.first) : pointer.selector;
    pointer.selector = fmt::format("({} + {} * {}u)", base, translator.word(index), inner);
  }
}

std::string index_word(Translator& translator, Id index) {
  const Id type = translator.type_of(index);
  if (translator.number(type).bits >= 32) return translator.word(index);
  return fmt::format("bitcast<u32>({})", translator.as_signed(translator.value(index), type));
}

std::uint32_t pointer_stride(Translator& translator, Id pointer_id) {
  const Pointer& pointer = translator.pointer(pointer_id);
  const auto stride = translator.module.literal(translator.type_of(pointer_id), spv::DecorationArrayStride);
  return stride && pointer.laid_out ? *stride : translator.packed_size(pointer.type);
}

void access_chain(Translator& translator, const Instruction& chain, bool has_element) {
  Pointer pointer = translator.pointer(chain.operand(0));
  const std::string base_offset = pointer.offset;
  if (has_element) {
    if (!pointer.path.empty()) translator.refuse("OpPtrAccessChain outside buffers and shared memory");
    add_offset(pointer, index_word(translator, chain.operand(1)), pointer_stride(translator, chain.operand(0)));
  }
  for (const Id index : chain.operands_from(has_element ? 2 : 1)) {
    const std::optional<std::uint64_t> constant = spirv::integer_constant(translator.module, index);
    if (pointer.descriptors) {
      choose_descriptor(translator, pointer, index);
    } else if (pointer.path.empty()) {
      pointer = step(translator, pointer, constant.value_or(0), constant ? "" : index_word(translator, index));
    } else {
      pointer.path += constant ? translator.part(pointer.type, *constant) : fmt::format("[{}]", translator.word(index));
      pointer.type = translator.part_type(pointer.type, constant.value_or(0));
    }
  }
  if (pointer.offset != base_offset) {
    const std::string name = fmt::format("v{}", chain.result);
    translator.code.define(name, "u32", std::exchange(pointer.offset, name));
  }
  translator.pointers[chain.result] = std::move(pointer);
}

std::string byte_offset(const Pointer& pointer) {
  if (pointer.offset.empty()) return fmt::format("{}u", pointer.constant);
  return fmt::format("({} + {}u)", pointer.offset, pointer.constant);
}

std::string bit_in_word(const Pointer& pointer) { return fmt::format("(({} & 3u) * 8u)", byte_offset(pointer)); }

/// Moves a value between WGSL and the words of one object.
class Transfer {
 public:
  Transfer(Translator& translator, std::size_t object)
      : translator_(translator), code_(translator.code), object_(object) {}

  std::string load(const Pointer& pointer) {
    const Id type = pointer.type;
    if (is_scalar(type)) return load_scalar(pointer);
    if (!is_long(type)) {
      return code_.temporary(
          translator_.construct(type, [&](std::uint32_t index) { return load(step(translator_, pointer, index)); }));
    }
    std::string array = code_.variable(translator_.type_name(type));
    for_each_element(pointer, [&](const Pointer& element, const std::string& index) {
      code_.line("{}[{}] = {};", array, index, load(element));
    });
    return array;
  }

  void store(const Pointer& pointer, const std::string& value) {
    const Id type = pointer.type;
    if (is_scalar(type)) return store_scalar(pointer, value);
    if (!is_long(type)) {
      for (std::uint32_t i = 0; i < translator_.length(type); ++i) {
        store(step(translator_, pointer, i), value + translator_.part(type, i));
      }
      return;
    }
    const std::string array = code_.variable(translator_.type_name(type));
    code_.line("{} = {};", array, value);
    for_each_element(pointer, [&](const Pointer& element, const std::string& index) {
      store(element, fmt::format("{}[{}]", array, index));
    });
  }

 private:
  [[nodiscard]] bool is_scalar(Id type) const {
    return !translator_.is(type, spv::OpTypeStruct) && translator_.part_type(type, 0) == type;
  }
  [[nodiscard]] bool is_long(Id type) const {
    return is_array(translator_, type) && translator_.length(type) > longest_unrolled;
  }

  void for_each_element(const Pointer& array, const std::function<void(const Pointer&, const std::string&)>& emit) {
    const std::string index = code_.variable("u32");
    code_.open("for ({0} = 0u; {0} < {1}u; {0}++)", index, translator_.length(array.type));
    emit(step(translator_, array, 0, index), index);
    code_.close();
  }

  std::string load_word(const Pointer& pointer, std::uint32_t further = 0) {
    const std::string word = translator_.word_at(object_, pointer, further);
    return translator_.atomic.contains(object_) ? fmt::format("atomicLoad(&{})", word) : word;
  }

  void store_word(const Pointer& pointer, const std::string& value, std::uint32_t further = 0) {
    const std::string word = translator_.word_at(object_, pointer, further);
    if (translator_.atomic.contains(object_)) return code_.line("atomicStore(&{}, {});", word, value);
    code_.line("{} = {};", word, value);
  }

  std::string load_scalar(const Pointer& pointer) {
    const std::uint32_t bytes = scalar_bytes(translator_, pointer, pointer.type);
    std::string bits = load_word(pointer);
    if (bytes == 8) bits = fmt::format("(u64({}) | (u64({}) << 32u))", bits, load_word(pointer, 4));
    if (bytes < 4) bits = fmt::format("extractBits({}, {}, {}u)", bits, bit_in_word(pointer), 8 * bytes);
    return translator_.from_bits(bits, translator_.number(pointer.type));
  }

  void store_scalar(const Pointer& pointer, const std::string& value) {
    const std::uint32_t bytes = scalar_bytes(translator_, pointer, pointer.type);
    const std::string bits = translator_.to_bits(value, translator_.number(pointer.type));
    if (bytes == 4) return store_word(pointer, bits);
    if (bytes == 8) {
      store_word(pointer, fmt::format("u32({})", bits));
      return store_word(pointer, fmt::format("u32({} >> 32u)", bits), 4);
    }
    // Other invocations may be storing to the rest of the word.
    translator_.atomic.insert(object_);
    const std::string word = translator_.word_at(object_, pointer);
    code_.line("atomicAnd(&{}, ~({}u << {}));", word, (1U << 8 * bytes) - 1, bit_in_word(pointer));
    code_.line("atomicOr(&{}, {} << {});", word, bits, bit_in_word(pointer));
  }

  Translator& translator_;
  Code& code_;
  std::size_t object_;
};

void array_length(Translator& translator, const Instruction& instruction) {
  const Pointer array = step(translator, translator.pointer(instruction.operand(0)), instruction.operand(1));
  translator.define(instruction, translator.from_each_object(array, instruction.type, [&](std::size_t index) {
    const Object& object = translator.objects[index];
    return fmt::format("(max({0}, {1}u) - {1}u) / {2}u",
                       translator.fact({Fact::Kind::buffer_bytes, object.slot, object.element}), array.constant,
                       std::max(stride_of(translator, array), 1U));
  }));
}

void store_instruction(Translator& translator, const Instruction& instruction) {
  const Pointer& pointer = translator.pointer(instruction.operand(0));
  if (pointer.path.empty() && translator.objects[pointer.first].kind == Object::Kind::tables) return;
  const Instruction& stored = translator.module.definition(instruction.operand(1));
  const auto before = translator.stored_outputs.find(pointer.path);
  const bool only_ones = (before == translator.stored_outputs.end() || before->second) &&
                         stored.opcode == spv::OpConstant && translator.literal(stored.result) == "(1f)";
  translator.store(pointer, translator.value(stored.result));
  if (only_ones && pointer.path.starts_with("out")) translator.stored_outputs[pointer.path] = true;
}

/// Other workgroups may be waiting for what is stored there, and only atomics are sure to be seen.
bool is_coherent(const Translator& translator, Id variable, Id block) {
  const spirv::Module& module = translator.module;
  if (module.declares(spv::CapabilityVulkanMemoryModel)) return true;
  for (const spv::Decoration kind : {spv::DecorationCoherent, spv::DecorationVolatile}) {
    if (module.decoration(variable, kind)) return true;
    for (std::uint32_t member = 0; member < translator.length(block); ++member) {
      if (module.member_decoration(block, member, kind)) return true;
    }
  }
  return false;
}

/// Where the last byte of a laid-out type ends.
std::uint64_t extent_of(Translator& translator, const Pointer& pointer) {
  const std::uint32_t length = translator.length(pointer.type);
  std::uint64_t end = pointer.constant;
  if (translator.is(pointer.type, spv::OpTypeStruct)) {
    for (std::uint32_t i = 0; i < length; ++i) end = std::max(end, extent_of(translator, step(translator, pointer, i)));
    return end;
  }
  if (translator.part_type(pointer.type, 0) == pointer.type)
    return end + scalar_bytes(translator, pointer, pointer.type);
  return std::uint64_t{length - 1} * stride_of(translator, pointer) +
         extent_of(translator, step(translator, pointer, 0));
}

}  // namespace

void Translator::add_objects() {
  for (std::size_t slot = 0; slot < contents_.size(); ++slot) {
    const SlotContents& held = contents_[slot];
    Object object{.kind = Object::Kind::handle, .slot = slot};
    for (const BindingUse& use : shader.entry().bindings) {
      const Binding& binding = shader.manifest->bindings[use.index];
      if (binding.set != held.set || binding.binding != held.binding || !binding.layout) continue;
      object.kind = binding.kind == BindingKind::uniform_buffer ? Object::Kind::uniform : Object::Kind::storage;
      object.bytes = std::max({object.bytes, binding.layout->size, std::uint64_t{1}});
      if (object.kind == Object::Kind::uniform && object.bytes > abilities.uniform_bytes) {
        unsupported(R"({}: the uniform block "{}" has {} bytes, but webgpu takes at most {})", module.name(),
                    binding.name, object.bytes, abilities.uniform_bytes);
      }
    }
    first_of_slot_[{held.set, held.binding}] = objects.size();
    for (; object.element < held.elements.size(); ++object.element) objects.push_back(object);
  }
  std::optional<std::size_t> blocks;  // They all lie on top of each other.
  for (const Instruction& variable : module.instructions()) {
    if (variable.opcode != spv::OpVariable || variable.operand(0) != spv::StorageClassWorkgroup) continue;
    const Id type = module.definition(variable.type).operand(1);
    const bool is_block = module.decoration(type, spv::DecorationBlock).has_value();
    if (!is_block || !blocks) objects.push_back({.kind = Object::Kind::shared});
    if (is_block && !blocks) blocks = objects.size() - 1;
    const std::size_t index = shared_objects_[variable.result] = is_block ? *blocks : objects.size() - 1;
    objects[index].bytes =
        std::max(objects[index].bytes, is_block ? extent_of(*this, {.type = type}) : packed_size(type));
  }
  find_tables();
  if (const auto& use = shader.entry().push_constant) {
    const std::uint64_t bytes = shader.manifest->push_constants[use->index].layout->size;
    if (bytes > abilities.uniform_bytes) {
      unsupported("{} has {} bytes of push constants, but webgpu takes at most {}", module.name(), bytes,
                  abilities.uniform_bytes);
    }
    objects.push_back({.kind = Object::Kind::push_constants, .bytes = std::max<std::uint64_t>(bytes, 1)});
  }
}

Pointer Translator::root(const Instruction& variable) {
  const Id id = variable.result;
  if (const std::optional<Pointer> moved = table(id)) return *moved;
  Pointer pointer{.type = module.definition(variable.type).operand(1)};
  const auto storage = static_cast<spv::StorageClass>(variable.operand(0));
  switch (storage) {
    case spv::StorageClassInput:
    case spv::StorageClassOutput:
    case spv::StorageClassPrivate:
      pointer.path = fmt::format("{}{}_", storage == spv::StorageClassOutput ? "out" : "global", id);
      helper(pointer.path, [&] { return fmt::format("var<private> {}: {};", pointer.path, type_name(pointer.type)); });
      initialisers[id] = variable.operands.size() > 1 ? variable.operand(1) : 0;
      if (initialisers[id] != 0 && storage == spv::StorageClassOutput) stored_outputs[pointer.path] = false;
      return pointer;
    case spv::StorageClassWorkgroup:
      pointer.first = shared_objects_.at(id);
      pointer.laid_out = module.decoration(pointer.type, spv::DecorationBlock).has_value();
      return pointer;
    case spv::StorageClassPushConstant:
      if (!shader.entry().push_constant) break;
      pointer.first = objects.size() - 1;
      return pointer;
    case spv::StorageClassUniform:
    case spv::StorageClassUniformConstant:
    case spv::StorageClassStorageBuffer: {
      const auto slot = first_of_slot_.find({module.literal(id, spv::DecorationDescriptorSet).value_or(0),
                                             module.literal(id, spv::DecorationBinding).value_or(0)});
      if (slot == first_of_slot_.end()) break;
      pointer.first = slot->second;
      pointer.descriptors = is_array(*this, pointer.type);
      if (pointer.descriptors) pointer.count = contents_[objects[pointer.first].slot].elements.size();
      Id block = pointer.type;
      while (is_array(*this, block)) block = part_type(block, 0);
      for (std::size_t object = pointer.first; object < pointer.first + pointer.count; ++object) {
        const bool is_buffer = objects[object].kind == Object::Kind::storage;
        if (is_buffer && is_writable(object) && is_coherent(*this, id, block)) atomic.insert(object);
      }
      return pointer;
    }
    default: break;
  }
  refuse(fmt::format(R"(the {} variable "{}")", spirv::name_of(storage), module.name_of(id)));
}

const Pointer& Translator::pointer(Id id) {
  if (const auto known = pointers.find(id); known != pointers.end()) return known->second;
  const Instruction& definition = module.definition(id);
  if (definition.opcode == spv::OpVariable) return pointers[id] = root(definition);
  if (!is_memory_pointer(definition.type)) refuse("a pointer or image made by " + spirv::name_of(definition.opcode));
  return pointers[id] = variable_pointer(definition.type, "vec2<u32>()");  // Null or undefined.
}

bool Translator::is_handle(Id type) const {
  while (is_array(*this, type)) type = part_type(type, 0);
  return is(type, spv::OpTypeImage) || is(type, spv::OpTypeSampler) || is(type, spv::OpTypeSampledImage);
}

bool Translator::is_memory_pointer(Id type) const {
  if (!is(type, spv::OpTypePointer)) return false;
  const std::uint32_t storage = module.definition(type).operand(0);
  return storage == spv::StorageClassStorageBuffer || storage == spv::StorageClassWorkgroup;
}

Pointer Translator::variable_pointer(Id pointer_type, const std::string& value) {
  const Instruction& type = module.definition(pointer_type);
  const bool shared = type.operand(0) == spv::StorageClassWorkgroup;
  const auto fits = [&](const Object& object) {
    return object.kind == (shared ? Object::Kind::shared : Object::Kind::storage);
  };
  const auto first = std::ranges::find_if(objects, fits);
  const auto last = std::find_if(objects.rbegin(), std::make_reverse_iterator(first), fits).base();
  return {.type = type.operand(1),
          .first = static_cast<std::size_t>(first - objects.begin()),
          .count = static_cast<std::size_t>(last - first),
          .selector = fmt::format("({}.x - 1u)", value),
          .offset = value + ".y",
          .offset_in_rows = false,
          .laid_out = !shared || module.declares(spv::CapabilityWorkgroupMemoryExplicitLayoutKHR)};
}

std::string Translator::pointer_value(const Pointer& pointer) {
  return fmt::format("vec2<u32>({} + 1u, {})",
                     pointer.selector.empty() ? fmt::format("{}u", pointer.first) : pointer.selector,
                     byte_offset(pointer));
}

void Translator::for_each_object(const Pointer& pointer, const std::function<void(std::size_t)>& emit) {
  if (pointer.selector.empty()) return emit(pointer.first);
  code.open("switch {}", pointer.selector);
  for (std::size_t object = pointer.first; object < pointer.first + pointer.count; ++object) {
    if (objects[object].kind != objects[pointer.first].kind) continue;
    code.open("case {}u:", object);
    emit(object);
    code.close();
  }
  code.line("default: {{}}");
  code.close();
}

std::string Translator::from_each_object(const Pointer& pointer, Id type,
                                         const std::function<std::string(std::size_t)>& emit) {
  if (pointer.selector.empty()) return emit(pointer.first);
  std::string result = code.variable(type_name(type));
  for_each_object(pointer, [&](std::size_t object) { code.line("{} = {};", result, emit(object)); });
  return result;
}

std::string Translator::load(const Pointer& pointer) {
  if (!pointer.path.empty()) return pointer.path;
  return from_each_object(pointer, pointer.type,
                          [&](std::size_t object) { return Transfer(*this, object).load(pointer); });
}

void Translator::store(const Pointer& pointer, const std::string& value) {
  if (pointer.path.starts_with("out")) stored_outputs[pointer.path] = false;
  if (!pointer.path.empty()) return code.line("{} = {};", pointer.path, value);
  unless_demoted([&] {
    for_each_object(pointer, [&](std::size_t object) {
      if (is_writable(object)) Transfer(*this, object).store(pointer, value);
    });
  });
}

std::string Translator::array_of(std::size_t index) {
  const Object& object = objects[index];
  switch (object.kind) {
    case Object::Kind::shared: shared_in_use_.insert(index); return fmt::format("shared{}", index);
    case Object::Kind::push_constants: return bind({.kind = Resource::Kind::push_constants, .bytes = object.bytes});
    case Object::Kind::tables: return bind({.kind = Resource::Kind::tables});
    case Object::Kind::uniform:
      return bind(
          {.kind = Resource::Kind::uniform, .slot = object.slot, .element = object.element, .bytes = object.bytes});
    default: return bind({.slot = object.slot, .element = object.element, .written = is_writable(index)});
  }
}

std::string Translator::word_at(std::size_t object, const Pointer& pointer, std::uint32_t further) {
  Pointer moved = pointer;
  moved.constant += further;
  const std::string array = array_of(object);
  const std::string byte = byte_offset(moved);
  const Object::Kind kind = objects[object].kind;
  const bool in_rows = is_uniform(kind);
  if (moved.offset.empty() && (in_rows || kind == Object::Kind::shared)) {
    // WGSL rejects a constant index that is out of bounds.
    const std::uint64_t word =
        std::min<std::uint64_t>(moved.constant, std::max<std::uint64_t>(objects[object].bytes, 1) - 1) / 4;
    return in_rows ? fmt::format("{}[{}][{}]", array, word / 4, word % 4) : fmt::format("{}[{}]", array, word);
  }
  if (!in_rows) return fmt::format("{}[{} >> 2u]", array, byte);
  if (moved.offset_in_rows) return fmt::format("{}[{} >> 4u][{}]", array, byte, moved.constant / 4 % 4);
  return fmt::format("{0}[{1} >> 4u][({1} >> 2u) & 3u]", array, byte);
}

bool Translator::is_writable(std::size_t object) const {
  const Object::Kind kind = objects[object].kind;
  if (is_uniform(kind)) return false;
  return kind == Object::Kind::shared || element(object).written;
}

std::uint64_t Translator::packed_size(Id type) {
  if (const auto known = packed_sizes_.find(type); known != packed_sizes_.end()) return known->second;
  std::uint64_t size = 0;
  if (is(type, spv::OpTypeStruct)) {
    for (const Id member : module.definition(type).operands) size += packed_size(member);
  } else if (part_type(type, 0) != type) {
    size = length(type) * packed_size(part_type(type, 0));
  } else {
    const std::optional<NumberType> scalar = spirv::number_type(module, type);
    size = scalar && scalar->bits <= 32 ? 4 : 8;
  }
  return packed_sizes_[type] = std::min(size, beyond_any_size);
}

void Translator::unless_demoted(const std::function<void()>& emit) {
  if (stage != Stage::fragment || !module.declares(spv::CapabilityDemoteToHelperInvocation)) return emit();
  code.open("if !demoted");
  emit();
  code.close();
}

bool translate_memory(Translator& translator, const Instruction& instruction) {
  switch (instruction.opcode) {
    case spv::OpVariable: {
      if (const std::optional<Pointer> moved = translator.table(instruction.result)) {
        translator.pointers[instruction.result] = *moved;
        break;
      }
      const Id type = translator.module.definition(instruction.type).operand(1);
      const std::string name = fmt::format("local{}", instruction.result);
      translator.code.declare(fmt::format("var {}: {};", name, translator.type_name(type)));
      translator.pointers[instruction.result] = {.type = type, .path = name};
      if (instruction.operands.size() > 1)
        translator.code.line("{} = {};", name, translator.value(instruction.operand(1)));
      break;
    }
    case spv::OpAccessChain:
    case spv::OpInBoundsAccessChain: access_chain(translator, instruction, false); break;
    case spv::OpPtrAccessChain:
    case spv::OpInBoundsPtrAccessChain: access_chain(translator, instruction, true); break;
    case spv::OpLoad: {
      const Pointer& pointer = translator.pointer(instruction.operand(0));
      if (translator.is_handle(instruction.type)) {
        translator.samplers[instruction.result] = translator.pointers[instruction.result] = pointer;
      } else {
        translator.define(instruction, translator.load(pointer));
      }
      break;
    }
    case spv::OpStore: store_instruction(translator, instruction); break;
    case spv::OpCopyMemory:
      translator.store(translator.pointer(instruction.operand(0)),
                       translator.code.temporary(translator.load(translator.pointer(instruction.operand(1)))));
      break;
    case spv::OpArrayLength: array_length(translator, instruction); break;
    case spv::OpPtrEqual: translator.define(instruction, expand(translator, "all($0 == $1)", instruction)); break;
    case spv::OpPtrNotEqual: translator.define(instruction, expand(translator, "any($0 != $1)", instruction)); break;
    case spv::OpPtrDiff: {
      const std::string pattern = fmt::format("bitcast<$T>($S(bitcast<i32>($0.y - $1.y) / {}))",
                                              std::max(pointer_stride(translator, instruction.operand(0)), 1U));
      translator.define(instruction, translator.narrowed(expand(translator, pattern, instruction), instruction.type));
      break;
    }
    default: return false;
  }
  return true;
}

}  // namespace spry::device::webgpu::wgsl
