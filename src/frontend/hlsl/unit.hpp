// The names of a source, and the steps that turn its syntax tree into code. These call each other as the grammar does.
//
// Global declarations are followed in order, inside the module's entry function, so that the initialisers of static
// variables run first. A function is compiled when it is first called. Those that the entry never reaches are only
// parsed, which lets one file hold several stages.
#pragma once

#include "frontend/hlsl/call.hpp"
#include "frontend/hlsl/resources.hpp"
#include "frontend/hlsl/syntax.hpp"

namespace spry::frontend::hlsl {

struct Function {
  const Declaration* prototype = nullptr;   // The first declaration, which has the default arguments.
  const Declaration* definition = nullptr;  // Null until a body has been seen.
  Scope* scope = nullptr;
  const Struct* owner = nullptr;  // Of a method that is not static.
  Type result;
  std::vector<Type> parameters;
  Id id = 0;  // Zero until it is first called.
  bool is_being_compiled = false;
  bool writes_object = false;  // Whether a method assigns to `this`.

  // A body is compiled once more for each set of places that it is given by reference. An index of zero in one is a
  // further parameter. The object counts as the last parameter.
  std::map<std::size_t, Operand> references;
  std::map<std::vector<Id>, Function*> variants;
};

/// The function whose body is being compiled.
struct Frame {
  const Function* function = nullptr;
  std::optional<Operand> object;
  std::vector<Id> break_targets;
  std::vector<Id> continue_targets;
};

struct Symbol {
  std::uint32_t order = 0;
  std::optional<Operand> variable;
  const Frame* frame = nullptr;  // That the variable is local to.
  std::optional<Type> type;
  Scope* scope = nullptr;  // Of a namespace, a struct or an enum.
  std::vector<Function*> functions;
};

struct Scope {
  Scope* parent = nullptr;
  const Struct* structure = nullptr;  // A struct's names are visible in all of it, and its base's are too.
  std::unordered_map<std::string_view, Symbol> symbols;
  // Before HLSL 2021 a `for` leaves its variables behind. They count only where the name means nothing else.
  std::unordered_map<std::string_view, Symbol> left_by_loops;
};

struct Unit : Context {
  std::deque<Scope> scopes{1};
  std::deque<Struct> structs;
  std::deque<Function> functions;
  std::deque<Function> function_variants;
  std::map<const Declaration*, Type> defined_types;
  Scope* scope = &scopes.front();
  Frame* frame = nullptr;
  Resources resources{*this};
  std::size_t depth = 0;
  bool skips_effects = true;  // Whether `?:`, `&&` and `||` short-circuit, as they do from HLSL 2021 on.
  bool has_skipped_effects = false;
  bool needs_2018 = false;  // The source does what HLSL 2021 refuses.
  // While the globals are declared: calls from their initialisers to functions whose bodies are still to come.
  std::optional<std::vector<std::pair<Function*, Location>>> postponed{std::in_place};

  Scope& new_scope() { return scopes.emplace_back(Scope{scope}); }
};

/// Makes another scope the current one while it lives.
class InScope {
 public:
  InScope(Unit& u, Scope& scope) : u_(u), outer_(std::exchange(u.scope, &scope)) {}
  InScope(const InScope&) = delete;
  InScope& operator=(const InScope&) = delete;
  ~InScope() { u_.scope = outer_; }

 private:
  Unit& u_;
  Scope* outer_;
};

// names.cpp

/// In this scope or its struct's bases, but not in those around it.
Symbol* find_within(Scope& scope, std::string_view name, const Location& at);
/// The innermost that `is_wanted` accepts.
Symbol* look_up(Unit& u, const Path& path, const Location& at, bool (*is_wanted)(const Symbol&));
Symbol& add_symbol(Unit& u, std::string_view name, const Location& at);
void add_variable(Unit& u, const Declaration& declaration, const Operand& variable);
Type resolve(Unit& u, const TypeName& name);
/// With its array lengths. The outermost may be missing.
Type declared_type(Unit& u, const Declaration& declaration);
/// A `ConstantBuffer<T>` that is not a global is a `T`.
Type without_constant_buffer(const Type& type);
/// The first argument of an attribute, or another.
std::uint32_t attribute_number(Unit& u, const Attribute& attribute, std::size_t index = 0);
std::string attribute_text(const Attribute& attribute);

// declarations.cpp

void declare(Unit& u, const Declaration& declaration);
/// Of the struct or enum that is defined there.
Type define_type(Unit& u, const Declaration& definition);

// expressions.cpp

Operand evaluate(Unit& u, const Expression& expression);
Value value_of(Unit& u, const Expression& expression);
/// Takes a list in braces too, and from that the length of an array that has none.
Value initial_value(Unit& u, const Expression& expression, Type type);
std::int64_t constant_integer(Unit& u, const Expression& expression);

// functions.cpp

void declare_function(Unit& u, const Declaration& declaration, const Struct* owner);
/// Once all globals are declared.
void compile_postponed(Unit& u);
/// Of a function, a method or an intrinsic.
Value evaluate_call(Unit& u, const Expression& call);
/// `arguments` has one for every parameter.
Value call_function(Unit& u, Function& general, const std::vector<Operand>& arguments, const Operand* object = nullptr);

// statements.cpp

void execute(Unit& u, const Statement& statement);

}  // namespace spry::frontend::hlsl
