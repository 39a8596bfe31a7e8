#include "compiler/codegen/stray_accesses.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

namespace spry::compiler {
namespace {

constexpr std::size_t stray_words = sizeof(StrayAccess) / sizeof(std::uint64_t);

/// Calls the host, and leaves its answer in the first word. It saves all registers itself, so that its rare calls cost
/// the code around them nothing.
llvm::Function* stray_thunk(Emitter& emitter) {
  llvm::Module& module = *emitter.function->getParent();
  constexpr const char* name = "stray_access";
  if (llvm::Function* existing = module.getFunction(name)) return existing;
  llvm::IRBuilder<> builder(module.getContext());
  const std::array<llvm::Type*, 2> parameters{builder.getPtrTy(), builder.getPtrTy()};
  auto* function = llvm::Function::Create(llvm::FunctionType::get(builder.getVoidTy(), parameters, false),
                                          llvm::Function::InternalLinkage, name, module);
  function->copyAttributesFrom(emitter.function);
  function->setDSOLocal(true);
  function->setCallingConv(llvm::CallingConv::PreserveAll);
  // LLVM would clear the upper halves of the vectors that it has just restored.
  if (emitter.target.triple.starts_with("x86"))
    function->addFnAttr("target-features", emitter.target.features + ",-vzeroupper");
  builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", function));
  Value* launch = function->getArg(0);
  Value* words = function->getArg(1);
  constexpr std::size_t entry =
      offsetof(Launch, host_calls) + static_cast<std::size_t>(HostFunction::stray_access) * sizeof(HostCall);
  Value* callee = builder.CreateLoad(builder.getPtrTy(), builder.CreatePtrAdd(launch, builder.getInt64(entry)));
  auto* type = llvm::FunctionType::get(builder.getInt64Ty(), parameters, false);
  builder.CreateStore(builder.CreateCall(type, callee, {launch, words}), words);
  builder.CreateRetVoid();
  return function;
}

/// Constant bytes, which equal names share.
Value* shared_constant(Emitter& emitter, const std::string& name, std::string_view bytes) {
  if (Value* existing = emitter.function->getParent()->getNamedGlobal(name)) return existing;
  llvm::GlobalVariable* global = emitter.builder.CreateGlobalString(bytes, name);
  global->setAlignment(llvm::Align(alignof(std::uint16_t)));
  return global;
}

StrayAccess::Site site_of(const ir::Program& program, const AccessGroup& group, const Node& access) {
  using Kind = StrayAccess::Kind;
  StrayAccess::Site site{.line = program.locations[access.location].line,
                         .kind = access.op == Op::load    ? Kind::load
                                 : access.op == Op::store ? Kind::store
                                                          : Kind::atomic,
                         .bytes = static_cast<std::uint8_t>(ir::bytes_of(access.accessed_type()))};
  const ir::Object* object = program.object_at(access.operands[0]);
  if (object != nullptr && object->space != ir::Space::argument) site.flags |= StrayAccess::in_scratch;
  if (access.has(ir::flag::traps)) site.flags |= StrayAccess::traps;
  // `v[threadIdx.x - 1]` is gigabytes past `v` in the first thread, though its offset here is just before.
  const auto is_never_negative = [&](const AccessGroup::Member& member) {
    return linearise(program, *member.access).is_never_negative;
  };
  if (std::ranges::all_of(group.members, is_never_negative)) site.flags |= StrayAccess::unsigned_index;
  return site;
}

/// `words` lacks the site and the file, which follow its first three. Gives where the answer is.
Value* call_with_stray(Emitter& emitter, const Node& access, StrayAccess::Site site, std::vector<Value*> words) {
  llvm::IRBuilder<>& builder = emitter.builder;
  const std::string_view file = emitter.program.locations[access.location].file;
  words.insert(words.begin() + 3, {builder.getInt64(std::bit_cast<std::uint64_t>(site)),
                                   shared_constant(emitter, fmt::format("file {}", file), file)});
  Value* block = emitter.call_operands(stray_words);
  for (std::size_t i = 0; i < words.size(); ++i)
    builder.CreateStore(words[i], builder.CreateConstGEP1_64(builder.getInt64Ty(), block, i));
  builder.CreateCall(stray_thunk(emitter), {emitter.parameter(Parameter::launch), block})
      ->setCallingConv(llvm::CallingConv::PreserveAll);
  return block;
}

}  // namespace

Addressing::Place emit_flat_place(Emitter& emitter, const AccessGroup& group, const Node& access, Value* base,
                                  Value* size, Value* offset, const Addressing::Place& direct) {
  llvm::IRBuilder<>& builder = emitter.builder;
  BasicBlock* before = builder.GetInsertBlock();
  BasicBlock* stray = emitter.new_block();
  BasicBlock* after = emitter.new_block();
  emitter.branch_likely(direct.inside, after, stray);
  emitter.enter(stray);
  const StrayAccess::Site site = site_of(emitter.program, group, access);
  Value* answer = builder.CreateLoad(builder.getPtrTy(), call_with_stray(emitter, access, site, {base, size, offset}));
  Value* found = builder.CreateIsNotNull(answer);
  answer = builder.CreateSelect(found, answer, emitter.spill_area(Addressing::spill_areas_used - 1));
  builder.CreateBr(after);
  emitter.enter(after);
  const auto either = [&](Value* usual, Value* rare) {
    llvm::PHINode* value = builder.CreatePHI(usual->getType(), 2);
    value->addIncoming(usual, before);
    value->addIncoming(rare, stray);
    return value;
  };
  return {either(direct.pointer, answer), either(builder.getTrue(), found)};
}

Value* only_idle_lanes_stray(Emitter& emitter, const AccessGroup& group, const Piece& piece, unsigned first_lane) {
  llvm::IRBuilder<>& builder = emitter.builder;
  if (emitter.mask == nullptr || piece.lanes.size() == 1) return builder.getFalse();
  // Counted from the piece's start and cut to its extent, the bounds fit 32 bits.
  const auto in_piece = [&](Value* offset) {
    Value* bytes = builder.CreateSub(offset, piece.offset);
    bytes = builder.CreateBinaryIntrinsic(llvm::Intrinsic::smax, bytes, builder.getInt64(0));
    bytes = builder.CreateBinaryIntrinsic(llvm::Intrinsic::smin, bytes, builder.getInt64(piece.extent));
    return emitter.splat(builder.CreateTrunc(bytes, builder.getInt32Ty()));
  };
  // The lanes of other pieces pass both tests.
  std::vector<std::uint32_t> starts(emitter.width, INT32_MAX);
  std::vector<std::uint32_t> ends(emitter.width, 0);
  for (std::size_t lane = 0; lane < piece.lanes.size(); ++lane) {
    starts[first_lane + lane] = piece.lanes[lane] * group.bytes();
    ends[first_lane + lane] = starts[first_lane + lane] + group.extent();
  }
  const auto lanes_of = [&](const std::vector<std::uint32_t>& bytes) {
    return llvm::ConstantDataVector::get(builder.getContext(), bytes);
  };
  Value* inside = builder.CreateAnd(builder.CreateICmpSGE(lanes_of(starts), in_piece(builder.getInt64(0))),
                                    builder.CreateICmpSLE(lanes_of(ends), in_piece(emitter.scalar(group.size()))));
  return all_active_inside(emitter, {emitter.to_mask(inside)});
}

void emit_stray_copy(Emitter& emitter, const AccessGroup& group, const Piece& piece, unsigned first_lane, Value* copy) {
  llvm::IRBuilder<>& builder = emitter.builder;
  // One place for all lanes is wanted whichever of them is active.
  Value* active = builder.getInt64(1);
  if (piece.lanes.size() > 1)
    active = builder.CreateLShr(builder.CreateZExt(emitter.to_bits(emitter.active()), active->getType()), first_lane);
  const std::vector<std::uint16_t> lanes(piece.lanes.begin(), piece.lanes.end());
  Value* table = shared_constant(emitter, fmt::format("lanes {}", fmt::join(lanes, " ")),
                                 {reinterpret_cast<const char*>(lanes.data()), lanes.size() * sizeof lanes[0]});
  std::uint64_t members = 0;
  for (const AccessGroup::Member& member : group.members) members |= 1ULL << member.displacement / group.bytes();
  StrayAccess::Site site = site_of(emitter.program, group, group.model());
  site.lane_count = lanes.size();
  call_with_stray(emitter, group.model(), site,
                  {emitter.pointer(group.base()), emitter.scalar(group.size()), piece.offset, copy, active, table,
                   builder.getInt64(members)});
}

Value* all_active_inside(Emitter& emitter, const std::vector<Value*>& masks) {
  llvm::IRBuilder<>& builder = emitter.builder;
  Value* inside = builder.CreateAnd(masks);
  return emitter.all(emitter.mask != nullptr ? builder.CreateOr(inside, builder.CreateNot(emitter.mask)) : inside);
}

}  // namespace spry::compiler
