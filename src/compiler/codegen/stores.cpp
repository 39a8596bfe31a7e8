// Stores, by the shape of their address. Memory that another thread may own is written in the active lanes alone.
#include "compiler/codegen/addressing.hpp"
#include "compiler/codegen/stray_accesses.hpp"

namespace spry::compiler {
namespace {

using Places = std::vector<Addressing::Place>;

class Stores {
 public:
  Stores(Emitter& emitter, const AccessGroup& group)
      : emitter_(emitter), builder_(emitter.builder), group_(group), addressing_(emitter, group) {}

  void emit() {
    if (addressing_.is_uniform()) return store_scalars();
    const std::optional<Pattern> pattern = addressing_.pattern();
    if (!pattern) return store_scattered();
    const std::vector<Piece> pieces =
        addressing_.cut(*pattern, [&](const Piece& piece) { return !sources_of(piece, 0).empty(); });
    if (pieces.empty()) return store_scattered();

    BasicBlock* scattered = emitter_.new_block();
    BasicBlock* wide = emitter_.new_block();
    BasicBlock* after = emitter_.new_block();
    // An idle lane's place may be written back unchanged only where no other thread can be storing to it.
    const bool whole_vectors = emitter_.mask == nullptr || addressing_.is_thread_owned();
    const bool can_mask = emitter_.target.has_masked_store && group_.bytes() >= 4;
    Value* holds = addressing_.all_hold(*pattern, pieces);
    if (!whole_vectors && !can_mask) holds = builder_.CreateAnd(holds, emitter_.all(emitter_.mask));
    if (holds != builder_.getTrue()) {
      emitter_.branch_likely(holds, wide, scattered);
      emitter_.enter(scattered);
      store_lane_by_lane();
      builder_.CreateBr(after);
    } else {
      builder_.CreateBr(wide);
      emitter_.enter(scattered);
      builder_.CreateUnreachable();
    }
    emitter_.enter(wide);
    if (!whole_vectors && can_mask) store_partial_gang(pieces, after);
    store_pieces(pieces, whole_vectors && emitter_.mask != nullptr ? Masking::blend : Masking::none);
    builder_.CreateBr(after);
    emitter_.enter(after);
  }

 private:
  enum class Masking { none, blend, instruction };

  [[nodiscard]] const Node* value_of(std::size_t member) const { return group_.members[member].access->operands[3]; }

  void store(Value* value, Value* pointer) { builder_.CreateAlignedStore(value, pointer, llvm::Align(1)); }

  void store_scalars() {
    const Places places = addressing_.uniform_places();
    for (std::size_t i = 0; i < places.size(); ++i) {
      const Node* value = value_of(i);
      store(emitter_.shapes[value].is_uniform() ? emitter_.scalar(value)
                                                : emitter_.last_active_lane(emitter_.vector(value)),
            places[i].pointer);
    }
  }

  // In our own memory idle lanes can store to the padding, which spares a loop whose length is hard to predict.
  void store_scattered() {
    if (!addressing_.is_thread_owned() || !emitter_.may_unroll_lanes()) return store_lane_by_lane();
    const auto guarded = addressing_.guarded_pointers(group_.size()->immediate);
    if (!guarded || group_.extent() > 32) return store_lane_by_lane();
    if (group_.can_stray()) report_strays(guarded->inside);
    const std::vector<Value*> pointers = guarded->emit();
    for (std::size_t i = 0; i < group_.members.size(); ++i) {
      const std::vector<Value*> values =
          emitter_.lanes_of(emitter_.vector(value_of(i)), Addressing::spill_areas_used + i);
      for (unsigned lane = 0; lane < emitter_.width; ++lane) {
        store(values[lane], builder_.CreatePtrAdd(pointers[lane], builder_.getInt64(group_.members[i].displacement)));
      }
    }
  }

  /// Finding a lane's places is what tells the host of those that are outside.
  void report_strays(const std::vector<Value*>& inside) {
    BasicBlock* stray = emitter_.new_block();
    BasicBlock* after = emitter_.new_block();
    emitter_.branch_likely(all_active_inside(emitter_, inside), after, stray);
    emitter_.enter(stray);
    addressing_.for_each_lane([](Value*, const Places&) {});
    builder_.CreateBr(after);
    emitter_.enter(after);
  }

  void store_lane_by_lane() {
    std::vector<LaneValues> values;
    for (std::size_t i = 0; i < group_.members.size(); ++i) values.emplace_back(emitter_, value_of(i), i);
    addressing_.for_each_lane([&](Value* lane, const Places& places) {
      for (std::size_t i = 0; i < places.size(); ++i) store(values[i].at(lane), places[i].pointer);
    });
  }

  /// For each element of a piece, its lane among the members' joined vectors. Empty unless each is written just once.
  [[nodiscard]] std::vector<int> sources_of(const Piece& piece, std::size_t first_lane) const {
    std::vector<int> sources(piece.lanes.size() * group_.members.size(), -1);
    if (piece.extent != std::ssize(sources) * group_.bytes()) return {};
    for (std::size_t member = 0; member < group_.members.size(); ++member) {
      for (std::size_t lane = 0; lane < piece.lanes.size(); ++lane) {
        int& source = sources[piece.lanes[lane] + group_.members[member].displacement / group_.bytes()];
        if (std::exchange(source, static_cast<int>(member * emitter_.width + first_lane + lane)) != -1) return {};
      }
    }
    return sources;
  }

  // A masked store is several times slower than a plain one on some processors, so full gangs avoid it.
  void store_partial_gang(const std::vector<Piece>& pieces, BasicBlock* after) {
    BasicBlock* full = emitter_.new_block();
    BasicBlock* partial = emitter_.new_block();
    builder_.CreateCondBr(emitter_.all(emitter_.mask), full, partial);
    emitter_.enter(partial);
    store_pieces(pieces, Masking::instruction);
    builder_.CreateBr(after);
    emitter_.enter(full);
  }

  void store_pieces(const std::vector<Piece>& pieces, Masking masking) {
    std::vector<Value*> vectors;
    for (std::size_t i = 0; i < group_.members.size(); ++i) vectors.push_back(emitter_.vector(value_of(i)));
    Value* joined = emitter_.concatenate(vectors);
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      std::vector<int> sources = sources_of(pieces[i], i * pieces[i].lanes.size());
      Value* value = emitter_.shuffle(joined, nullptr, sources);
      Value* pointer = addressing_.pointer_at(pieces[i].offset);
      if (masking == Masking::none) {
        store(value, pointer);
        continue;
      }
      for (int& source : sources) source %= static_cast<int>(emitter_.width);
      Value* active = emitter_.to_predicate(emitter_.shuffle(emitter_.mask, nullptr, sources));
      if (masking == Masking::instruction) {
        builder_.CreateMaskedStore(value, pointer, llvm::Align(1), active);
      } else {
        // Volatile, or LLVM would turn this back into a masked store.
        Value* old = builder_.CreateAlignedLoad(value->getType(), pointer, llvm::Align(1), /*isVolatile=*/true);
        store(builder_.CreateSelect(active, value, old), pointer);
      }
    }
  }

  Emitter& emitter_;
  llvm::IRBuilder<>& builder_;
  const AccessGroup& group_;
  Addressing addressing_;
};

}  // namespace

void emit_stores(Emitter& emitter, const AccessGroup& group) { Stores(emitter, group).emit(); }

}  // namespace spry::compiler
