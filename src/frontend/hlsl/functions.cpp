// Overloads, calls and the bodies of functions. An argument is copied in, and an `out` one is copied back.
#include <fmt/format.h>

#include "frontend/hlsl/unit.hpp"

namespace spry::frontend::hlsl {
namespace {

using Arguments = std::vector<Operand>;

// What an argument's conversion costs. Each outweighs any number of the one before.
constexpr std::uint64_t adapted = 1;  // A literal takes a type of its own kind, or a scalar becomes a vector of one.
constexpr std::uint64_t spread_out = adapted << 8;
constexpr std::uint64_t promoted = adapted << 16;
constexpr std::uint64_t narrowed = adapted << 24;
constexpr std::uint64_t changed_kind = adapted << 32;
constexpr std::uint64_t truncated = adapted << 40;

std::uint64_t scalar_cost(Scalar from, Scalar to) {
  if (from == to) return 0;
  if (to == Scalar::boolean) return 2 * changed_kind;
  if (from == Scalar::boolean || is_float(from) != is_float(to)) {
    return changed_kind + (to == Scalar::i32 ? 0 : to == Scalar::f32 ? 1 : to == Scalar::u32 ? 2 : 3);
  }
  if (is_literal(from)) return to == Scalar::f32 || to == Scalar::i32 ? 0 : to == Scalar::u32 ? adapted : 2 * adapted;
  if (is_signed(from) != is_signed(to)) return narrowed + (bits_of(from) == bits_of(to) ? 0 : promoted);
  return to > from ? promoted + (bits_of(to) == 64 ? adapted : 0) : narrowed + (bits_of(to) == 16 ? adapted : 0);
}

std::optional<std::uint64_t> cost_of(const Type& from, const Type& to) {
  if (!converts_implicitly(from, to)) return std::nullopt;
  if (from.is_array()) return cost_of(*from.element, *to.element);
  if (!from.is_numeric()) return from == to ? 0 : promoted;
  const std::uint64_t shape = from.leaf_count() > to.leaf_count()   ? truncated * (from.leaf_count() - to.leaf_count())
                              : from.leaf_count() < to.leaf_count() ? spread_out
                              : from.kind != to.kind                ? adapted
                                                                    : std::uint64_t{0};
  return shape + scalar_cost(from.scalar, to.scalar);
}

const Expression* default_of(const Function& function, std::size_t index) {
  const Expression* first = function.prototype->members[index]->initialiser;
  return first != nullptr || function.definition == nullptr ? first : function.definition->members[index]->initialiser;
}

std::optional<std::uint64_t> cost_of(const Function& function, const Arguments& arguments) {
  if (arguments.size() > function.parameters.size()) return std::nullopt;
  std::uint64_t total = 0;
  for (std::size_t i = 0; i < function.parameters.size(); ++i) {
    if (i >= arguments.size()) {
      if (default_of(function, i) == nullptr) return std::nullopt;
      continue;
    }
    const Declaration& parameter = *function.prototype->members[i];
    const auto inwards = parameter.is_read() || arguments[i].type.structure != nullptr
                             ? cost_of(arguments[i].type, function.parameters[i])
                             : 0;
    const bool is_copied_back = parameter.is_written() && arguments[i].type.structure == nullptr;
    const auto outwards = is_copied_back ? cost_of(function.parameters[i], arguments[i].type) : 0;
    if (!inwards || !outwards) return std::nullopt;
    total += std::max(*inwards, *outwards);
  }
  return total;
}

struct Overload {
  Function* function = nullptr;
  std::uint64_t cost = 0;
  bool is_ambiguous = false;
};

Overload best_overload(const Symbol* symbol, const Arguments& arguments, const Location& at) {
  Overload best;
  if (symbol == nullptr) return best;
  for (Function* function : symbol->functions) {
    if (function->prototype->at.order > at.order && function->scope->structure == nullptr) continue;
    const std::optional<std::uint64_t> cost = cost_of(*function, arguments);
    if (!cost || (best.function != nullptr && *cost > best.cost)) continue;
    best = {function, *cost, best.function != nullptr && *cost == best.cost};
  }
  return best;
}

std::string listed(const Arguments& arguments) {
  std::vector<std::string> types;
  for (const Operand& argument : arguments) types.push_back(to_string(argument.type));
  return fmt::format("({})", fmt::join(types, ", "));
}

Id result_type(Unit& u, const Function& function) {
  return function.result.kind == Type::Kind::none ? u.code.declare(spv::OpTypeVoid, 0, {})
                                                  : type_id(u, function.result);
}

/// A method sees its object's members as names.
void add_object(Unit& u, const Operand& object) {
  u.frame->object = object;
  const auto add = [&](std::string_view name, const Operand& operand) {
    u.scope->symbols[name] = {.variable = operand, .frame = u.frame};
  };
  add("this", object);
  for (std::uint32_t i = 0; i < object.type.part_count(); ++i)
    add(object.type.structure->members[i].name, part_at(u, object, i));
}

void compile_body(Unit& u, Function& function) {
  const Declaration& definition = *function.definition;
  const Nesting nesting(u.depth, definition.at, 4);
  const Location call = u.at;
  u.locate(definition.at);
  std::vector<Type> types = function.parameters;
  if (function.owner != nullptr) types.push_back(type_of(*function.owner));
  std::vector<Id> passed;
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (function.references.contains(i)) {
      passed.insert(passed.end(), std::ranges::count(function.references[i].indices, 0U), type_id(u, Scalar::u32));
    } else {
      passed.push_back(pointer_type(u.code, spv::StorageClassFunction, type_id(u, types[i])));
    }
  }
  function.is_being_compiled = true;
  u.code.name(function.id, fmt::format("{}(", definition.name));
  const std::vector<Id> ids = u.code.begin_function(function.id, result_type(u, function), passed);
  auto next = ids.begin();
  Arguments variables;
  for (std::size_t i = 0; i < types.size(); ++i) {
    const bool is_object = i == definition.members.size();
    if (function.references.contains(i)) {
      for (Id& index : variables.emplace_back(function.references[i]).indices) index = index != 0 ? index : *next++;
    } else {
      u.code.name(*next, is_object ? "this" : definition.members[i]->name);
      variables.push_back(
          variable_at(types[i], *next++, spv::StorageClassFunction, is_object || !definition.members[i]->has("const")));
    }
  }

  Frame frame{&function};
  Frame* const caller = std::exchange(u.frame, &frame);
  const InScope around(u, u.scopes.emplace_back(Scope{function.scope}));
  if (function.owner != nullptr) add_object(u, variables.back());
  const InScope inside(u, u.new_scope());
  for (std::size_t i = 0; i < definition.members.size(); ++i) add_variable(u, *definition.members[i], variables[i]);
  execute(u, *definition.body);
  if (function.result.kind == Type::Kind::none) {
    u.code.perform(spv::OpReturn, {});
  } else {
    u.code.perform(spv::OpReturnValue, {u.code.emit(spv::OpUndef, type_id(u, function.result), {})});
  }
  u.code.end_function();
  u.frame = caller;
  function.is_being_compiled = false;
  function.writes_object = function.owner != nullptr && u.written_variables.contains(variables.back().base);
  u.locate(call);
}

/// A method works on its object where that lies, and so does an atomic on a parameter. For a local variable a copy
/// does the same.
Function& variant_for(Unit& u, Function& general, const Arguments& given) {
  const Declaration* definition = general.definition;
  if (definition == nullptr || definition->declares_once) return general;
  std::map<std::size_t, Operand> references;
  std::vector<Id> key;
  for (std::size_t i = 0; i < given.size(); ++i) {
    Operand place = given[i];
    if (place.kind != Operand::Kind::pointer || !place.is_writable || place.type.holds_objects()) continue;
    const auto is_non_uniform = [&](Id index) { return u.non_uniform_values.contains(index); };
    if (u.code.find(place.base) == nullptr || std::ranges::any_of(place.indices, is_non_uniform)) continue;
    if (i < definition->members.size()) {
      const Declaration& parameter = *definition->members[i];
      const bool is_target = parameter.is_written() && definition->atomic_targets.contains(parameter.name);
      if (!is_target || place.type != general.parameters[i]) continue;
    }
    place.known = 0;
    for (Id& index : place.indices) index = u.code.find(index) != nullptr ? index : 0;
    key.insert(key.end(), {static_cast<Id>(i), place.base, static_cast<Id>(place.indices.size())});
    key.insert(key.end(), place.indices.begin(), place.indices.end());
    references[i] = std::move(place);
  }
  if (references.empty()) return general;
  Function*& variant = general.variants[key];
  if (variant == nullptr) {
    variant = &u.function_variants.emplace_back(Function{.prototype = general.prototype,
                                                         .definition = definition,
                                                         .scope = general.scope,
                                                         .owner = general.owner,
                                                         .result = general.result,
                                                         .parameters = general.parameters,
                                                         .references = std::move(references)});
  }
  return *variant;
}

/// An argument is read before a later one can change it. The target of an atomic is not read at all.
Arguments evaluate_arguments(Unit& u, const Expression& call, std::size_t first) {
  const auto given = std::span(call.operands).subspan(first);
  Arguments arguments;
  for (std::size_t i = 0; i < given.size(); ++i) {
    Operand& argument = arguments.emplace_back(evaluate(u, *given[i]));
    const bool may_change = std::ranges::any_of(given.subspan(i + 1), &Expression::has_effects) && argument.is_writable;
    if (may_change && !argument.type.holds_objects() && !(i == 0 && call.text.starts_with("Interlocked"))) {
      argument.known = load(u, argument).id;
    }
  }
  u.locate(call.at);
  return arguments;
}

Value call_overload(Unit& u, const Expression& call, const Overload& best, Arguments arguments, const Operand* object) {
  if (best.function == nullptr) fail(call.at, "no function \"{}\" takes {}", call.text, listed(arguments));
  if (best.is_ambiguous) fail(call.at, "several functions \"{}\" take {} equally well", call.text, listed(arguments));
  Function& function = *best.function;
  for (std::size_t i = arguments.size(); i < function.parameters.size(); ++i) {
    const InScope where_declared(u, *function.scope);
    arguments.emplace_back(initial_value(u, *default_of(function, i), function.parameters[i]));
  }
  u.locate(call.at);
  if (function.owner == nullptr) return call_function(u, function, arguments);
  if (object == nullptr || !object->type.structure->derives_from(function.owner)) {
    fail(call.at, "the method \"{}\" needs an object", call.text);
  }
  const Operand base = as_base(u, *object, *function.owner);
  return call_function(u, function, arguments, &base);
}

Answer call_intrinsic(const Call& call) {
  for (const auto family : {call_maths, call_linear_algebra, call_bits, call_wave, call_system}) {
    if (Answer answer = family(call)) return answer;
  }
  return std::nullopt;
}

/// Intrinsics that are not compiled here.
[[noreturn]] void refuse_function(const Expression& call) {
  constexpr std::string_view for_dxc[] = {
      "WaveMatch", "WaveMultiPrefix", "GetAttributeAtVertex", "CheckAccessFullyMapped",
      "TraceRay",  "Barrier",         "GetGroupWave",         "DebugBreak"};
  constexpr std::string_view without_spirv[] = {"abort", "errorf", "noise", "GetRenderTargetSample",
                                                "tex1D", "tex2D",  "tex3D", "texCUBE"};
  const auto starts_it = [&](std::string_view stem) { return call.text.starts_with(stem); };
  if (std::ranges::any_of(for_dxc, starts_it)) needs_dxc(call.at, call.text);
  if (std::ranges::any_of(without_spirv, starts_it) ||
      (starts_it("Process") && call.text.find("TessFactors") != std::string::npos)) {
    refuse_at(
        ErrorKind::unsupported, call.at,
        fmt::format("{} is not supported{}", call.text, starts_it("tex") ? "; use a texture's Sample methods" : ""));
  }
  fail(call.at, "there is no function \"{}\"", fmt::join(call.path, "::"));
}

Value call_by_name(Unit& u, const Expression& call) {
  Arguments arguments = evaluate_arguments(u, call, 0);
  const Symbol* symbol = look_up(u, call.path, call.at, [](const Symbol& each) { return !each.functions.empty(); });
  const Overload best = best_overload(symbol, arguments, call.at);
  const Operand* object = u.frame != nullptr && u.frame->object ? &*u.frame->object : nullptr;
  // A source's own function wins over an intrinsic of its name if it fits as it is, or if the intrinsic does not fit.
  const bool is_global = symbol == nullptr || symbol->functions[0]->scope->parent == nullptr;
  const bool is_plain = call.path.size() == 1 || (call.path.size() == 2 && call.path[0].empty());
  if (is_plain && (best.function == nullptr || (is_global && best.cost >= spread_out))) {
    try {
      if (const Answer answer = call_intrinsic({u, call.text, arguments})) return *answer;
    } catch (const Error&) {
      if (best.function == nullptr) throw;
    }
  }
  if (symbol == nullptr) refuse_function(call);
  return call_overload(u, call, best, std::move(arguments), object);
}

Answer stream_method(const Call& call) {
  if (call.name != "Append" && call.name != "RestartStrip") return std::nullopt;
  call.require_stage(Stage::geometry);
  call.expect(call.name == "Append" ? 1 : 0);
  if (call.name == "Append") call.c.write_vertex(call.value(0));
  call.c.code.perform(call.name == "Append" ? spv::OpEmitVertex : spv::OpEndPrimitive, {});
  return Value{};
}

Value call_method(Unit& u, const Expression& expression) {
  const Operand object = evaluate(u, *expression.operands[0]);
  const Type& type = object.type;
  Call call{u, expression.text, evaluate_arguments(u, expression, 1)};
  if (expression.type != nullptr) call.template_argument = resolve(u, *expression.type);
  Answer answer;
  if (type.is(Object::Kind::texture)) answer = call_texture_method(call, object);
  if (type.is(Object::Kind::structured) || type.is(Object::Kind::bytes)) answer = call_buffer_method(call, object);
  if (type.is(Object::Kind::stream)) answer = stream_method(call);
  if (answer) return *answer;
  const Symbol* symbol = type.structure != nullptr ? find_within(*type.structure->scope, call.name, u.at) : nullptr;
  if (symbol == nullptr) fail(u.at, "a {} has no method \"{}\"", to_string(type), call.name);
  return call_overload(u, expression, best_overload(symbol, call.arguments, u.at), call.arguments, &object);
}

}  // namespace

void declare_function(Unit& u, const Declaration& declaration, const Struct* owner) {
  Scope* scope = u.scope;
  if (!declaration.qualifier.empty()) {
    const Symbol* outer =
        look_up(u, declaration.qualifier, declaration.at, [](const Symbol& each) { return each.scope != nullptr; });
    if (outer == nullptr) fail(declaration.at, "there is no struct or namespace \"{}\"", declaration.qualifier.back());
    scope = outer->scope;
  }
  const InScope inside(u, *scope);
  Function declared{.prototype = &declaration,
                    .scope = scope,
                    .owner = owner,
                    .result = without_constant_buffer(declared_type(u, declaration))};
  for (const Declaration* parameter : declaration.members) {
    declared.parameters.push_back(without_constant_buffer(declared_type(u, *parameter)));
  }
  std::vector<Function*>& overloads = add_symbol(u, declaration.name, declaration.at).functions;
  const auto same = std::ranges::find(overloads, declared.parameters, &Function::parameters);
  Function& function = same != overloads.end() ? **same : *overloads.emplace_back(&u.functions.emplace_back(declared));
  if (declaration.body == nullptr) return;
  if (function.definition != nullptr) fail(declaration.at, "the function \"{}\" is defined twice", declaration.name);
  function.definition = &declaration;
}

void compile_postponed(Unit& u) {
  const auto calls = std::exchange(u.postponed, std::nullopt);
  for (const auto& [function, at] : *calls) {
    if (function->definition == nullptr) fail(at, "the function \"{}\" has no body", function->prototype->name);
    compile_body(u, *function);
  }
}

Value evaluate_call(Unit& u, const Expression& call) {
  return call.kind == Expression::Kind::method ? call_method(u, call) : call_by_name(u, call);
}

Value call_function(Unit& u, Function& general, const Arguments& arguments, const Operand* object) {
  const std::string_view name = general.prototype->name;
  if (general.is_being_compiled) fail(u.at, "\"{}\" calls itself, and HLSL has no recursion", name);
  Arguments given = arguments;
  if (object != nullptr) given.push_back(*object);
  Function& function = variant_for(u, general, given);
  if (function.id == 0) {
    function.id = u.code.new_id();
    if (function.definition != nullptr) {
      general.is_being_compiled = true;
      compile_body(u, function);
      general.is_being_compiled = false;
    } else if (u.postponed && function.owner == nullptr) {
      u.postponed->emplace_back(&function, u.at);
    } else {
      fail(u.at, "the function \"{}\" has no body", name);
    }
  }
  const Declaration& declaration = function.definition != nullptr ? *function.definition : *function.prototype;
  std::map<std::size_t, Operand> copies;
  Words words{function.id};
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (function.references.contains(i)) {
      for (const Id index : given[i].indices) {
        // An index may have either signedness, which a sum does not mind.
        if (u.code.find(index) == nullptr) words.emplace_back(binary(u, {Scalar::u32, index}, "+", 0).id);
      }
      continue;
    }
    const Declaration* parameter = i < arguments.size() ? declaration.members[i] : nullptr;
    if (parameter != nullptr && parameter->is_written() && !given[i].is_writable && !given[i].type.holds_objects()) {
      fail(u.at, "the argument for \"{}\" of {} must be a variable that can be assigned to", parameter->name, name);
    }
    copies[i] = new_local(u, parameter != nullptr ? function.parameters[i] : given[i].type, "param");
    if (parameter == nullptr || parameter->is_read()) store(u, copies[i], load(u, given[i]));
    words.emplace_back(copies[i].base);
  }
  if (function.result.holds_objects() && !u.first_copied_object) u.first_copied_object = u.at;
  const Value result{function.result, u.code.emit(spv::OpFunctionCall, result_type(u, function), words)};
  // The object comes first, since an argument may be one of its members.
  if (copies.contains(arguments.size()) && function.writes_object && given.back().is_writable) {
    store(u, given.back(), load(u, copies[arguments.size()]));
  }
  for (const auto& [i, copy] : copies) {
    if (i == arguments.size() || !declaration.members[i]->is_written() || !given[i].is_writable) continue;
    const Struct* structure = copy.type.structure;
    store(u, structure != nullptr ? as_base(u, given[i], *structure) : given[i], load(u, copy));
  }
  return result;
}

}  // namespace spry::frontend::hlsl
