#include "compiler/check/check.hpp"

#include "support/error.hpp"

namespace spry::compiler {

std::uint32_t CheckNotes::add_site(const ir::Location& location, check::Action action, check::Space space,
                                   check::Path path) {
  constexpr std::size_t limit = (std::size_t{1} << check::site_bits) - 2;
  if (sites.all.size() == limit) unsupported("with its calls inlined it has more than {} places to check", limit);
  sites.all.push_back(
      {std::string(location.file), location.line, location.instruction, action, space, std::move(path)});
  return sites.all.size() - 1;
}

namespace check {
namespace {

constexpr auto function = static_cast<std::uint64_t>(HostFunction::check);

/// Nothing for the tables of descriptors and allocations, which only lowering reads.
std::optional<Space> space_of(const Lowered& lowered, const ir::Object& object) {
  if (object.space == ir::Space::workgroup) return Space::shared;
  if (object.space == ir::Space::constant) return Space::constant;
  if (object.space != ir::Space::argument) return Space::invocation;
  switch (lowered.arguments[object.argument].kind) {
    case Argument::Kind::descriptor:
    case Argument::Kind::pointer: return Space::buffer;
    case Argument::Kind::texels: return Space::image;
    case Argument::Kind::push_constants: return Space::constant;
    default: return std::nullopt;
  }
}

}  // namespace

Reach reach_of(const Lowered& lowered, const ir::Node& access) {
  const CheckNotes& notes = *lowered.check_notes;
  const auto found = notes.accesses.find(access.location);
  if (found == notes.accesses.end()) return {};
  const AccessNote& note = found->second;
  if (note.only_writes && access.op == ir::Op::load) return {};
  const std::uint32_t site = access.op == ir::Op::load ? note.read_site : note.write_site;
  const ir::Object* object = lowered.program.object_at(access.operands[0]);
  if (object == nullptr)
    return access.has(ir::flag::no_effect) ? Reach() : Reach{&note, site, notes.sites.all[site].space};
  const std::optional<Space> space = space_of(lowered, *object);
  return space ? Reach{&note, site, *space} : Reach();
}

ir::Nodes operands_for(ir::Program& program, Request request, const ir::Nodes& operands) {
  ir::Nodes all{program.constant(ir::Type::i64, std::bit_cast<std::uint64_t>(request)),
                program.gang_count() == 1 || request.event >= Event::guard
                    ? program.constant(ir::Type::i32, 0)
                    : program.floating(ir::Op::gang_index, ir::Type::i32)};
  all.insert(all.end(), operands.begin(), operands.end());
  return all;
}

ir::Node* emit(ir::Builder& builder, Request request, const ir::Nodes& operands) {
  const bool passes_value = request.event == Event::read || request.event == Event::undefined;
  return builder.emit(ir::Op::call, passes_value ? operands[0]->type : ir::Type::i64,
                      operands_for(builder.program(), request, operands), function,
                      passes_value ? ir::flag::no_effect : 0);
}

std::optional<Request> request_of(const ir::Node& node) {
  if (node.op != ir::Op::call || node.immediate != function) return std::nullopt;
  return std::bit_cast<Request>(node.operands[0]->immediate);
}

}  // namespace check
}  // namespace spry::compiler
