#include "compiler/check/notes.hpp"

#include <algorithm>
#include <cmath>

#include "compiler/check/paths.hpp"
#include "compiler/lower/small_floats.hpp"
#include "spirv/recent.hpp"

namespace spry::compiler {
namespace {

using namespace check;
using Kind = TypeInfo::Kind;

constexpr std::uint32_t opencl_printf = 184;

bool is_atomic(spv::Op opcode) {
  return (opcode >= spv::OpAtomicLoad && opcode <= spv::OpAtomicXor) || opcode == spv::OpAtomicFAddEXT ||
         opcode == spv::OpAtomicFMinEXT || opcode == spv::OpAtomicFMaxEXT || opcode == spv::OpAtomicFlagTestAndSet ||
         opcode == spv::OpAtomicFlagClear;
}

bool moves_matrix(spv::Op opcode) {
  return opcode == spirv::recent::op_cooperative_matrix_load || opcode == spirv::recent::op_cooperative_matrix_store;
}

bool holds_only_numbers(const TypeInfo& type) {
  if (type.element != nullptr) return holds_only_numbers(*type.element);
  return type.kind == Kind::scalar ||
         (type.kind == Kind::structure &&
          std::ranges::all_of(type.members, [](const MemberInfo& member) { return holds_only_numbers(*member.type); }));
}

/// Whether a float is too great, too small or no number for an integer type.
Expr is_out_of_range(const Expr& number, Type to, bool is_signed) {
  const Expr whole =
      number.convert(Op::float_convert, number.type() == Type::f16 ? Type::f32 : number.type()).apply(Op::trunc);
  const double limit = std::ldexp(1.0, static_cast<int>(ir::bits_of(to)) - (is_signed ? 1 : 0));
  return !((whole >= (is_signed ? -limit : 0.0)) & (whole < limit));
}

class Notes {
 public:
  Notes(Lowering& lowering, const Instruction& instruction)
      : lowering_(lowering),
        module_(lowering.module),
        builder_(lowering.builder),
        instruction_(instruction),
        notes_(*lowering.output().check_notes) {}

  /// Comes first in the entry function.
  void begin() {
    notes_.sites.workgroup_size = lowering_.grid.workgroup_size;
    notes_.sites.has_square_quads = lowering_.modes.derivative_quads ? 1 : 0;
    notes_.spells_out_order =
        !lowering_.kernel && (module_.declares(spv::CapabilityVulkanMemoryModel) ||
                              std::ranges::count(module_.instructions(), spv::OpAtomicLoad, &Instruction::opcode) != 0);
    notes_.table = builder_.allocate({.space = ir::Space::constant, .name = "sites", .size = 1, .bytes = " "}).base;
    const bool draws = lowering_.options.stage != nullptr;
    const Exprs id = draws ? lowering_.invocation : compute_built_in(lowering_, spv::BuiltInWorkgroupId);
    const std::uint32_t invocations = draws ? 0 : lowering_.grid.invocations();
    emit(builder_, {Event::begin},
         {id[0], id[1], id[2], notes_.table, builder_.i32(lowering_.grid.width), builder_.i32(invocations)});
    note_helpers();
    // A kernel's compiler also leaves undefined what the source never had, such as the fourth of three components.
    for (const Instruction& each : module_.instructions()) {
      if (each.opcode == spv::OpFunction || lowering_.kernel) break;
      if (each.opcode == spv::OpUndef) note_undefined_constant(each);
    }
  }

  void before() {
    if (module_.declares(spv::CapabilityDemoteToHelperInvocation)) note_helpers();
    switch (instruction_.opcode) {
      case spv::OpBranchConditional:
      case spv::OpSwitch:
        emit(builder_, {Event::use, add_site(), 0, static_cast<int>(Use::branch)}, {scalar(0)});
        return;
      case spv::OpControlBarrier:
        note_fence(1);
        if (lowering_.literal(instruction_.operand(0)) == spv::ScopeSubgroup) emit(builder_, {Event::subgroup_barrier});
        return;
      case spv::OpMemoryBarrier: return note_fence(0);
      case spv::OpLoad:
      case spv::OpStore: return note_access(instruction_.operand(0), instruction_.operand(0));
      case spv::OpCopyMemory:
      case spv::OpCopyMemorySized: return note_access(instruction_.operand(1), instruction_.operand(0));
      case spv::OpGroupAsyncCopy: return note_access(instruction_.operand(2), instruction_.operand(1));
      case spv::OpVectorExtractDynamic: return note_component(1);
      case spv::OpVectorInsertDynamic: return note_component(2);
      default: break;
    }
    if (const Id pointer = pointer_of_built_in()) note_access(pointer, pointer);
  }

  void after() {
    if (instruction_.type == 0) return;
    note_pointer(lowering_, instruction_);
    if (instruction_.opcode == spv::OpUndef && !lowering_.kernel) note_undefined_constant(instruction_);
    if (instruction_.opcode == spv::OpVariable) return note_variable();
    if (instruction_.opcode == spv::OpLoad) return note_read(instruction_.operand(0));
    if (const Id pointer = pointer_of_built_in()) return note_read(pointer);
    note_arithmetic();
  }

  void texel(const Exprs& coordinates, const Expr& inside) {
    const spv::Op opcode = instruction_.opcode;
    if (opcode != spv::OpImageRead && opcode != spv::OpImageFetch && opcode != spv::OpImageWrite &&
        opcode != spv::OpImageTexelPointer)
      return;
    PointerNote note{.path = {accessed_pointer(lowering_, instruction_.operand(0)).path.variable}, .bad = !inside};
    for (const Expr& coordinate : coordinates) {
      note.path.steps.emplace_back();
      note.indices.push_back(coordinate.resize(Type::i64, true));
    }
    if (opcode == spv::OpImageTexelPointer) {
      notes_.pointers[instruction_.result] = note;
      return;
    }
    const std::uint32_t site =
        add_guarded_site(opcode == spv::OpImageWrite ? Action::write : Action::read, Space::image, note);
    notes_.accesses[builder_.location] = {site, site};
  }

 private:
  Expr scalar(std::size_t operand) { return lowering_.scalar(instruction_.operand(operand)); }

  std::uint32_t add_site(Action action = Action::other, Space space = Space::unknown, Path path = {}) {
    return notes_.add_site(builder_.program().locations[builder_.location], action, space, std::move(path));
  }

  void note_helpers() {
    if (!lowering_.helper) return;
    Node* is_helper = builder_.load(Type::boolean, *lowering_.helper);
    emit(builder_, {Event::helpers}, {builder_.select(is_helper, builder_.i32(1), builder_.i32(0))});
  }

  // Memory.

  /// The pointer that an atomic, a cooperative matrix, an extended instruction or an imported function works on, if
  /// any.
  [[nodiscard]] Id pointer_of_built_in() const {
    if (is_atomic(instruction_.opcode) || moves_matrix(instruction_.opcode)) return instruction_.operand(0);
    if (instruction_.opcode == spv::OpExtInst) {
      const std::string_view set = module_.definition(instruction_.operand(0)).string(0);
      if (set != "GLSL.std.450" && (set != "OpenCL.std" || instruction_.operand(1) == opencl_printf)) return 0;
    } else if (instruction_.opcode != spv::OpFunctionCall ||
               std::ranges::count(module_.function(instruction_.operand(0)), spv::OpLabel, &Instruction::opcode) != 0) {
      return 0;
    }
    for (const Id id : instruction_.operands_from(instruction_.opcode == spv::OpExtInst ? 2 : 1)) {
      const Instruction* operand = module_.find(id);
      if (operand != nullptr && operand->type != 0 && module_.definition(operand->type).opcode == spv::OpTypePointer)
        return id;
    }
    return 0;
  }

  std::uint32_t add_guarded_site(Action action, Space space, const PointerNote& note) {
    const std::uint32_t site = add_site(action, space, note.path);
    if (note.bad == nullptr || note.bad->is_constant(0)) return site;
    Nodes operands = note.indices;
    operands.resize(std::min(note.path.steps.size(), Path::most_reported_steps), builder_.i64(0));
    operands.insert(operands.begin(), note.bad);
    emit(builder_, {Event::guard, site}, operands);
    return site;
  }

  void note_access(Id read, Id written) {
    const spv::Op opcode = instruction_.opcode;
    AccessNote access{.is_scattered = moves_matrix(opcode),
                      .only_writes = opcode == spv::OpStore || opcode == spirv::recent::op_cooperative_matrix_store};
    const auto site_for = [&](Action action, Id pointer) {
      const PointerNote note = accessed_pointer(lowering_, pointer);
      access.is_anchored &= note.is_anchored;
      return add_guarded_site(action, space_behind(lowering_, pointer), note);
    };
    const bool gives_value =
        lowering_.kernel && instruction_.type != 0 && lowering_.types[instruction_.type].parts != 0;
    Action action = opcode == spv::OpLoad || opcode == spv::OpAtomicLoad ||
                            opcode == spirv::recent::op_cooperative_matrix_load ||
                            (opcode == spv::OpExtInst && gives_value)
                        ? Action::read
                        : Action::write;
    if (opcode == spv::OpFunctionCall || (is_atomic(opcode) && opcode > spv::OpAtomicStore)) action = Action::update;
    access.write_site = site_for(action, written);
    access.read_site = read == written ? access.write_site : site_for(Action::read, read);
    if (is_atomic(opcode)) access.traits = trait::atomic | ordering(1);
    notes_.accesses[builder_.location] = access;
  }

  void note_component(std::size_t operand) {
    const Expr index = scalar(operand).resize(Type::i64, true);
    const std::uint64_t length = lowering_.type_of(instruction_.operand(0)).length;
    add_guarded_site(operand == 1 ? Action::read : Action::write, Space::invocation,
                     {{"vector", {{0, length}}}, {index}, index.like(length).apply(Op::ule, index)});
  }

  /// From a scope and the semantics after it.
  unsigned ordering(std::size_t operand) {
    notes_.orders_itself.resize(builder_.location + 1);
    notes_.orders_itself.back() = true;
    const std::uint64_t scope = lowering_.literal(instruction_.operand(operand));
    const std::uint64_t bits = lowering_.literal(instruction_.operand(operand + 1));
    const std::uint32_t both = spv::MemorySemanticsAcquireReleaseMask | spv::MemorySemanticsSequentiallyConsistentMask;
    const std::uint32_t buffers = spv::MemorySemanticsUniformMemoryMask | spv::MemorySemanticsImageMemoryMask |
                                  spv::MemorySemanticsCrossWorkgroupMemoryMask;
    const bool is_only_shared = (bits & buffers) == 0 && (bits & spv::MemorySemanticsWorkgroupMemoryMask) != 0;
    const bool is_wide = scope < spv::ScopeWorkgroup || scope > spv::ScopeInvocation;
    return ((bits & (both | spv::MemorySemanticsAcquireMask)) != 0 ? trait::acquire : 0) |
           ((bits & (both | spv::MemorySemanticsReleaseMask)) != 0 ? trait::release : 0) |
           (is_wide && !is_only_shared ? trait::device : 0) |
           (is_wide || lowering_.kernel ? 0 : trait::narrow);  // Clang gives OpenCL's old atomics a workgroup's scope.
  }

  void note_fence(std::size_t operand) {
    const unsigned traits = ordering(operand);
    const bool is_barrier = instruction_.opcode == spv::OpControlBarrier;

    if ((traits & (trait::acquire | trait::release)) != 0 && (!is_barrier || (traits & trait::device) != 0))
      emit(builder_, {Event::fence, 0, traits});
  }

  // Undefined values.

  void note_read(Id pointer) {
    constexpr spv::StorageClass may_be_unset[] = {spv::StorageClassFunction, spv::StorageClassPrivate,
                                                  spv::StorageClassOutput,   spv::StorageClassWorkgroup,
                                                  spv::StorageClassGeneric,  spv::StorageClassCrossWorkgroup};
    const TypeInfo& type = lowering_.types[instruction_.type];
    const auto access = notes_.accesses.find(builder_.location);
    if (std::ranges::count(may_be_unset, lowering_.type_of(pointer).storage) == 0 || type.in_memory() ||
        !holds_only_numbers(type) || access == notes_.accesses.end())
      return;
    const Site whole = notes_.sites.all[access->second.read_site];
    Node* offset =
        whole.path.steps.empty() ? builder_.i64(whole.path.start) : lowering_.value(pointer).address().offset;
    Nodes parts = lowering_.value(instruction_.result).parts;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      if (parts[i]->is_constant()) continue;  // A mark would hide that from lowering.
      Path path = whole.path;
      path.tail() += members_to(module_, type, i);
      const bool is_whole = (type.kind != Kind::structure && type.kind != Kind::array) || type.is_cooperative_matrix();
      const std::uint32_t site = is_whole ? access->second.read_site : add_site(Action::read, whole.space, path);
      parts[i] = emit(builder_, {Event::read, site}, {parts[i], offset});
    }
    lowering_.define(instruction_.result, parts);
  }

  /// What an optimiser leaves of a variable that was read before it was set.
  void note_undefined_constant(const Instruction& constant) {
    const TypeInfo& type = lowering_.types[constant.type];
    if (type.in_memory() || !holds_only_numbers(type)) return;
    const ir::Location place{.instruction = static_cast<std::uint32_t>(&constant - module_.instructions().data())};
    const std::uint32_t site = notes_.add_site(place, Action::read, Space::invocation);
    Nodes parts = lowering_.value(constant.result).parts;
    for (Node*& part : parts) part = emit(builder_, {Event::read, site}, {part, builder_.i64(0)});
    lowering_.define(constant.result, parts);
  }

  /// A function's variable is new at each call, though a call in a loop is inlined only once.
  void unset(const Place& place) {
    const TypeInfo& type = *place.type;
    if (!type.in_memory()) return lowering_.store(place, lowering_.zero(type, Op::undefined));
    if (type.kind == Kind::array)
      return builder_.count_up(builder_.i32(type.length), [&](Node* index) { unset(lowering_.element(place, index)); });
    for (std::uint64_t i = 0; i < type.length; ++i) unset(lowering_.child(place, i));
  }

  void note_variable() {
    const Place place = lowering_.place(instruction_.result);
    const ir::Object* object = builder_.program().object_at(place.address.base);
    if (instruction_.operands.size() == 1 && object != nullptr && object->space == ir::Space::invocation &&
        holds_only_numbers(*place.type))
      unset(place);
  }

  void note_arithmetic() {
    const Type type = lowering_.types[instruction_.type].scalar;
    const unsigned bits = ir::bits_of(type);
    const auto exceeds = [](const Expr& count, unsigned most) { return count.like(most).apply(Op::ult, count); };
    switch (instruction_.opcode) {
      case spv::OpUDiv:
      case spv::OpUMod: return mark(Action::divide, [](const Exprs& x) { return equal(x[1], 0); });
      case spv::OpSDiv:
      case spv::OpSRem:
      case spv::OpSMod:
        return mark(Action::divide, [&](const Exprs& x) {
          return equal(x[1], 0) | (equal(x[1], -1) & equal(x[0], std::uint64_t{1} << (bits - 1)));
        });
      case spv::OpShiftLeftLogical:
      case spv::OpShiftRightLogical:
      case spv::OpShiftRightArithmetic:
        return mark(Action::shift, [&](const Exprs& x) { return exceeds(x[1], bits - 1); });
      case spv::OpBitFieldInsert:
      case spv::OpBitFieldSExtract:
      case spv::OpBitFieldUExtract:
        return mark(Action::bit_field, [&](const Exprs& x) {
          const Expr offset = x[x.size() - 2].resize(Type::i32);
          const Expr count = x.back().resize(Type::i32);
          return exceeds(offset, bits) | exceeds(count, bits) | exceeds(offset + count, bits);
        });
      case spv::OpConvertFToU:
      case spv::OpConvertFToS:
        if (module_.decoration(instruction_.result, spv::DecorationSaturatedConversion)) return;
        return mark(Action::convert, [&](const Exprs& x) {
          return is_out_of_range(decode(x[0], lowering_.type_of(instruction_.operand(0)).encoding), type,
                                 instruction_.opcode == spv::OpConvertFToS);
        });
      default: return;
    }
  }

  template <class Test>
  void mark(Action action, const Test& is_undefined) {
    if (lowering_.types[instruction_.type].in_memory()) return;
    const Exprs undefined = lowering_.map(instruction_.operands, is_undefined);
    if (std::ranges::all_of(undefined, [](const Expr& each) { return each.node()->is_constant(0); })) return;
    const std::uint32_t site = add_site(action);
    Nodes parts = lowering_.value(instruction_.result).parts;
    for (std::size_t i = 0; i < parts.size(); ++i)
      parts[i] = emit(builder_, {Event::undefined, site}, {parts[i], undefined.at(i)});
    lowering_.define(instruction_.result, parts);
  }

  Lowering& lowering_;
  const spirv::Module& module_;
  ir::Builder& builder_;
  const Instruction& instruction_;
  CheckNotes& notes_;
};

}  // namespace

void note_arrival(Lowering& lowering, const Instruction& instruction) {
  std::shared_ptr<CheckNotes>& notes = lowering.output().check_notes;
  if (!notes) {
    notes = std::make_shared<CheckNotes>();
    Notes(lowering, instruction).begin();
  }
  Notes(lowering, instruction).before();
}

void note_for_checks(Lowering& lowering, const Instruction& instruction) {
  if (lowering.output().check_notes) Notes(lowering, instruction).after();
}

void note_texel(Lowering& lowering, const Exprs& coordinates, const Expr& inside) {
  const std::uint32_t index = lowering.builder.program().locations[lowering.builder.location].instruction;
  Notes(lowering, lowering.module.instructions()[index]).texel(coordinates, inside);
}

}  // namespace spry::compiler
