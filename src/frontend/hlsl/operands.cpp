#include "frontend/hlsl/operands.hpp"

#include <algorithm>

namespace spry::frontend::hlsl {
namespace {

bool is_buffer(const Type& type) { return type.is(Object::Kind::structured) || type.is(Object::Kind::bytes); }

/// Whether the operand is a resource's own variable, and not a copy of its value.
bool is_bound_buffer(const Operand& operand) {
  return is_buffer(operand.type.innermost()) && operand.kind == Operand::Kind::pointer &&
         operand.storage != spv::StorageClassFunction && operand.storage != spv::StorageClassPrivate;
}

void note_copied_object(Context& c) {
  if (!c.first_copied_object) c.first_copied_object = c.at;
}

Id access_chain(Context& c, const Operand& operand, Id base, Id pointee) {
  if (operand.indices.empty()) return base;
  Words words{base};
  words.insert(words.end(), operand.indices.begin(), operand.indices.end());
  const Id chain = c.code.emit(spv::OpAccessChain, pointer_type(c.code, operand.storage, pointee), words);
  if (operand.storage == spv::StorageClassFunction) return chain;
  pass_on_non_uniformity(c, base, chain);
  pass_on_non_uniformity(c, operand.indices[0], chain);
  return chain;
}

Operand stepped(Operand operand, const Type& type, std::initializer_list<Id> indices) {
  operand.type = type;
  operand.known = 0;
  operand.indices.insert(operand.indices.end(), indices);
  return operand;
}

/// A part of what a pointer points to, which is not a struct unless the index is a constant.
Operand pointed_part(Context& c, const Operand& whole, const Type& type, Id index) {
  if (whole.type.is_single() && !whole.type.is_matrix()) return stepped(whole, type, {});
  if (!is_stored_transposed(whole.type, whole.packing)) return stepped(whole, type, {index});
  std::vector<Operand> row;
  for (std::uint32_t column = 0; column < type.columns; ++column) {
    row.push_back(stepped(whole, type.scalar, {uint_constant(c.code, 0), uint_constant(c.code, column)}));
    if (whole.type.rows > 1) row.back().indices.push_back(index);
  }
  return scattered(type, std::move(row));
}

/// Whether one instruction can load or store it.
bool is_whole_in_memory(Context& c, const Operand& operand) {
  return operand.packing == Packing::none ? !is_bound_buffer(operand)
                                          : type_id(c, operand.type, operand.packing) == type_id(c, operand.type);
}

bool is_stored_bool(const Operand& operand) {
  return operand.type.is_numeric() && !operand.type.is_matrix() && operand.type.scalar == Scalar::boolean;
}

std::uint32_t listed_parts(const Context& c, const Type& type) {
  constexpr std::uint64_t most = 1 << 16;
  if (type.leaf_count() > most || (type.is_array() && (type.length == 0 || type.special_length != 0))) {
    refuse_at(ErrorKind::request, c.at, fmt::format("this {} cannot be copied whole; use its parts", to_string(type)));
  }
  return type.part_count();
}

Value read_texel(Context& c, const Operand& texel) {
  const Type& texture = texel.parts[0].type;
  if (texture.format == spv::ImageFormatUnknown) c.code.require(spv::CapabilityStorageImageReadWithoutFormat);
  const Id image = load(c, texel.parts[0]).id;
  const Id channels =
      c.code.emit(spv::OpImageRead, type_id(c, vector_of(texel_scalar(texture), 4)), {image, texel.indices[0]});
  return texel_value(c, texture, channels);
}

void write_texel(Context& c, const Operand& texel, const Value& value) {
  const Type& texture = texel.parts[0].type;
  if (texture.format == spv::ImageFormatUnknown) c.code.require(spv::CapabilityStorageImageWriteWithoutFormat);
  Values channels = leaves_of(c, texel.channel ? read_texel(c, texel) : value);
  if (texel.channel) channels[*texel.channel] = value;
  channels.resize(4, constant_of(c, texel_scalar(texture), 0));
  const Id all = from_leaves(c, vector_of(texel_scalar(texture), 4), channels).id;
  c.code.perform(spv::OpImageWrite, {load(c, texel.parts[0]).id, texel.indices[0], all});
}

Value buffer_value(Context& c, const Operand& buffer) {
  note_copied_object(c);
  const Id data = access_chain(c, buffer, buffer.base, buffer_type(c, buffer.type));
  if (!has_counter(c, buffer.type)) return {buffer.type, data};
  const Id counter = access_chain(c, buffer, buffer.counter, counter_type(c));
  return {buffer.type, c.code.emit(spv::OpCompositeConstruct, type_id(c, buffer.type), {data, counter})};
}

/// `which` is 0 for the buffer's data and 1 for its counter.
Operand block_member(Context& c, const Operand& buffer, const Type& type, std::uint32_t which) {
  Operand block = buffer;
  if (is_bound_buffer(buffer)) {
    if (which == 1) block.base = buffer.counter;
  } else {
    Id pointer = load(c, buffer).id;
    if (has_counter(c, buffer.type)) {
      pointer = extract(c.code, c.code.find(type_id(c, buffer.type))->operands[which].value, pointer, which);
    }
    block = variable_at(type, pointer, storage_buffer_class(c));
  }
  block.packing = Packing::tight;
  block.is_writable = buffer.type.object->is_writable;
  return stepped(block, type, {uint_constant(c.code, 0)});
}

/// The row and column of each component that a swizzle names. None if it is not a swizzle of this type.
std::vector<std::pair<std::uint32_t, std::uint32_t>> swizzled_cells(const Type& type, std::string_view name) {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> cells;
  const std::string_view letters = name.find_first_of("xyzw") == 0 ? "xyzw" : "rgba";
  while (!name.empty()) {
    std::size_t length = 1;
    if (type.is_matrix()) {
      length = name.starts_with("_m") ? 4 : 3;
      const char first = length == 4 ? '0' : '1';
      if (name[0] != '_' || name.size() < length) return {};
      cells.emplace_back(name[length - 2] - first, name[length - 1] - first);
    } else {
      cells.emplace_back(0, letters.find(name[0]));
    }
    if (cells.back().first >= type.rows || cells.back().second >= type.columns || cells.size() > 4) return {};
    name.remove_prefix(length);
  }
  return cells;
}

}  // namespace

Operand variable_at(const Type& type, Id pointer, spv::StorageClass storage, bool is_writable) {
  Operand operand;
  operand.type = type;
  operand.kind = Operand::Kind::pointer;
  operand.is_writable = is_writable;
  operand.base = pointer;
  operand.storage = storage;
  return operand;
}

Operand new_local(Context& c, const Type& type, std::string_view name, Id initialiser) {
  if (type.holds_objects()) note_copied_object(c);
  const Id id = c.code.local_variable(pointer_type(c.code, spv::StorageClassFunction, type_id(c, type)), initialiser);
  if (!name.empty()) c.code.name(id, name);
  return variable_at(type, id, spv::StorageClassFunction);
}

Operand new_global(Context& c, const Type& type, spv::StorageClass storage, std::string_view name, Id initialiser) {
  if (type.holds_objects()) note_copied_object(c);
  Words words{literal(storage)};
  if (initialiser != 0) words.emplace_back(initialiser);
  const Id id = c.code.define(c.code.new_id(), spv::OpVariable, pointer_type(c.code, storage, type_id(c, type)), words);
  if (!name.empty()) c.code.name(id, name);
  return variable_at(type, id, storage, storage != spv::StorageClassInput);
}

Operand scattered(const Type& type, std::vector<Operand> parts) {
  Operand operand;
  operand.type = type;
  operand.kind = Operand::Kind::parts;
  operand.is_writable = std::ranges::all_of(parts, &Operand::is_writable);
  operand.parts = std::move(parts);
  return operand;
}

Operand built_in_input(Context& c, spv::BuiltIn built_in, const Type& type) {
  Id& id = c.built_in_inputs[built_in];
  if (id == 0) {
    id = new_global(c, type, spv::StorageClassInput, {}).base;
    c.code.decorate(id, spv::DecorationBuiltIn, {built_in});
    if (c.stage == Stage::fragment && is_integer(type.innermost().scalar)) c.code.decorate(id, spv::DecorationFlat);
  }
  return variable_at(type, id, spv::StorageClassInput, false);
}

Operand part_at(Context& c, const Operand& whole, std::uint32_t index) {
  const Type type = whole.type.part(index);
  Operand part;
  if (whole.kind == Operand::Kind::parts) {
    part = whole.parts[index];
    part.is_writable &= whole.is_writable || whole.type.structure != nullptr;
  } else if (whole.kind == Operand::Kind::pointer) {
    part = pointed_part(c, whole, type, uint_constant(c.code, index));
  } else if (whole.kind == Operand::Kind::texel && whole.type.is_numeric() && !whole.type.is_matrix()) {
    part = stepped(whole, type, {});
    if (!part.channel && whole.type.columns > 1) part.channel = index;
  } else {
    return part_of(c, load(c, whole), index);
  }
  if (whole.known != 0) part.known = part_of(c, {whole.type, whole.known}, index).id;
  return part;
}

Operand as_base(Context& c, const Operand& derived, const Struct& base) {
  if (derived.type.structure == &base) return derived;
  std::vector<Operand> members;
  for (std::uint32_t i = 0; i < base.members.size(); ++i) members.push_back(part_at(c, derived, i));
  return scattered(type_of(base), std::move(members));
}

Operand indexed(Context& c, const Operand& whole, const Value& index) {
  const Type& type = whole.type;
  if (!type.is_array() && !type.is_matrix() && type.kind != Type::Kind::vector) {
    fail(c.at, "a {} cannot be indexed", to_string(type));
  }
  if (!index.type.is_single()) fail(c.at, "an index must be a scalar, not {}", to_string(index.type));
  const bool keeps_sign = is_signed(index.type.scalar) && !(type.is_array() && type.length == 0);
  const Value position = convert(c, index, keeps_sign ? Scalar::i32 : Scalar::u32);
  pass_on_non_uniformity(c, index.id, position.id);
  const std::optional<std::int64_t> known = known_integer(c, position);
  if (known && *known >= 0 && *known < type.part_count()) return part_at(c, whole, static_cast<std::uint32_t>(*known));
  if (known && type.part_count() != 0 && type.special_length == 0) {
    fail(c.at, "the index {} is outside a {}", *known, to_string(type));
  }
  if (whole.kind == Operand::Kind::pointer) return pointed_part(c, whole, type.part(0), position.id);
  if (whole.is_writable && type.kind == Type::Kind::vector) {
    Operand component = scattered(type.scalar, {whole});
    component.kind = Operand::Kind::chosen;
    component.indices = {convert(c, position, Scalar::u32).id};
    return component;
  }
  const Value value = load(c, whole);
  Operand copy = new_local(c, type);
  store(c, copy, value);
  copy.is_writable = false;
  return pointed_part(c, copy, type.part(0), position.id);
}

Operand member_named(Context& c, const Operand& whole, std::string_view name) {
  if (const Struct* structure = whole.type.structure) {
    // A member hides one of the base with the same name.
    for (auto i = static_cast<std::uint32_t>(structure->members.size()); i-- > 0;) {
      if (structure->members[i].name == name) return part_at(c, whole, i);
    }
  }
  const auto cells = whole.type.is_numeric() ? swizzled_cells(whole.type, name) : decltype(swizzled_cells({}, ""))();
  if (cells.empty()) fail(c.at, "a {} has no member \"{}\"", to_string(whole.type), name);
  const Operand source = is_literal(whole.type.scalar) ? Operand(concrete(c, load(c, whole))) : whole;
  std::vector<Operand> components;
  for (const auto& [row, column] : cells) {
    components.push_back(part_at(c, source.type.is_matrix() ? part_at(c, source, row) : source, column));
  }
  if (cells.size() == 1) return components[0];
  Operand swizzle = scattered(vector_of(source.type.scalar, cells.size()), std::move(components));
  swizzle.is_writable &= std::set(cells.begin(), cells.end()).size() == cells.size();
  return swizzle;
}

Operand elements_of(Context& c, const Operand& buffer) {
  return block_member(c, buffer, array_of(buffer.type.element ? *buffer.type.element : Type(Scalar::u32), 0), 0);
}

Operand counter_of(Context& c, const Operand& buffer) { return block_member(c, buffer, Scalar::u32, 1); }

Value texel_value(Context& c, const Type& texture, Id channels) {
  return cast(c, {vector_of(texel_scalar(texture), 4), channels}, *texture.element);
}

void pass_on_non_uniformity(Context& c, Id from, Id to) {
  if (!c.non_uniform_values.contains(from) || !c.non_uniform_values.insert(to).second) return;
  c.code.decorate(to, spv::DecorationNonUniform);
}

Id pointer_to(Context& c, const Operand& operand) {
  return access_chain(c, operand, operand.base, type_id(c, operand.type, operand.packing));
}

Value load(Context& c, const Operand& operand) {
  const Type& type = operand.type;
  if (operand.known != 0 || operand.kind == Operand::Kind::value) return {type, operand.known};
  if (operand.kind == Operand::Kind::chosen) {
    return load(c, indexed(c, load(c, operand.parts[0]), {Scalar::u32, operand.indices[0]}));
  }
  if (operand.kind == Operand::Kind::texel) {
    const Value texel = read_texel(c, operand);
    return {type, operand.channel ? part_of(c, texel, *operand.channel).id : texel.id};
  }
  if (operand.kind == Operand::Kind::pointer) {
    if (is_buffer(type) && is_bound_buffer(operand)) return buffer_value(c, operand);
    if (is_whole_in_memory(c, operand)) {
      const Id pointer = pointer_to(c, operand);
      const Id id = c.code.emit(spv::OpLoad, type_id(c, type), {pointer});
      if (type.object != nullptr) pass_on_non_uniformity(c, pointer, id);
      return {type, id};
    }
    if (is_stored_bool(operand)) return convert(c, load(c, stepped(operand, type.with(Scalar::u32), {})), type);
  }
  Values parts;
  for (std::uint32_t i = 0; i < listed_parts(c, type); ++i) parts.push_back(load(c, part_at(c, operand, i)));
  return composed(c, type, parts);
}

Value store(Context& c, const Operand& target, const Value& value) {
  if (!target.is_writable) fail(c.at, "this {} cannot be assigned to", to_string(target.type));
  Value stored = convert(c, value, target.type);
  const bool is_pointer = target.kind == Operand::Kind::pointer;
  if (target.kind == Operand::Kind::texel) {
    write_texel(c, target, stored);
  } else if (target.kind == Operand::Kind::chosen) {
    for (std::uint32_t i = 0; i < target.parts[0].type.columns; ++i) {
      emit_if(c, binary(c, {Scalar::u32, target.indices[0]}, "==", i),
              [&] { store(c, part_at(c, target.parts[0], i), stored); });
    }
  } else if (is_pointer && is_whole_in_memory(c, target)) {
    c.written_variables.insert(target.base);
    c.code.perform(spv::OpStore, {pointer_to(c, target), stored.id});
  } else if (is_pointer && is_stored_bool(target)) {
    store(c, stepped(target, target.type.with(Scalar::u32), {}), stored);
  } else {
    for (std::uint32_t i = 0; i < listed_parts(c, target.type); ++i)
      store(c, part_at(c, target, i), part_of(c, stored, i));
  }
  return stored;
}

}  // namespace spry::frontend::hlsl
