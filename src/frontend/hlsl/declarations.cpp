// Variables, types, constant buffers and namespaces.
#include "frontend/hlsl/unit.hpp"
#include "spirv/names.hpp"

namespace spry::frontend::hlsl {
namespace {

Slot slot_of(Unit& u, const Declaration& declaration) {
  Slot slot{.binding = declaration.slot, .set = declaration.space};
  if (declaration.has("globallycoherent")) slot.decorations.push_back(spv::DecorationCoherent);
  for (const Attribute& attribute : declaration.attributes) {
    const std::string& name = attribute.name;
    if (name == "vk::binding" || name == "vk::global_cbuffer_binding") {
      const bool has_set = attribute.arguments.size() > 1;
      const Slot given{attribute_number(u, attribute), has_set ? attribute_number(u, attribute, 1) : 0, true};
      if (name != "vk::binding") {
        u.resources.place_globals(given);
        continue;
      }
      slot.binding = given.binding;
      slot.is_fixed = true;
      if (has_set || declaration.attribute("vk::set") == nullptr) slot.set = given.set;
    }
    if (name == "vk::set") slot.set = attribute_number(u, attribute);
    if (name == "vk::counter_binding") slot.counter_binding = attribute_number(u, attribute);
    if (name == "vk::input_attachment_index") slot.attachment = attribute_number(u, attribute);
    if (name == "vk::push_constant") slot.is_push_constant = true;
    if (name == "spv::nonwritable") slot.decorations.push_back(spv::DecorationNonWritable);
    if (name == "spv::nonreadable") slot.decorations.push_back(spv::DecorationNonReadable);
  }
  return slot;
}

Type with_format(const Type& type, const Attribute& attribute, const std::string& name) {
  Type result = type;
  if (type.is_array()) {
    result.element = std::make_shared<const Type>(with_format(*type.element, attribute, name));
    return result;
  }
  if (!type.is(Object::Kind::texture)) fail(attribute.at, "a {} has no format", to_string(type));
  const std::string wanted = name == "r11g11b10f" ? "r11fg11fb10f" : name == "none" ? "unknown" : name;
  for (int number = spv::ImageFormatUnknown; number <= spv::ImageFormatR8ui; ++number) {
    const auto format = static_cast<spv::ImageFormat>(number);
    if (lower_case(spirv::name_of(format)) == wanted) result.format = format;
  }
  if (!result.format) fail(attribute.at, "there is no image format \"{}\"", name);
  const Scalar held = wanted.ends_with("ui") ? Scalar::u32 : wanted.ends_with('i') ? Scalar::i32 : Scalar::f32;
  if (wanted != "unknown" && held != texel_scalar(type)) {
    fail(attribute.at, "a {} cannot have the format {}", to_string(type), name);
  }
  return result;
}

Member member_from(Unit& u, const Declaration& declaration) {
  Member member{std::string(declaration.name), declared_type(u, declaration), &declaration, declaration.offset};
  constexpr std::string_view glslang_format = "spv::format_";
  for (const Attribute& attribute : declaration.attributes) {
    if (attribute.name == "vk::offset") member.offset = attribute_number(u, attribute);
    if (attribute.name == "vk::image_format") {
      member.type = with_format(member.type, attribute, lower_case(attribute_text(attribute)));
    } else if (attribute.name.starts_with(glslang_format)) {
      member.type = with_format(member.type, attribute, attribute.name.substr(glslang_format.size()));
    }
  }
  u.locate(declaration.at);
  if (member.type.kind == Type::Kind::none) fail(u.at, "\"{}\" cannot be void", declaration.name);
  return member;
}

Operand specialisation_constant(Unit& u, const Declaration& declaration, const Type& type, const Attribute& attribute) {
  const Id value = declaration.initialiser != nullptr ? initial_value(u, *declaration.initialiser, type).id : 0;
  if (type.kind != Type::Kind::scalar || !is_constant(u.code, value)) {
    fail(declaration.at, "a specialisation constant must be a scalar with a constant default");
  }
  const Builder::Definition plain = *u.code.find(value);
  const spv::Op opcode = plain.opcode == spv::OpConstant       ? spv::OpSpecConstant
                         : plain.opcode == spv::OpConstantTrue ? spv::OpSpecConstantTrue
                                                               : spv::OpSpecConstantFalse;
  const Id id = u.code.define(u.code.new_id(), opcode, plain.type, plain.operands);
  u.code.name(id, declaration.name);
  u.code.decorate(id, spv::DecorationSpecId, {attribute_number(u, attribute)});
  u.code.use(id);
  return Value{type, id};
}

void require_length(const Declaration& declaration, const Type& type) {
  if (type.is_array() && type.length == 0) fail(declaration.at, "the array \"{}\" needs a length", declaration.name);
}

/// Each invocation has its own, which starts as zero. One in a function is initialised when it is first reached.
Operand static_variable(Unit& u, const Declaration& declaration, const Type& type, bool is_local) {
  const auto make = [&](const Type& complete, Id initialiser) {
    require_length(declaration, complete);
    if (initialiser == 0 && !complete.holds_objects()) initialiser = zero_of(u.code, type_id(u, complete));
    return new_global(u, complete, spv::StorageClassPrivate, declaration.name, initialiser);
  };
  if (declaration.initialiser == nullptr) return make(type, 0);
  Operand variable;
  const auto initialise = [&] {
    const Value value = initial_value(u, *declaration.initialiser, type);
    const bool is_known = is_constant(u.code, value.id) || is_specialised(u.code, value.id);
    u.locate(declaration.at);
    variable = make(value.type, is_known ? value.id : 0);
    if (!is_known) store(u, variable, value);
    if (is_known && declaration.has("const")) variable.known = value.id;
  };
  if (!is_local) {
    initialise();
    return variable;
  }
  const Id no = zero_of(u.code, type_id(u, Scalar::boolean));
  const Operand is_done =
      new_global(u, Scalar::boolean, spv::StorageClassPrivate, fmt::format("{}.initialised", declaration.name), no);
  emit_if(u, unary(u, "!", load(u, is_done)), [&] {
    initialise();
    if (variable.known == 0) store(u, is_done, constant_of(u, Scalar::boolean, 1));
  });
  return variable;
}

Operand local_variable(Unit& u, const Declaration& declaration, const Type& type) {
  if (declaration.initialiser == nullptr) {
    require_length(declaration, type);
    return new_local(u, type, declaration.name);
  }
  const Value value = initial_value(u, *declaration.initialiser, type);
  const bool is_known = declaration.has("const") && (is_constant(u.code, value.id) || is_specialised(u.code, value.id));
  u.locate(declaration.at);
  // A table is not copied at every call.
  const bool is_table = is_known && type.is_array();
  Operand variable = is_table ? new_global(u, value.type, spv::StorageClassPrivate, declaration.name, value.id)
                              : new_local(u, value.type, declaration.name);
  if (!is_table) store(u, variable, value);
  if (is_known) variable.known = value.id;
  return variable;
}

/// A global that is `const` and has a value is taken as `static`, since a uniform could not have that value.
bool is_uniform(const Declaration& declaration) {
  const bool is_constant =
      declaration.has("const") && declaration.initialiser != nullptr && !declaration.has("uniform");
  return !declaration.has("static") && !declaration.has("groupshared") && !is_constant;
}

Operand new_variable(Unit& u, const Declaration& declaration) {
  const Member member = member_from(u, declaration);
  const bool is_local = u.frame != nullptr;
  if (const Attribute* attribute = declaration.attribute("vk::constant_id")) {
    return specialisation_constant(u, declaration, member.type, *attribute);
  }
  if (member.type.kind == Type::Kind::string) {
    return declaration.initialiser != nullptr ? initial_value(u, *declaration.initialiser, member.type) : Value{};
  }
  if (!is_local && is_uniform(declaration)) {
    const Slot slot = slot_of(u, declaration);
    u.locate(declaration.at);
    return u.resources.add(member, slot);
  }
  const Type type = without_constant_buffer(member.type);
  if (declaration.has("groupshared")) {
    require_length(declaration, type);
    if (declaration.initialiser != nullptr) fail(u.at, "a groupshared variable cannot have an initialiser");
    return new_global(u, type, spv::StorageClassWorkgroup, declaration.name);
  }
  Operand variable = is_local && !declaration.has("static") ? local_variable(u, declaration, type)
                                                            : static_variable(u, declaration, type, is_local);
  variable.is_writable = !declaration.has("const");
  return variable;
}

void declare_variable(Unit& u, const Declaration& declaration) {
  if (declaration.qualifier.empty()) return add_variable(u, declaration, new_variable(u, declaration));
  // The definition of a struct's static member.
  Path path = declaration.qualifier;
  path.push_back(declaration.name);
  Symbol* symbol = look_up(u, path, declaration.at, [](const Symbol& each) { return each.variable.has_value(); });
  if (symbol == nullptr) fail(declaration.at, "there is no static member \"{}\"", declaration.name);
  const bool is_writable = symbol->variable->is_writable;
  symbol->variable = static_variable(u, declaration, declared_type(u, declaration), false);
  symbol->variable->is_writable = is_writable;
}

/// Its members are global names. Anything in it that is not a number is declared as if it stood outside.
void declare_buffer(Unit& u, const Declaration& buffer) {
  Struct& members = u.structs.emplace_back(Struct{.name = std::string(buffer.name), .is_complete = true});
  for (const Declaration* each : buffer.members) {
    if (each->kind == Declaration::Kind::variable && !each->has("static") && !each->has("groupshared")) {
      if (Member member = member_from(u, *each); !member.type.holds_objects()) {
        members.add(std::move(member));
        continue;
      }
    }
    declare(u, *each);
  }
  if (members.members.empty()) return;
  const Slot slot = slot_of(u, buffer);
  u.locate(buffer.at);
  const Operand block = u.resources.add_buffer(members, slot, buffer.has("tbuffer"));
  for (std::uint32_t i = 0; i < members.members.size(); ++i)
    add_variable(u, *members.members[i].declaration, part_at(u, block, i));
}

Type define_struct(Unit& u, const Declaration& definition) {
  Symbol unnamed;
  Symbol& symbol = definition.name.empty() ? unnamed : add_symbol(u, definition.name, definition.at);
  if (symbol.type && definition.has("extern")) return *symbol.type;
  if (symbol.type && (symbol.type->structure == nullptr || symbol.type->structure->is_complete)) {
    fail(definition.at, "\"{}\" is defined twice", definition.name);
  }
  Struct& structure =
      symbol.type ? *std::ranges::find(u.structs, symbol.scope, &Struct::scope)
                  : u.structs.emplace_back(Struct{.name = std::string(definition.name), .scope = &u.new_scope()});
  structure.scope->structure = &structure;
  symbol.type = type_of(structure);
  symbol.scope = structure.scope;
  if (definition.has("extern")) return *symbol.type;
  if (definition.type != nullptr) {
    const Struct* base = resolve(u, *definition.type).structure;
    if (base == nullptr || !base->is_complete) fail(definition.at, "the base of a struct must be a struct");
    structure.base = base;
    for (const Member& member : base->members) structure.add(member);
  }
  const InScope inside(u, *structure.scope);
  for (const Declaration* each : definition.members) {
    if (each->kind == Declaration::Kind::function) {
      declare_function(u, *each, each->has("static") ? nullptr : &structure);
    } else if (each->kind != Declaration::Kind::variable || each->has("static")) {
      declare(u, *each);
    } else {
      if (each->initialiser != nullptr) fail(each->at, "a member cannot have an initialiser");
      Member member = member_from(u, *each);
      member.type = without_constant_buffer(member.type);
      require_length(*each, member.type);
      type_id(u, member.type);  // Refuses a struct that holds itself.
      structure.add(std::move(member));
    }
  }
  structure.is_complete = true;
  return type_of(structure);
}

Type define_enum(Unit& u, const Declaration& definition) {
  Type type = definition.type != nullptr ? resolve(u, *definition.type) : Type(Scalar::i32);
  if (type.kind != Type::Kind::scalar || is_float(type.scalar))
    fail(definition.at, "the base of an enum must be an integer");
  Scope& own = u.new_scope();
  if (!definition.name.empty()) {
    Symbol& symbol = add_symbol(u, definition.name, definition.at);
    symbol.type = type;
    symbol.scope = &own;
  }
  std::uint64_t next = 0;
  for (const Declaration* each : definition.members) {
    Value value;
    {
      const InScope inside(u, own);
      if (each->initialiser != nullptr) next = constant_integer(u, *each->initialiser);
      value = integer_constant(u, type.scalar, next++);
      add_variable(u, *each, value);
    }
    if (!definition.has("class")) add_variable(u, *each, value);
  }
  return type;
}

}  // namespace

Type define_type(Unit& u, const Declaration& definition) {
  if (const auto known = u.defined_types.find(&definition); known != u.defined_types.end()) return known->second;
  const bool is_struct = definition.kind == Declaration::Kind::structure;
  return u.defined_types[&definition] = is_struct ? define_struct(u, definition) : define_enum(u, definition);
}

void declare(Unit& u, const Declaration& declaration) {
  const Nesting nesting(u.depth, declaration.at);
  u.locate(declaration.at);
  switch (declaration.kind) {
    case Declaration::Kind::variable: return declare_variable(u, declaration);
    case Declaration::Kind::function: return declare_function(u, declaration, nullptr);
    case Declaration::Kind::buffer: return declare_buffer(u, declaration);
    case Declaration::Kind::alias: {
      const Type type = declared_type(u, declaration);
      Symbol& symbol = add_symbol(u, declaration.name, declaration.at);
      symbol.type = type;
      if (type.structure != nullptr) symbol.scope = type.structure->scope;
      return;
    }
    case Declaration::Kind::name_space: {
      Scope*& scope = declaration.name.empty() ? u.scope : add_symbol(u, declaration.name, declaration.at).scope;
      if (scope == nullptr) scope = &u.new_scope();
      const InScope inside(u, *scope);
      for (const Declaration* member : declaration.members) declare(u, *member);
      return;
    }
    default: resolve(u, *declaration.type);
  }
}

}  // namespace spry::frontend::hlsl
