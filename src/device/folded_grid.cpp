#include "device/folded_grid.hpp"

#include <algorithm>
#include <unordered_map>

#include "device/entry_rewriter.hpp"
#include "spirv/names.hpp"
#include "support/error.hpp"

namespace spry::device {
namespace {

// Every device takes rows of this length, and its square fits the 32 bits in which the shader counts.
constexpr std::uint32_t longest_row = 65535;

constexpr spv::BuiltIn grid_built_ins[] = {spv::BuiltInNumWorkgroups, spv::BuiltInWorkgroupId,
                                           spv::BuiltInGlobalInvocationId};

class GridRewriter : EntryRewriter {
 public:
  explicit GridRewriter(const Shader& shader)
      : EntryRewriter(*shader.module, shader), size_(*shader.entry().workgroup_size) {}

  spirv::Module run() {
    Code entry;
    code_ = &entry;
    const Id function = add_entry();
    redirect_pointers();
    write_module(function, [&](const spirv::Instruction& instruction) { copy(instruction); });
    write(entry);
    return writer_.finish();
  }

 private:
  Id add_entry() {
    const spirv::Instruction& old = module_.definition(entry_.operand(1));
    const Id function = emit(spv::OpFunction, old.type, {spv::FunctionControlMaskNone, old.operand(1)});
    const Id inside = writer_.new_id();
    const Id end = writer_.new_id();
    code_->emplace_back(spv::OpLabel, Words{writer_.new_id()});

    const Id uniform = block(spv::StorageClassUniform, spv::DecorationBlock, Words(4, uint_), folded_grid_set, 0);
    const auto given = [&](std::uint32_t member) {
      return emit(spv::OpLoad, uint_, {word_at(spv::StorageClassUniform, {uniform, constant(member)})});
    };
    const Words counts{given(0), given(1), given(2)};
    const Words place = built_in_words(spv::BuiltInWorkgroupId, uint_, 3);
    const Id index = multiply_add(place[1], built_in_words(spv::BuiltInNumWorkgroups, uint_, 3)[0], place[0]);
    const Id exists = emit(spv::OpULessThan, type(spv::OpTypeBool, {}), {index, given(3)});
    code_->insert(code_->end(), {{spv::OpSelectionMerge, {end, spv::SelectionControlMaskNone}},
                                 {spv::OpBranchConditional, {exists, inside, end}},
                                 {spv::OpLabel, {inside}}});
    set_built_ins(index, counts);
    emit(spv::OpFunctionCall, old.type, {old.result});
    code_->insert(code_->end(),
                  {{spv::OpBranch, {end}}, {spv::OpLabel, {end}}, {spv::OpReturn, {}}, {spv::OpFunctionEnd, {}}});
    return function;
  }

  Id multiply_add(Id left, Id right, Id more) {
    return emit(spv::OpIAdd, uint_, {emit(spv::OpIMul, uint_, {left, right}), more});
  }

  void set_built_ins(Id index, const Words& counts) {
    const Words local = built_in_words(spv::BuiltInLocalInvocationId, uint_, 3);
    Words group;
    Words global;
    for (std::size_t axis = 0; axis < counts.size(); ++axis) {
      group.push_back(emit(spv::OpUMod, uint_, {index, counts[axis]}));
      global.push_back(multiply_add(group[axis], constant(size_[axis]), local[axis]));
      index = emit(spv::OpUDiv, uint_, {index, counts[axis]});
    }
    stand_in(spv::BuiltInNumWorkgroups, counts);
    stand_in(spv::BuiltInWorkgroupId, group);
    stand_in(spv::BuiltInGlobalInvocationId, global);
  }

  /// Gives the old code a private variable in place of a built-in.
  void stand_in(spv::BuiltIn built_in, const Words& components) {
    const Id input = declared_built_in(built_in);
    if (input == 0) return;
    const Id unsigned_vector = type(spv::OpTypeVector, {uint_, 3});
    Id value = emit(spv::OpCompositeConstruct, unsigned_vector, components);
    if (pointee_of(input) != unsigned_vector) value = emit(spv::OpBitcast, pointee_of(input), {value});
    stand_ins_[input] = variable(spv::StorageClassPrivate, pointee_of(input));
    code_->emplace_back(spv::OpStore, Words{stand_ins_[input], value});
  }

  /// The operand through which an instruction can read an input, or lead to one.
  static std::optional<std::size_t> pointer_operand(spv::Op opcode) {
    switch (opcode) {
      case spv::OpLoad:
      case spv::OpAccessChain:
      case spv::OpInBoundsAccessChain:
      case spv::OpCopyObject: return 0;
      case spv::OpCopyMemory: return 1;
      default: return std::nullopt;
    }
  }

  /// A pointer into a stand-in is private too.
  void redirect_pointers() {
    for (const spirv::Instruction& instruction : module_.instructions()) {
      if (instruction.opcode == spv::OpMemberDecorate && instruction.operand(2) == spv::DecorationBuiltIn &&
          std::ranges::count(grid_built_ins, instruction.operand(3)) != 0) {
        unsupported("{}: its {} is in a block, so its grid must be within the device's limits", module_.name(),
                    spirv::name_of(static_cast<spv::BuiltIn>(instruction.operand(3))));
      }
      if (instruction.opcode == spv::OpLoad || pointer_operand(instruction.opcode) != 0U) continue;
      if (stand_ins_.contains(instruction.operand(0)) || new_types_.contains(instruction.operand(0))) {
        new_types_[instruction.result] =
            type(spv::OpTypePointer, {spv::StorageClassPrivate, pointee_of(instruction.result)});
      }
    }
  }

  void copy(const spirv::Instruction& instruction) {
    const std::optional<std::size_t> operand = pointer_operand(instruction.opcode);
    if (!operand) return writer_.copy(instruction);
    Words words(instruction.words.begin() + 1, instruction.words.end());
    Id& pointer = words[words.size() - instruction.operands.size() + *operand];
    if (stand_ins_.contains(pointer)) pointer = stand_ins_[pointer];
    if (new_types_.contains(instruction.result)) words[0] = new_types_[instruction.result];
    writer_.add(instruction.opcode, words);
  }

  std::array<std::uint32_t, 3> size_;
  std::unordered_map<Id, Id> stand_ins_;  // By the built-in's variable.
  std::unordered_map<Id, Id> new_types_;  // By the pointer.
};

}  // namespace

std::optional<FoldedGrid> fold_grid(const std::array<std::uint64_t, 3>& groups, const DeviceLimits& limits) {
  const std::uint32_t side = std::min({longest_row, limits.workgroup_count[0], limits.workgroup_count[1]});
  std::array<std::uint32_t, 4> counts{0, 0, 0, 1};  // On each axis, and in all.
  std::uint32_t& total = counts.back();
  for (std::size_t axis = 0; axis < groups.size(); ++axis) {
    if (groups[axis] > side * side / total) return std::nullopt;
    total *= counts[axis] = static_cast<std::uint32_t>(groups[axis]);
  }
  const std::uint32_t rows = (total - 1) / side + 1;
  const auto bytes = std::as_bytes(std::span(counts));
  return FoldedGrid{{(total - 1) / rows + 1, rows, 1},
                    {folded_grid_set, 0, {TransientBuffer{{bytes.begin(), bytes.end()}}}}};
}

spirv::Module for_folded_grid(const Shader& shader) { return GridRewriter(shader).run(); }

}  // namespace spry::device
