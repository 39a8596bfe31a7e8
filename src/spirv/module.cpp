#include "spirv/module.hpp"

#include <algorithm>

#include "spirv/enumerant.hpp"
#include "spirv/names.hpp"
#include "spirv/recent.hpp"
#include "support/error.hpp"

namespace spry::spirv {
namespace {

std::uint64_t member_place(Id structure, std::uint32_t member) { return structure | (std::uint64_t{member} + 1) << 32; }

std::optional<std::uint32_t> first_of(const Module::Literals& literals) {
  if (!literals || literals->empty()) return std::nullopt;
  return literals->front();
}

}  // namespace

std::uint32_t Instruction::operand(std::size_t index) const {
  if (index >= operands.size()) bad_program("an {} has too few operands", spirv::name_of(opcode));
  return operands[index];
}

std::span<const std::uint32_t> Instruction::operands_from(std::size_t index) const {
  return operands.subspan(std::min(index, operands.size()));
}

std::string_view Instruction::string(std::size_t index) const {
  const auto words = operands_from(index);
  const std::string_view bytes(reinterpret_cast<const char*>(words.data()), words.size_bytes());
  const std::size_t end = bytes.find('\0');
  if (end == std::string_view::npos) bad_program("an {} has an unended string", spirv::name_of(opcode));
  return bytes.substr(0, end);
}

Module::Module(std::vector<std::uint32_t> words, std::string name) : words_(std::move(words)), name_(std::move(name)) {
  try {
    split();
    for (const Instruction& instruction : instructions_) index(instruction);
  } catch (const Error& error) {
    bad_program("{}: {}", name_, error.what());
  }
  // One id may have any number of them, and be asked about at each of its uses.
  for (auto& [place, decorations] : decorations_) std::ranges::stable_sort(decorations, {}, &Decoration::kind);
}

void Module::split() {
  if (words_.size() < header_words || words_[0] != spv::MagicNumber) bad_program("this is not a SPIR-V module");
  for (std::size_t at = header_words; at < words_.size();) {
    const std::size_t count = words_[at] >> spv::WordCountShift;
    Instruction instruction{.opcode = static_cast<spv::Op>(words_[at] & spv::OpCodeMask)};
    bool has_result = false;
    bool has_type = false;
    spv::HasResultAndType(instruction.opcode, &has_result, &has_type);
    if (instruction.opcode == recent::op_bitcast_extract) has_result = has_type = true;
    const std::size_t leading = 1 + (has_type ? 1 : 0) + (has_result ? 1 : 0);
    if (count < leading) bad_program("the instruction at word {} is too short for its opcode", at);
    if (count > words_.size() - at) bad_program("the module is truncated inside the instruction at word {}", at);
    if (has_type) instruction.type = words_[at + 1];
    if (has_result) instruction.result = words_[at + leading - 1];
    instruction.operands = std::span(words_).subspan(at + leading, count - leading);
    instruction.words = std::span(words_).subspan(at, count);
    if (has_result) definitions_.emplace(instruction.result, instructions_.size());
    instructions_.push_back(instruction);
    at += count;
  }
}

void Module::index(const Instruction& instruction) {
  const auto decorate = [&](std::uint64_t place, std::size_t kind_at) {
    const auto kind = enumerant<spv::Decoration>(instruction.operand(kind_at));
    decorations_[place].push_back({kind, instruction.operands_from(kind_at + 1)});
  };
  switch (instruction.opcode) {
    case spv::OpCapability: capabilities_.push_back(enumerant<spv::Capability>(instruction.operand(0))); break;
    case spv::OpName: names_[instruction.operand(0)] = instruction.string(1); break;
    case spv::OpMemberName:
      names_[member_place(instruction.operand(0), instruction.operand(1))] = instruction.string(2);
      break;
    case spv::OpDecorate:
    case spv::OpDecorateId:
    case spv::OpDecorateString: decorate(instruction.operand(0), 1); break;
    case spv::OpMemberDecorate:
    case spv::OpMemberDecorateString: decorate(member_place(instruction.operand(0), instruction.operand(1)), 2); break;
    case spv::OpGroupDecorate:
      for (const Id target : instruction.operands_from(1)) groups_[target].push_back(instruction.operand(0));
      break;
    case spv::OpGroupMemberDecorate:
      for (std::size_t i = 1; i < instruction.operands.size(); i += 2) {
        groups_[member_place(instruction.operand(i), instruction.operand(i + 1))].push_back(instruction.operand(0));
      }
      break;
    default: break;
  }
}

const Instruction* Module::find(Id id) const {
  const auto found = definitions_.find(id);
  return found == definitions_.end() ? nullptr : &instructions_[found->second];
}

const Instruction& Module::definition(Id id) const {
  const Instruction* found = find(id);
  if (found == nullptr) bad_program("{}: %{} is used but never defined", name_, id);
  return *found;
}

std::span<const Instruction> Module::function(Id id) const {
  const Instruction* first = &definition(id);
  const Instruction* stop = instructions_.data() + instructions_.size();
  const Instruction* last =
      std::find_if(first, stop, [](const auto& each) { return each.opcode == spv::OpFunctionEnd; });
  if (first->opcode != spv::OpFunction || last == stop) bad_program("{}: %{} is not a whole function", name_, id);
  return {first, last + 1};
}

Module::Literals Module::decoration_at(std::uint64_t place, spv::Decoration kind) const {
  const auto direct = [&](std::uint64_t at) -> Literals {
    const auto found = decorations_.find(at);
    if (found == decorations_.end()) return std::nullopt;
    const auto match = std::ranges::lower_bound(found->second, kind, {}, &Decoration::kind);
    return match == found->second.end() || match->kind != kind ? Literals() : match->operands;
  };
  if (const Literals own = direct(place)) return own;
  if (const auto groups = groups_.find(place); groups != groups_.end()) {
    for (const Id group : groups->second) {
      if (const Literals shared = direct(group)) return shared;
    }
  }
  return std::nullopt;
}

Module::Literals Module::decoration(Id id, spv::Decoration kind) const { return decoration_at(id, kind); }

Module::Literals Module::member_decoration(Id structure, std::uint32_t member, spv::Decoration kind) const {
  return decoration_at(member_place(structure, member), kind);
}

std::optional<std::uint32_t> Module::literal(Id id, spv::Decoration kind) const {
  return first_of(decoration(id, kind));
}

std::optional<std::uint32_t> Module::member_literal(Id structure, std::uint32_t member, spv::Decoration kind) const {
  return first_of(member_decoration(structure, member, kind));
}

bool Module::declares(spv::Capability capability) const {
  return std::ranges::find(capabilities_, capability) != capabilities_.end();
}

std::string_view Module::name_of(Id id) const {
  const auto found = names_.find(id);
  return found == names_.end() ? std::string_view() : found->second;
}

std::string_view Module::member_name(Id structure, std::uint32_t member) const {
  const auto found = names_.find(member_place(structure, member));
  return found == names_.end() ? std::string_view() : found->second;
}

}  // namespace spry::spirv
