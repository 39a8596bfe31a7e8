// The functions of OpenCL C that clang leaves as imports, or is made to (frontend/faulty_built_ins.hpp).
#include <cxxabi.h>

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "compiler/lower/conversion.hpp"
#include "compiler/lower/image/image.hpp"
#include "compiler/lower/kernel.hpp"
#include "compiler/lower/opencl/instructions.hpp"
#include "compiler/lower/synchronisation.hpp"
#include "support/error.hpp"

namespace spry::compiler {
namespace {

using Kind = TypeInfo::Kind;

// OpenCL C's own numbers.
constexpr std::uint32_t local_fence = 1;
constexpr std::uint32_t global_fence = 2;
constexpr std::uint32_t first_channel_order = 0x10B0;
constexpr std::uint32_t first_channel_type = 0x10D0;

/// By `ir::Type`.
constexpr std::string_view type_names[] = {"void", "bool", "char", "short", "int", "long", "half", "float", "double"};

/// A name that is not mangled stays as it is.
std::string demangled(const std::string& name) {
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> text(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                    std::free);
  return text ? text.get() : name;
}

bool remove_prefix(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

bool remove_suffix(std::string_view& text, std::string_view suffix) {
  const bool found = text.ends_with(suffix);
  if (found) text.remove_suffix(suffix.size());
  return found;
}

struct AtomicRow {
  std::string_view name;
  spv::Op opcode;  // For signed integers, and for the others unless they have their own.
  spv::Op for_unsigned = opcode;
  spv::Op for_floats = spv::OpNop;
};

constexpr AtomicRow atomic_rows[] = {
    {"add", spv::OpAtomicIAdd, spv::OpAtomicIAdd, spv::OpAtomicFAddEXT},
    {"sub", spv::OpAtomicIAdd, spv::OpAtomicIAdd, spv::OpAtomicFAddEXT},
    {"inc", spv::OpAtomicIAdd},
    {"dec", spv::OpAtomicIAdd},
    {"min", spv::OpAtomicSMin, spv::OpAtomicUMin, spv::OpAtomicFMinEXT},
    {"max", spv::OpAtomicSMax, spv::OpAtomicUMax, spv::OpAtomicFMaxEXT},
    {"and", spv::OpAtomicAnd},
    {"or", spv::OpAtomicOr},
    {"xor", spv::OpAtomicXor},
    {"xchg", spv::OpAtomicExchange, spv::OpAtomicExchange, spv::OpAtomicExchange},
    {"exchange", spv::OpAtomicExchange, spv::OpAtomicExchange, spv::OpAtomicExchange},
    {"cmpxchg", spv::OpAtomicCompareExchange},
};

/// Any function can have one of these names, so each of them is taken only where its types fit too.
class Import {
 public:
  Import(Lowering& lowering, const Instruction& call, std::string_view signature)
      : lowering_(lowering),
        arguments_(call.operands_from(1)),
        result_(lowering.types[call.type]),
        name_(signature.substr(0, signature.find_first_of("(,"))),
        first_parameter_(signature.substr(0, signature.find(',')).substr(name_.size())),
        takes_unsigned_(first_parameter_.find("unsigned ") != std::string_view::npos) {}

  Lowers lower() {
    // For CUDA. Older validators take a module that declares OpReadClockKHR's capability for a shader.
    if (name_ == "__spry_clock" && result_.kind == Kind::scalar && result_.scalar == Type::i64)
      return lower_kernel_library(lowering_, as(spv::OpReadClockKHR, {}));
    if (arguments_.empty()) return std::nullopt;
    std::string_view rest = name_;
    if (remove_prefix(rest, "atomic_") || remove_prefix(rest, "atom_")) return atomic(rest);
    if (remove_prefix(rest, "convert_")) return convert(rest);
    if (name_ == "mem_fence" || name_ == "read_mem_fence" || name_ == "write_mem_fence" || name_ == "sub_group_barrier")
      return fence();
    if (name_ == "get_image_channel_order") return query_image(spv::OpImageQueryOrder, first_channel_order);
    if (name_ == "get_image_channel_data_type") return query_image(spv::OpImageQueryFormat, first_channel_type);
    if (name_ == "read_imagef" || name_ == "read_imageh" || name_ == "read_imagei" || name_ == "read_imageui")
      return read_image();
    if (name_ == "any" || name_ == "all") return test_signs();
    if (name_ == "async_work_group_copy" || name_ == "async_work_group_strided_copy") return async_copy();
    if (name_ == "ldexp") return scale_vector();
    if (name_ == "vloada_half3") return load_aligned_halves();
    if (name_ == "strlen" || name_ == "wcslen") return text_length(name_ == "strlen" ? Type::i8 : Type::i32);
    return address_space();
  }

 private:
  const TypeInfo& type_of(std::size_t argument) { return lowering_.type_of(arguments_[argument]); }
  [[nodiscard]] bool gives_int() const { return result_.kind == Kind::scalar && result_.scalar == Type::i32; }

  bool has_type(std::size_t argument, spv::Op declaration) {
    return argument < arguments_.size() && lowering_.module.definition(type_of(argument).id).opcode == declaration;
  }

  static bool is_number(const TypeInfo& type) { return type.kind <= Kind::vector && type.scalar > Type::boolean; }

  /// The call as another instruction, which must not outlive the operands.
  [[nodiscard]] Instruction as(spv::Op opcode, std::span<const Id> operands) const {
    return {.opcode = opcode, .type = result_.id, .operands = operands};
  }

  // Every update is sequentially consistent, so an order and a scope can be ignored.
  Lowers atomic(std::string_view operation) {
    remove_prefix(operation, "fetch_");
    remove_suffix(operation, "_explicit");
    if (operation == "compare_exchange_strong" || operation == "compare_exchange_weak") return compare_and_exchange();
    const auto* row = std::ranges::find(atomic_rows, operation, &AtomicRow::name);
    if (row == std::end(atomic_rows) || type_of(0).kind != Kind::pointer || result_.kind != Kind::scalar)
      return std::nullopt;
    const spv::Op opcode = ir::is_float(result_.scalar) ? row->for_floats
                           : takes_unsigned_            ? row->for_unsigned
                                                        : row->opcode;
    const std::size_t count = operation == "cmpxchg" ? 2 : operation == "inc" || operation == "dec" ? 0 : 1;
    if (opcode == spv::OpNop || result_.scalar == Type::boolean || arguments_.size() <= count) return std::nullopt;

    Exprs values;
    for (std::size_t i = count; i > 0; --i) {
      if (type_of(i).kind != Kind::scalar || type_of(i).scalar != result_.scalar) return std::nullopt;
      values.push_back(lowering_.scalar(arguments_[i]));
    }
    if (count == 0) values.push_back(lowering_.expr(lowering_.builder.constant(result_.scalar, 1)));
    if (operation == "sub" || operation == "dec") values[0] = -values[0];
    return update_atomically(lowering_, opcode, lowering_.value(arguments_[0]).address(), values);
  }

  /// C11's form, which compares bits, and stores what it found in place of what was expected.
  Lowers compare_and_exchange() {
    if (arguments_.size() < 3 || !has_type(0, spv::OpTypePointer) || !has_type(1, spv::OpTypePointer) ||
        !is_number(type_of(2)) || result_.kind != Kind::scalar || result_.scalar != Type::boolean)
      return std::nullopt;
    ir::Builder& builder = lowering_.builder;
    const Expr desired = lowering_.scalar(arguments_[2]);
    const Address expected_at = lowering_.value(arguments_[1]).address();
    const Expr expected = desired.like(builder.load(desired.type(), expected_at)).as_integer();
    const Expr found = update_atomically(lowering_, spv::OpAtomicCompareExchange,
                                         lowering_.value(arguments_[0]).address(), {desired.as_integer(), expected});
    builder.when(!equal(found, expected),
                 [&] { builder.store(expected_at, found.convert(Op::bitcast, desired.type())); });
    return equal(found, expected);
  }

  Lowers convert(std::string_view target) {
    if (arguments_.size() != 1 || !is_number(result_) || !is_number(type_of(0)) || type_of(0).parts != result_.parts)
      return std::nullopt;
    Conversion how{.to = result_.scalar, .from_signed = !takes_unsigned_};
    constexpr std::string_view roundings[] = {"_rte", "_rtz", "_rtp", "_rtn"};
    for (std::size_t mode = 0; mode < std::size(roundings); ++mode) {
      if (remove_suffix(target, roundings[mode])) how.rounding = static_cast<spv::FPRoundingMode>(mode);
    }
    how.saturates = remove_suffix(target, "_sat");
    how.to_signed = !remove_prefix(target, "u");
    if (result_.parts > 1) remove_suffix(target, std::to_string(result_.parts));
    if (target != type_names[static_cast<int>(result_.scalar)]) return std::nullopt;
    return lowering_.map(arguments_, [&](const Exprs& x) { return convert_number(x[0], how); });
  }

  // A gang's lanes run in step already, so a subgroup's barrier is a fence too.
  Lowers fence() {
    if (result_.kind != Kind::none || type_of(0).kind != Kind::scalar) return std::nullopt;
    const Node* flags = lowering_.scalar(arguments_[0]);
    const bool is_barrier = name_ == "sub_group_barrier";
    const bool stays_in_group =
        (flags->is_constant() && flags->immediate <= local_fence) || (is_barrier && arguments_.size() == 1);
    lowering_.builder.emit(Op::fence, Type::none, {},
                           static_cast<std::uint64_t>(stays_in_group ? ir::Fence::workgroup : ir::Fence::sequential),
                           is_barrier ? ir::flag::joins_lanes : ir::Flags{});
    return Value();
  }

  Lowers query_image(spv::Op opcode, std::uint32_t first) {
    if (!has_type(0, spv::OpTypeImage) || !gives_int()) return std::nullopt;
    return lowering_.expr(lower_image(lowering_, as(opcode, arguments_))->parts[0]) + first;
  }

  /// Coordinates are integers unless they are sampled, and gradients and a level are floats.
  bool fit_image(std::span<const Id> numbers, bool is_sampled) {
    const Image image(lowering_, type_of(0).id, lowering_.value(arguments_[0]));
    const auto has = [&](Id id, std::size_t parts, bool is_real) {
      const TypeInfo& type = lowering_.type_of(id);
      return type.parts >= parts && ir::is_float(type.scalar) == is_real;
    };
    const std::size_t axes = image.axes() + (image.is_cube() ? 1 : 0);
    const std::size_t coordinates = axes + (image.arrayed ? 1 : 0);
    return (has(numbers[0], coordinates, false) || (is_sampled && has(numbers[0], coordinates, true))) &&
           std::ranges::all_of(numbers.subspan(1),
                               [&](Id id) { return has(id, numbers.size() == 3 ? axes : 1, is_sampled); });
  }

  /// After the image come any sampler, the coordinates, and then a level, two gradients or a sample.
  Lowers read_image() {
    const bool is_sampled = has_type(1, spv::OpTypeSampler);
    const std::span<const Id> numbers = arguments_.subspan(is_sampled ? 2 : 1);
    if (!has_type(0, spv::OpTypeImage) || !is_number(result_) || numbers.empty() ||
        numbers.size() > (is_sampled ? 3 : 2) ||
        !std::ranges::all_of(numbers, [&](Id id) { return is_number(lowering_.type_of(id)); }))
      return std::nullopt;
    if (!fit_image(numbers, is_sampled)) return std::nullopt;
    std::vector<Id> operands{arguments_[0], numbers[0]};
    if (numbers.size() > 1) {
      operands.push_back(!is_sampled           ? spv::ImageOperandsSampleMask
                         : numbers.size() == 2 ? spv::ImageOperandsLodMask
                                               : spv::ImageOperandsGradMask);
      operands.insert(operands.end(), numbers.begin() + 1, numbers.end());
    }
    if (!is_sampled) return lower_image(lowering_, as(spv::OpImageRead, operands));
    const Value sampler = lowering_.value(arguments_[1]);
    return lower_sampling(lowering_, as(spv::OpImageSampleExplicitLod, operands), &sampler);
  }

  Lowers test_signs() {
    if (!is_number(type_of(0)) || !ir::is_integer(type_of(0).scalar) || !gives_int()) return std::nullopt;
    Expr signs = lowering_.scalar(arguments_[0]);
    for (const Expr& component : lowering_.components(arguments_[0]))
      signs = name_ == "any" ? signs | component : signs & component;
    return select(signs < 0, lowering_.u32(1), 0);
  }

  Lowers async_copy() {
    const std::size_t event = name_ == "async_work_group_copy" ? 3 : 4;
    const auto mentions = [&](std::string_view word) { return first_parameter_.find(word) != std::string_view::npos; };
    const auto* scalar = std::find_if(std::begin(type_names) + 2, std::end(type_names), mentions);
    if (!has_type(0, spv::OpTypePointer) || !has_type(1, spv::OpTypePointer) || !has_type(2, spv::OpTypeInt) ||
        !has_type(event - 1, spv::OpTypeInt) || !has_type(event, spv::OpTypeEvent) || type_of(event).id != result_.id ||
        scalar == std::end(type_names))
      return std::nullopt;
    const unsigned bytes = ir::bytes_of(static_cast<Type>(scalar - type_names));
    unsigned components = 1;
    for (const unsigned length : {2, 3, 4, 8, 16}) {
      if (mentions(fmt::format("__vector({})", length))) components = std::bit_ceil(length);
    }
    copy_as_group(lowering_, arguments_, event == 3 ? lowering_.u32(1) : lowering_.scalar(arguments_[3]),
                  components * bytes, bytes);
    return lowering_.value(arguments_[event]);
  }

  Lowers scale_vector() {
    if (!has_type(1, spv::OpTypeInt) || type_of(0).id != result_.id || !is_number(result_) ||
        !ir::is_float(result_.scalar))
      return std::nullopt;
    return as_extended(OpenCLLIB::Ldexp);
  }

  /// An instruction of OpenCL.std, with the first two arguments.
  Lowers as_extended(OpenCLLIB::Entrypoints number) {
    const Id operands[] = {0, number, arguments_[0], arguments_[1]};
    return lower_opencl_instruction(lowering_, as(spv::OpExtInst, operands));
  }

  Lowers load_aligned_halves() {
    if (!has_type(0, spv::OpTypeInt) || !has_type(1, spv::OpTypePointer) || result_.kind != Kind::vector ||
        !ir::is_float(result_.scalar))
      return std::nullopt;
    return as_extended(OpenCLLIB::Vloada_halfn);
  }

  /// LLVM makes this call out of a loop that looks for a zero. The end of the object reads as one.
  Lowers text_length(Type letter) {
    if (!has_type(0, spv::OpTypePointer) || result_.kind != Kind::scalar || !ir::is_integer(result_.scalar))
      return std::nullopt;
    ir::Builder& builder = lowering_.builder;
    Node* loop = builder.open_loop({builder.i64(0)});
    const Expr length = lowering_.expr(loop->construct->parameters[0]);
    const Address next = builder.element(lowering_.value(arguments_[0]).address(), length, ir::bytes_of(letter));
    builder.when(equal(lowering_.expr(builder.load(letter, next)), 0), [&] { builder.leave(loop, {length}); });
    builder.repeat(loop, {length + 1});
    const Nodes results = builder.close();
    return (results.empty() ? length : length.like(results[0])).resize(result_.scalar);
  }

  Lowers address_space() {
    if (!has_type(0, spv::OpTypePointer)) return std::nullopt;
    if (name_ == "get_fence" && gives_int()) {
      const Expr is_local = is_in(lowering_, lowering_.value(arguments_[0]).address(), spv::StorageClassWorkgroup);
      return select(is_local, local_fence, lowering_.u32(global_fence));
    }
    const bool casts = name_ == "__to_global" || name_ == "__to_local" || name_ == "__to_private";
    if (!casts || result_.kind != Kind::pointer) return std::nullopt;
    const Id operands[] = {arguments_[0], result_.storage};
    return lower_physical_pointer(lowering_, as(spv::OpGenericCastToPtrExplicit, operands));
  }

  Lowering& lowering_;
  std::span<const Id> arguments_;
  const TypeInfo& result_;
  std::string_view name_;
  std::string_view first_parameter_;  // As C++ spells it, for what SPIR-V's types do not say.
  bool takes_unsigned_;               // As its first parameter, or behind it.
};

}  // namespace

Lowers lower_import(Lowering& lowering, const Instruction& call) {
  const spirv::Module::Literals linkage = lowering.module.decoration(call.operand(0), spv::DecorationLinkageAttributes);
  if (!linkage || linkage->empty() || linkage->back() != spv::LinkageTypeImport) return std::nullopt;
  const std::string signature = demangled(std::string(Instruction{.operands = *linkage}.string(0)));
  if (Lowers result = Import(lowering, call, signature).lower()) return result;
  unsupported("it calls \"{}\", which no module defines and the CPU device does not provide", signature);
}

}  // namespace spry::compiler
