// The IR's types and operations. Every operation is total: none traps and none has an undefined result.
#pragma once

#include <cstdint>
#include <string_view>

namespace spry::ir {

enum class Type : std::uint8_t { none, boolean, i8, i16, i32, i64, f16, f32, f64 };

constexpr bool is_float(Type type) { return type >= Type::f16; }
constexpr bool is_integer(Type type) { return type >= Type::i8 && type <= Type::i64; }

constexpr unsigned bits_of(Type type) {
  constexpr unsigned bits[] = {0, 1, 8, 16, 32, 64, 16, 32, 64};
  return bits[static_cast<int>(type)];
}

/// In memory, where a boolean takes four bytes.
constexpr unsigned bytes_of(Type type) { return type == Type::boolean ? 4 : bits_of(type) / 8; }

constexpr Type integer_type(unsigned bits) {
  return bits == 8 ? Type::i8 : bits == 16 ? Type::i16 : bits == 32 ? Type::i32 : Type::i64;
}

constexpr Type float_type(unsigned bits) { return bits == 16 ? Type::f16 : bits == 32 ? Type::f32 : Type::f64; }

constexpr std::uint64_t low_bits(unsigned count) { return count >= 64 ? ~0ULL : (1ULL << count) - 1; }
constexpr std::uint64_t all_ones(Type type) { return low_bits(bits_of(type)); }

constexpr std::int64_t sign_extend(std::uint64_t bits, Type type) {
  const unsigned spare = 64 - bits_of(type);
  return static_cast<std::int64_t>(bits << spare) >> spare;
}

enum class OpKind : std::uint8_t {
  floating,     // Has no operands and belongs to no sequence; it can be used anywhere.
  pure,         // A function of its operands.
  commutative,  // Pure, and its two operands may be exchanged.
  memory,       // Reads or changes something besides its operands.
  gang,         // Depends on which lanes are active, so it never moves.
  construct,    // Holds sequences.
  joined,       // A construct's parameter or result.
  terminator,   // Ends a sequence.
};

// clang-format off
#define SPRY_IR_OPS(X) \
  X(constant, floating)       /* The immediate holds the bits. */ \
  X(undefined, floating)      /* Becomes zero when the program is simplified. */ \
  X(object_base, floating)    /* The immediate is the object. */ \
  X(object_size, floating) \
  X(group_id, floating)       /* The immediate is the axis. */ \
  X(group_count, floating) \
  X(gang_index, floating) \
  X(lane_index, floating) \
  X(add, commutative) X(sub, pure) X(mul, commutative) X(umul_high, commutative) X(smul_high, commutative) \
  X(udiv, pure) X(sdiv, pure) X(urem, pure) X(srem, pure) /* A divisor that would trap counts as one. */ \
  X(bit_and, commutative) X(bit_or, commutative) X(bit_xor, commutative) \
  X(shl, pure) X(lshr, pure) X(ashr, pure)                /* The count is taken modulo the width. */ \
  X(umin, commutative) X(umax, commutative) X(smin, commutative) X(smax, commutative) \
  X(popcount, pure) X(leading_zeros, pure) X(trailing_zeros, pure) X(bit_reverse, pure) \
  X(base_at, pure)            /* Of the object at an address, given the base of the table of allocations; */ \
  X(size_at, pure)            /* zero if there is none. The immediate is one if it must be in global memory. */ \
  X(space_at, pure)           /* These two take the base in place of the address. */ \
  X(eq, commutative) X(ne, commutative) X(ult, pure) X(ule, pure) X(slt, pure) X(sle, pure) \
  X(feq, commutative) X(flt, pure) X(fle, pure)           /* False for a NaN. */ \
  X(fadd, commutative) X(fsub, pure) X(fmul, commutative) X(fdiv, pure) \
  X(fma, pure)                                            /* Unless `exact`, `Builder` may split it. */ \
  X(fmin, pure) X(fmax, pure)                             /* The second operand if either is a NaN. */ \
  X(fneg, pure) X(fabs, pure) X(sqrt, pure) X(floor, pure) X(ceil, pure) X(trunc, pure) X(round_even, pure) \
  X(select, pure) \
  X(zext, pure) X(sext, pure) X(narrow, pure) X(bitcast, pure) X(float_convert, pure) \
  X(signed_to_float, pure) X(unsigned_to_float, pure) \
  X(float_to_signed, pure) X(float_to_unsigned, pure)     /* Saturate, and a NaN gives zero. */ \
  X(load, memory)             /* Base, size, offset. Gives zero unless all its bytes are inside. */ \
  X(store, memory)            /* Base, size, offset, value. Dropped unless all its bytes are inside. */ \
  X(atomic, memory)           /* As a store, then any comparator; gives the old value. See `Update`. */ \
  X(fence, memory)            /* The immediate is a `Fence`. */ \
  X(barrier, memory) \
  X(call, memory)             /* A `HostFunction`, called for each active lane in order; gives 64 bits. */ \
  X(slot_load, memory)        /* The immediate is the slot. */ \
  X(slot_store, memory) \
  X(ballot, gang)             /* The active lanes where the operand holds, as 64 bits. */ \
  X(shuffle, gang)            /* A value, and the lane to take it from, modulo the gang's width. */ \
  X(reduce, gang)             /* A value and a constant cluster size; the immediate is the combining `Op`. */ \
  X(inclusive_scan, gang) X(exclusive_scan, gang) \
  X(block, construct) \
  X(branch, construct)        /* Runs `body` where its operand holds, and `otherwise` elsewhere. */ \
  X(loop, construct)          /* The operands are the parameters' first values. */ \
  X(gangs, construct)         /* Runs its body once for each of the workgroup's first N gangs. */ \
  X(parameter, joined) X(result, joined) \
  X(leave, terminator)        /* Goes to the end of `target`; the operands become its results. */ \
  X(repeat, terminator)       /* Goes to the start of the loop `target`; the operands become its parameters. */ \
  X(unreachable, terminator)  /* Follows a construct that nothing leaves. */
// clang-format on

enum class Op : std::uint8_t {
#define SPRY_IR_ENUMERATOR(name, kind) name,
  SPRY_IR_OPS(SPRY_IR_ENUMERATOR)
#undef SPRY_IR_ENUMERATOR
};

struct OpInfo {
  std::string_view name;
  OpKind kind;
};

inline constexpr OpInfo op_table[] = {
#define SPRY_IR_ROW(name, kind) {#name, OpKind::kind},
    SPRY_IR_OPS(SPRY_IR_ROW)
#undef SPRY_IR_ROW
};

constexpr std::string_view name_of(Op op) { return op_table[static_cast<int>(op)].name; }
constexpr OpKind kind_of(Op op) { return op_table[static_cast<int>(op)].kind; }
constexpr bool is_pure(Op op) { return kind_of(op) == OpKind::pure || kind_of(op) == OpKind::commutative; }
constexpr bool is_comparison(Op op) { return op >= Op::eq && op <= Op::fle; }
constexpr bool is_look_up(Op op) { return op >= Op::base_at && op <= Op::space_at; }
constexpr bool is_access(Op op) { return op >= Op::load && op <= Op::atomic; }

/// An atomic's immediate is the `Op` that combines the old value with the new, or one of these.
struct Update {
  static constexpr std::uint64_t exchange = 256;
  static constexpr std::uint64_t compare_exchange = 257;
};

/// Who must see memory in order.
enum class Fence : std::uint8_t { workgroup, device, sequential };

using Flags = std::uint16_t;

namespace flag {
constexpr Flags exact = 1;     // Is never contracted with its neighbours.
constexpr Flags fast = 2;      // May be reassociated and approximated.
constexpr Flags in_range = 4;  // A conversion, or `umin` with a constant, whose operand is known to fit; a short loop.
constexpr Flags is_volatile = 8;     // An access that may see other invocations' stores; a loop that waits for them.
constexpr Flags no_effect = 16;      // A call or load that depends on its operands alone.
constexpr Flags after_acquire = 32;  // A load or jump that each gang must make in its own turn.
constexpr Flags displaces = 64;      // A sum of a pointer's base and its offset, which stays with that base's object.
constexpr Flags flat = 128;          // An access that asks the host where to go when it leaves its object.
constexpr Flags traps = 256;         // A flat access that can fail the launch, so it is neither speculated nor removed.
constexpr Flags yields_at_once = 512;  // A polling loop that gains nothing from another round in the same turn.
constexpr Flags joins_lanes = 1024;    // A fence that is a subgroup's barrier.
}  // namespace flag

}  // namespace spry::ir
