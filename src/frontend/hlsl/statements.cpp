#include "frontend/hlsl/unit.hpp"

namespace spry::frontend::hlsl {
namespace {

std::uint32_t selection_control(const Statement& statement) {
  if (find_attribute(statement.attributes, "flatten") != nullptr) return spv::SelectionControlFlattenMask;
  return find_attribute(statement.attributes, "branch") != nullptr ? spv::SelectionControlDontFlattenMask : 0;
}

std::uint32_t loop_control(const Statement& statement) {
  if (find_attribute(statement.attributes, "unroll") != nullptr) return spv::LoopControlUnrollMask;
  return find_attribute(statement.attributes, "loop") != nullptr ? spv::LoopControlDontUnrollMask : 0;
}

void execute_apart(Unit& u, const Statement& statement) {
  const InScope inside(u, u.new_scope());
  execute(u, statement);
}

Value tested(Unit& u, const Statement& statement) { return as_condition(u, value_of(u, *statement.value)); }

void run_branch(Unit& u, const Statement& statement) {
  std::function<void()> otherwise;
  if (statement.children.size() > 1) otherwise = [&] { execute_apart(u, *statement.children[1]); };
  emit_if(
      u, tested(u, statement), [&] { execute_apart(u, *statement.children[0]); }, otherwise,
      selection_control(statement));
}

void run_loop(Unit& u, const Statement& statement) {
  Builder& code = u.code;
  const bool tests_last = statement.kind == Statement::Kind::do_loop;
  const Id header = code.new_id();
  const Id start = code.new_id();
  const Id next = code.new_id();
  const Id merge = code.new_id();
  code.begin_block(header);
  u.locate(statement.at);
  code.perform(spv::OpLoopMerge, {merge, next, literal(loop_control(statement))});
  code.begin_block(start);
  if (statement.keyword == "while" && statement.setup != nullptr) execute(u, *statement.setup);
  if (!tests_last && statement.value != nullptr) {
    const Id body = code.new_id();
    code.perform(spv::OpBranchConditional, {tested(u, statement).id, body, merge});
    code.begin_block(body);
  }
  u.frame->break_targets.push_back(merge);
  u.frame->continue_targets.push_back(next);
  execute_apart(u, *statement.children[0]);
  u.frame->break_targets.pop_back();
  u.frame->continue_targets.pop_back();
  code.begin_block(next, header);
  if (statement.step != nullptr) evaluate(u, *statement.step);
  if (tests_last) code.perform(spv::OpBranchConditional, {tested(u, statement).id, header, merge});
  code.branch(header);
  code.begin_block(merge);
}

void run_switch(Unit& u, const Statement& statement) {
  Builder& code = u.code;
  const Value given = concrete(u, value_of(u, *statement.value));
  if (!given.type.is_single()) fail(u.at, "a switch takes an integer, not {}", to_string(given.type));
  const bool is_wide = is_integer(given.type.scalar) && bits_of(given.type.scalar) == 64;
  const Value selector = convert(u, given, is_wide ? Scalar::i64 : Scalar::i32);
  const Statement& body = *statement.children[0];
  if (body.kind != Statement::Kind::block) fail(body.at, "the cases of a switch go in braces");

  // Labels in a row share a block.
  const Id merge = code.new_id();
  Words targets{selector.id, merge};
  std::map<const Statement*, Id> blocks;
  std::set<std::optional<std::uint64_t>> seen;
  Id label = 0;
  for (const Statement* child : body.children) {
    if (child->kind != Statement::Kind::label) {
      label = 0;
      continue;
    }
    if (label == 0) blocks[child] = label = code.new_id();
    std::optional<std::uint64_t> value;
    if (child->value != nullptr) value = number_of(selector.type.scalar).truncate(constant_integer(u, *child->value));
    constexpr std::size_t most_cases = 16383;
    if (!seen.insert(value).second) fail(child->at, "this switch already has such a case");
    if (seen.size() > most_cases) fail(child->at, "a switch may have at most {} cases", most_cases);
    if (!value) {
      targets[1] = label;
      continue;
    }
    for (const std::uint32_t word : number_of(selector.type.scalar).literal(*value)) targets.push_back(literal(word));
    targets.emplace_back(label);
  }
  u.locate(statement.at);
  code.perform(spv::OpSelectionMerge, {merge, literal(selection_control(statement))});
  code.perform(spv::OpSwitch, targets);
  u.frame->break_targets.push_back(merge);
  for (const Statement* child : body.children) {
    if (blocks.contains(child)) code.begin_block(blocks[child]);
    if (child->kind != Statement::Kind::label) execute(u, *child);
  }
  u.frame->break_targets.pop_back();
  code.begin_block(merge);
}

void run_jump(Unit& u, const Statement& statement) {
  const std::string_view keyword = statement.keyword;
  if (keyword == "discard") return emit_discard(u);
  if (keyword != "return") {
    const std::vector<Id>& targets = keyword == "break" ? u.frame->break_targets : u.frame->continue_targets;
    if (targets.empty()) fail(u.at, "this {} is not inside a loop", keyword);
    return u.code.perform(spv::OpBranch, {targets.back()});
  }
  const Type& result = u.frame->function->result;
  if (result.kind == Type::Kind::none) {
    if (statement.value != nullptr && evaluate(u, *statement.value).type != result)
      fail(statement.at, "this function returns nothing");
    return u.code.perform(spv::OpReturn, {});
  }
  if (statement.value == nullptr) fail(u.at, "this function must return a {}", to_string(result));
  const Value value = initial_value(u, *statement.value, result);
  u.locate(statement.at);
  u.code.perform(spv::OpReturnValue, {value.id});
}

}  // namespace

void execute(Unit& u, const Statement& statement) {
  using Kind = Statement::Kind;
  const Nesting nesting(u.depth, statement.at);
  u.locate(statement.at);
  switch (statement.kind) {
    case Kind::declarations:
      for (const Declaration* declaration : statement.declarations) declare(u, *declaration);
      return;
    case Kind::expression:
      if (statement.value != nullptr) evaluate(u, *statement.value);
      return;
    case Kind::jump: return run_jump(u, statement);
    case Kind::label: fail(u.at, "a case must be directly inside its switch");
    default: break;
  }
  const InScope inside(u, u.new_scope());
  if (statement.setup != nullptr && statement.keyword != "while") execute(u, *statement.setup);
  if (statement.keyword == "for") {
    for (const auto& [name, symbol] : u.scope->symbols) u.scope->parent->left_by_loops[name] = symbol;
  }
  if (statement.kind == Kind::branch) return run_branch(u, statement);
  if (statement.kind == Kind::selection) return run_switch(u, statement);
  if (statement.kind != Kind::block) return run_loop(u, statement);
  for (const Statement* child : statement.children) execute(u, *child);
}

}  // namespace spry::frontend::hlsl
