// Control flow under masks, and the kernel's function around it.
//
// A jump that all active lanes take together is a plain jump. A place that lanes reach apart gathers them: a jump to it
// only adds its lanes and their values, and then goes on with whichever lanes wait nearest. This is partial
// linearisation (Moll and Hack, PLDI 2018) on a tree: uniform branches stay branches.
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "compiler/codegen/addressing.hpp"
#include "compiler/codegen/gang_loop.hpp"
#include "compiler/codegen/outliner.hpp"

namespace spry::compiler {
namespace {

using ir::Level;

/// Where jumps go: a construct's end, or a loop's start.
struct Label {
  BasicBlock* block = nullptr;
  const ir::Nodes* joined = nullptr;
  std::vector<llvm::AllocaInst*> values;
  llvm::AllocaInst* lanes = nullptr;  // The mask on arrival; null where it is the construct's own.
  bool gathers = false;
  bool loses_lanes = false;  // Whether lanes that enter can go elsewhere.
  bool reached = false;
  std::size_t loop_depth = 0;  // A jump from deeper than this can happen again before the label is passed.
};

bool contains(const ir::Sequence& sequence, llvm::function_ref<bool(const Node&)> wanted) {
  bool found = false;
  ir::walk(sequence, [&](const Node* node) { found |= wanted(*node); });
  return found;
}

bool is_polling_loop(const Node& node) { return node.op == Op::loop && node.has(ir::flag::is_volatile); }

/// How often a gang may run a region. One in a loop counts as two.
std::size_t count_turns(const ir::Sequence& sequence, bool is_in_loop = false) {
  std::size_t turns = 0;
  for (const Node* node : sequence) {
    if (node->op == Op::gangs) {
      turns += is_in_loop ? 2 : 1;
    } else if (node->construct) {
      turns += count_turns(node->construct->body, is_in_loop || node->op == Op::loop) +
               count_turns(node->construct->otherwise, is_in_loop);
    }
  }
  return turns;
}

class ControlFlow {
 public:
  explicit ControlFlow(Emitter& emitter)
      : emitter_(emitter), builder_(emitter.builder), outliner_(emitter), slots_(emitter.program.slots.size()) {}

  KernelTraits emit_function() {
    const ir::Sequence& body = emitter_.program.root->construct->body;
    polls_ = contains(body, is_polling_loop);
    // Gangs can share one copy of private memory only if each ends before the next starts.
    emitter_.private_memory_per_gang = polls_ || count_turns(body) > 1;

    llvm::AllocaInst* x = emitter_.variable(builder_.getInt32Ty());
    builder_.CreateStore(emitter_.parameter(Parameter::x_first), x);
    BasicBlock* group = emitter_.new_block();
    exit_ = emitter_.new_block();
    builder_.CreateBr(group);
    emitter_.enter(group);
    emitter_.group_x = builder_.CreateLoad(builder_.getInt32Ty(), x);
    emit_construct(*emitter_.program.root);
    Value* next = builder_.CreateAdd(emitter_.group_x, builder_.getInt32(1));
    builder_.CreateStore(next, x);
    builder_.CreateCondBr(builder_.CreateICmpULT(next, emitter_.parameter(Parameter::x_last)), group, exit_);
    emitter_.enter(exit_);
    builder_.CreateRetVoid();

    llvm::DominatorTree dominators(*emitter_.function);
    llvm::PromoteMemToReg(emitter_.variables(), dominators);
    connect_yields(emitter_, yields_);
    if (yields_.empty()) outliner_.finish();  // A gang cannot resume inside a function.
    return {.scratch_bytes = emitter_.scratch_bytes(), .has_loops = has_loops_ ? 1U : 0U};
  }

 private:
  void emit_sequence(const ir::Sequence& sequence) {
    const std::vector<AccessGroup> groups = group_accesses(emitter_.program, sequence, emitter_.shapes);
    auto group = groups.begin();
    outliner_.emit_sequence(sequence, [&](const Node& node) {
      if (group != groups.end() && group->position == &node) {
        emit_accesses(*group++);
      } else if (!ir::is_access(node.op)) {
        emit(node);
      }
    });
  }

  void emit_accesses(const AccessGroup& group) {
    if (group.model().has(ir::flag::is_volatile)) emit_fence(ir::Fence::workgroup);
    const Op op = group.model().op;
    (op == Op::load ? emit_loads : op == Op::store ? emit_stores : emit_atomic)(emitter_, group);
  }

  void emit_fence(ir::Fence fence) {
    builder_.CreateFence(fence == ir::Fence::sequential ? llvm::AtomicOrdering::SequentiallyConsistent
                                                        : llvm::AtomicOrdering::AcquireRelease,
                         fence == ir::Fence::workgroup ? llvm::SyncScope::SingleThread : llvm::SyncScope::System);
  }

  void emit(const Node& node) {
    if (ir::is_pure(node.op)) return emitter_.define(&node, emit_pure(emitter_, node));
    if (kind_of(node.op) == ir::OpKind::gang) return emitter_.define(&node, emit_gang_operation(emitter_, node));
    switch (node.op) {
      case Op::call: return emitter_.define(&node, emit_call(emitter_, node));
      case Op::fence: return emit_fence(static_cast<ir::Fence>(node.immediate));
      case Op::slot_load: return emitter_.define(&node, load_slot(node.immediate));
      case Op::slot_store: return store_slot(node.immediate, node.operands[0]);
      case Op::leave:
      case Op::repeat: return emit_jump(node);
      case Op::unreachable: builder_.CreateUnreachable(); return;
      case Op::gangs: return emit_gangs(node);
      default: return emit_construct(node);
    }
  }

  // Slots.

  llvm::Type* slot_type(std::size_t index) {
    const ir::Slot& slot = emitter_.program.slots[index];
    return emitter_.type_for(slot.type, slot.shape);
  }

  Value* slot_pointer(std::size_t index) {
    SlotPlace& place = slots_[index];
    if (emitter_.program.slots[index].shape.level == Level::group) {
      // Rerouting a yield would have to mend the phis of a variable.
      if (place.local == nullptr)
        place.local = polls_ ? emitter_.stack_memory(slot_type(index)) : emitter_.variable(slot_type(index));
      return place.local;
    }
    const std::uint64_t bytes = emitter_.function->getParent()->getDataLayout().getTypeStoreSize(slot_type(index));
    if (!place.scratch) place.scratch = emitter_.reserve_scratch(bytes * emitter_.program.gang_count());
    return emitter_.scratch_at(*place.scratch, emitter_.gang_index, bytes);
  }

  Value* load_slot(std::size_t index) {
    return builder_.CreateAlignedLoad(slot_type(index), slot_pointer(index), llvm::Align(1));
  }

  void store_slot(std::size_t index, const Node* value) {
    const ir::Shape& shape = emitter_.program.slots[index].shape;
    Value* stored = emitter_.as_shape(value, shape);
    if (shape.is_varying() && emitter_.mask != nullptr) stored = emitter_.blend(stored, load_slot(index));
    builder_.CreateAlignedStore(stored, slot_pointer(index), llvm::Align(1));
  }

  // Labels.

  Label make_label(const ir::Nodes& joined, bool gathers, bool loses_lanes) {
    Label label{.block = emitter_.new_block(),
                .joined = &joined,
                .gathers = gathers,
                .loses_lanes = loses_lanes,
                .loop_depth = emitter_.loop_depth};
    for (const Node* value : joined)
      label.values.push_back(emitter_.variable(emitter_.type_for(value->type, emitter_.shapes[value])));
    if (loses_lanes) label.lanes = emitter_.variable(emitter_.vector_type(ir::Type::boolean));
    return label;
  }

  void start_gathering(const Label& label) {
    if (!label.gathers) return;
    const auto clear = [&](llvm::AllocaInst* variable) {
      builder_.CreateStore(llvm::Constant::getNullValue(variable->getAllocatedType()), variable);
    };
    std::ranges::for_each(label.values, clear);
    if (label.loses_lanes) clear(label.lanes);
    waiting_.push_back(label.block);
  }

  Value* read(llvm::AllocaInst* variable) { return builder_.CreateLoad(variable->getAllocatedType(), variable); }

  /// Hands the active lanes and their values to a label. Where only `taken` lanes jump, the others' values are handed
  /// over too, which saves a mask: those lanes either come later with their own, or never.
  void deliver(Label& label, const ir::Nodes& operands, bool gathers, Value* taken = nullptr) {
    const bool has_earlier_lanes = gathers && (label.reached || emitter_.loop_depth > label.loop_depth);
    for (std::size_t i = 0; i < operands.size(); ++i) {
      Value* value = emitter_.as_shape(operands[i], emitter_.shapes[(*label.joined)[i]]);
      builder_.CreateStore(has_earlier_lanes ? emitter_.blend(value, read(label.values[i])) : value, label.values[i]);
    }
    if (!label.loses_lanes) return;
    Value* arriving = taken != nullptr ? emitter_.active_and(taken) : emitter_.active();
    builder_.CreateStore(has_earlier_lanes ? builder_.CreateOr(read(label.lanes), arriving) : arriving, label.lanes);
  }

  Label& label_of(const Node& jump) { return (jump.op == Op::leave ? ends_ : starts_).at(jump.target); }

  void emit_jump(const Node& jump, Value* taken = nullptr) {
    Label& label = label_of(jump);
    deliver(label, jump.operands, label.gathers, taken);
    label.reached = true;
    builder_.CreateBr(label.gathers ? waiting_.back() : label.block);
  }

  /// Goes on only if a lane is active.
  void skip_if_idle() {
    BasicBlock* busy = emitter_.new_block();
    builder_.CreateCondBr(emitter_.any(emitter_.mask), busy, waiting_.back());
    emitter_.enter(busy);
  }

  void enter_label(const Label& label, Value* own_mask) {
    emitter_.enter(label.block);
    if (label.gathers) waiting_.pop_back();
    emitter_.mask = label.loses_lanes ? read(label.lanes) : own_mask;
    if (label.gathers && label.loses_lanes) skip_if_idle();
  }

  void define_joined(const Label& label) {
    for (std::size_t i = 0; i < label.values.size(); ++i) emitter_.define((*label.joined)[i], read(label.values[i]));
  }

  // Constructs.

  void emit_construct(const Node& node) {
    const Flow& flow = emitter_.shapes.flow(&node);
    Value* own_mask = emitter_.mask;
    const Label& end = ends_[&node] =
        make_label(node.construct->results, flow.leave == Level::varying, flow.escape == Level::varying);
    start_gathering(end);
    if (node.op == Op::branch) {
      emit_branch(node);
    } else if (node.op == Op::loop) {
      emit_loop(node);
    } else {
      emit_sequence(node.construct->body);
    }
    enter_label(end, own_mask);
    define_joined(end);
  }

  void emit_branch(const Node& node) {
    const Node* condition = node.operands[0];
    Value* own_mask = emitter_.mask;
    BasicBlock* otherwise = emitter_.new_block();
    if (emitter_.shapes[condition].is_uniform()) {
      BasicBlock* body = emitter_.new_block();
      builder_.CreateCondBr(emitter_.scalar(condition), body, otherwise);
      emitter_.enter(body);
      emit_sequence(node.construct->body);
      emitter_.enter(otherwise);
      emitter_.mask = own_mask;
      return emit_sequence(node.construct->otherwise);
    }
    Value* taken = emitter_.vector(condition);
    waiting_.push_back(otherwise);
    emit_arm(node.construct->body, taken, true);
    waiting_.pop_back();
    emitter_.enter(otherwise);
    emitter_.mask = own_mask;
    emit_arm(node.construct->otherwise, builder_.CreateNot(taken), false);
  }

  // A lone jump costs less than testing whether any lane takes it.
  void emit_arm(const ir::Sequence& arm, Value* taken, bool is_first) {
    if (arm.size() == 1 && is_first) return emit_jump(*arm[0], taken);
    emitter_.mask = emitter_.active_and(taken);
    if (arm.size() > 1) skip_if_idle();
    emit_sequence(arm);
  }

  void emit_loop(const Node& node) {
    const Flow& flow = emitter_.shapes.flow(&node);
    Value* own_mask = emitter_.mask;
    ++emitter_.loop_depth;
    Label& start = starts_[&node] = make_label(node.construct->parameters, flow.repeat == Level::varying,
                                               std::max(flow.leave, flow.escape) == Level::varying);
    deliver(start, node.operands, false);
    BasicBlock* head = emitter_.new_block();
    builder_.CreateBr(head);
    emitter_.enter(head);
    if (start.loses_lanes) emitter_.mask = read(start.lanes);
    define_joined(start);
    start_gathering(start);
    emit_sequence(node.construct->body);
    enter_label(start, own_mask);
    poll(node);
    builder_.CreateBr(head);
    --emitter_.loop_depth;
  }

  void poll(const Node& loop) {
    has_loops_ = true;
    if (loop.has(ir::flag::in_range) &&
        !contains(loop.construct->body, [](const Node& node) { return node.op == Op::loop; }))
      return;
    BasicBlock* go_on = emitter_.new_block();
    Value* stop = builder_.CreateLoad(builder_.getInt32Ty(),
                                      emitter_.launch_field(offsetof(Launch, stop), builder_.getPtrTy()), true);
    emitter_.branch_likely(builder_.CreateIsNull(stop), go_on, exit_);
    emitter_.enter(go_on);
    if (is_polling_loop(loop)) yields_.push_back(gang_loop_->emit_yield(loop.has(ir::flag::yields_at_once)));
  }

  void emit_gangs(const Node& node) {
    gang_loop_.emplace(emitter_, emitter_.scalar(node.operands[0]), contains(node.construct->body, is_polling_loop));
    emit_construct(node);
    gang_loop_->finish();
  }

  struct SlotPlace {
    llvm::AllocaInst* local = nullptr;
    std::optional<std::uint64_t> scratch;
  };

  Emitter& emitter_;
  llvm::IRBuilder<>& builder_;
  Outliner outliner_;
  std::unordered_map<const Node*, Label> ends_;
  std::unordered_map<const Node*, Label> starts_;
  std::vector<BasicBlock*> waiting_;  // Where other lanes may be waiting, the nearest last.
  std::vector<SlotPlace> slots_;
  std::optional<GangLoop> gang_loop_;
  std::vector<Yield> yields_;
  BasicBlock* exit_ = nullptr;
  bool polls_ = false;
  bool has_loops_ = false;
};

}  // namespace

KernelTraits emit_kernel(const ir::Program& program, const Target& target, llvm::Module& module) {
  Emitter emitter(program, target, module);
  return ControlFlow(emitter).emit_function();
}

}  // namespace spry::compiler
