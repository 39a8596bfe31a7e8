// The methods of structured and byte address buffers.
#include "frontend/hlsl/call.hpp"

namespace spry::frontend::hlsl {
namespace {

Value element_count(Context& c, const Operand& buffer) {
  Operand block = elements_of(c, buffer);
  block.indices.pop_back();
  Id pointer = block.base;
  if (!block.indices.empty()) {
    Words words{block.base};
    words.insert(words.end(), block.indices.begin(), block.indices.end());
    pointer = c.code.emit(spv::OpAccessChain, pointer_type(c.code, block.storage, buffer_type(c, buffer.type)), words);
    pass_on_non_uniformity(c, block.indices[0], pointer);
  }
  return {Scalar::u32, c.code.emit(spv::OpArrayLength, type_id(c, Scalar::u32), {pointer, literal(0)})};
}

/// Gives what the target held before.
Value fetch_and(Context& c, std::string_view operation, const Operand& target, const Value& value) {
  const Operand before = new_local(c, Scalar::u32);
  call_atomic({c, operation, {target, value, before}}, target);
  return load(c, before);
}

/// The index of the element that is added, or of the one that is taken away.
Value move_counter(Context& c, const Operand& buffer, int step) {
  const Value before = fetch_and(c, "InterlockedAdd", counter_of(c, buffer), constant_of(c, Scalar::u32, step));
  return step > 0 ? before : binary(c, before, "-", 1);
}

Answer structured_method(const Call& call, const Operand& buffer) {
  Context& c = call.c;
  const Object& object = *buffer.type.object;
  const auto element = [&](const Value& index) { return indexed(c, elements_of(c, buffer), index); };
  if (call.name == "GetDimensions") {
    call.expect(2);
    store(c, call.arguments[0], element_count(c, buffer));
    store(c, call.arguments[1], integer_constant(c, Scalar::u32, size_of(c, *buffer.type.element, Packing::tight)));
    return Value{};
  }
  if (call.name == "Append" && object.name.starts_with("Append")) {
    call.expect(1);
    const Value value = call.value(0);
    store(c, element(move_counter(c, buffer, 1)), value);
    return Value{};
  }
  if (call.name == "Consume" && object.name.starts_with("Consume")) {
    call.expect(0);
    return load(c, element(move_counter(c, buffer, -1)));
  }
  if (object.is_queue()) return std::nullopt;
  if (call.name == "Load") {
    if (call.arguments.size() == 2) needs_dxc(c.at, "the status of a Load");
    call.expect(1);
    return load(c, element(call.value(0)));
  }
  if (!object.is_writable || (call.name != "IncrementCounter" && call.name != "DecrementCounter")) return std::nullopt;
  call.expect(0);
  return move_counter(c, buffer, call.name == "IncrementCounter" ? 1 : -1);
}

/// Numbers of any width at byte addresses, in a buffer of words.
class RawAccess {
 public:
  RawAccess(Context& c, const Operand& buffer, Value address)
      : c_(c), words_(elements_of(c, buffer)), address_(std::move(address)) {}

  [[nodiscard]] Operand word_at(std::uint32_t offset) const {
    return indexed(c_, words_, binary(c_, at(offset), ">>", 2));
  }

  [[nodiscard]] Value read(const Type& type) const {
    const Values shapes = leaves_of(c_, {type, zero_of(c_.code, checked_type(type))});
    const std::vector<std::uint32_t> offsets = leaf_offsets(c_, type);
    Values leaves;
    for (std::size_t i = 0; i < shapes.size(); ++i) leaves.push_back(read_number(shapes[i].type.scalar, offsets[i]));
    return from_leaves(c_, type, leaves);
  }

  void write(const Value& value) const {
    std::ignore = checked_type(value.type);
    const Values leaves = leaves_of(c_, value);
    const std::vector<std::uint32_t> offsets = leaf_offsets(c_, value.type);
    for (std::size_t i = 0; i < leaves.size(); ++i) write_number(leaves[i], offsets[i]);
  }

 private:
  [[nodiscard]] Id checked_type(const Type& type) const {
    size_of(c_, type, Packing::tight);  // Refuses what a buffer cannot hold.
    return type_id(c_, type);
  }

  [[nodiscard]] Value at(std::uint32_t offset) const {
    return offset == 0 ? address_ : binary(c_, address_, "+", offset);
  }

  /// Of a 16-bit number in its word.
  [[nodiscard]] Value bit_position(std::uint32_t offset) const {
    return binary(c_, binary(c_, at(offset), "&", 2), "*", 8);
  }

  [[nodiscard]] Value read_number(Scalar scalar, std::uint32_t offset) const {
    Value bits = load(c_, word_at(offset));
    if (bits_of(scalar) == 16) bits = convert(c_, binary(c_, bits, ">>", bit_position(offset)), Scalar::u16);
    if (bits_of(scalar) == 64) {
      const Value both = composed(c_, vector_of(Scalar::u32, 2), {bits, load(c_, word_at(offset + 4))});
      return {scalar, c_.code.emit(spv::OpBitcast, type_id(c_, scalar), {both.id})};
    }
    return is_float(scalar) ? apply(c_, spv::OpBitcast, scalar, {bits}) : convert(c_, bits, scalar);
  }

  void write_number(const Value& number, std::uint32_t offset) const {
    const std::uint32_t width = bits_of(number.type.scalar);
    if (width == 64) {
      const Type pair = vector_of(Scalar::u32, 2);
      const Value both{pair, c_.code.emit(spv::OpBitcast, type_id(c_, pair), {number.id})};
      for (const std::uint32_t i : {0, 1}) store(c_, word_at(offset + 4 * i), part_of(c_, both, i));
      return;
    }
    const Scalar plain = integer_of(width, false);
    const Value bits =
        is_float(number.type.scalar) ? apply(c_, spv::OpBitcast, plain, {number}) : convert(c_, number, plain);
    if (width != 16) {
      store(c_, word_at(offset), bits);
      return;
    }
    // Another invocation may be writing the other half of the word.
    const Value position = bit_position(offset);
    const Value mask = binary(c_, integer_constant(c_, Scalar::u32, 0xFFFF), "<<", position);
    fetch_and(c_, "InterlockedAnd", word_at(offset), unary(c_, "~", mask));
    fetch_and(c_, "InterlockedOr", word_at(offset), binary(c_, convert(c_, bits, Scalar::u32), "<<", position));
  }

  Context& c_;
  Operand words_;
  Value address_;
};

/// What `Load3` or `Store` moves. Nothing for another name.
std::optional<Type> words_moved(std::string_view name, std::string_view verb) {
  if (name == verb) return Scalar::u32;
  if (!name.starts_with(verb) || name.size() != verb.size() + 1 || name.back() < '2' || name.back() > '4')
    return std::nullopt;
  return vector_of(Scalar::u32, name.back() - '0');
}

/// The methods for floats work on their bits.
Answer raw_atomic(Call call, const Operand& buffer) {
  Context& c = call.c;
  call.expect(2, 4);
  if (call.name.ends_with("64")) needs_dxc(c.at, call.name);
  const Operand target = RawAccess(c, buffer, call.as(0, Scalar::u32)).word_at(0);
  const std::size_t suffix = call.name.find("Float");
  if (suffix == std::string_view::npos) {
    // DXC has these for int and for uint, and a literal chooses the second.
    if (const Type& type = call.arguments[1].type; type.is_numeric() && !is_literal(type.scalar))
      call.template_argument = type;
    if (const auto known = known_integer(c, call.value(1)); known && *known < 0) call.template_argument = Scalar::i32;
    return call_atomic(call, target);
  }
  if (call.name != "InterlockedExchangeFloat" && call.name != "InterlockedCompareStoreFloatBitwise" &&
      call.name != "InterlockedCompareExchangeFloatBitwise") {
    return std::nullopt;
  }
  call.name = call.name.substr(0, suffix);
  const std::size_t inputs = std::min<std::size_t>(call.name == "InterlockedExchange" ? 2 : 3, call.arguments.size());
  for (std::size_t i = 1; i < inputs; ++i)
    call.arguments[i] = apply(c, spv::OpBitcast, Scalar::u32, {call.as(i, Scalar::f32)});
  if (inputs == call.arguments.size()) return call_atomic(call, target);
  const Operand original = std::exchange(call.arguments.back(), new_local(c, Scalar::u32));
  call_atomic(call, target);
  store(c, original, apply(c, spv::OpBitcast, Scalar::f32, {load(c, call.arguments.back())}));
  return Value{};
}

Answer raw_method(const Call& call, const Operand& buffer) {
  Context& c = call.c;
  if (call.name == "GetDimensions") {
    call.expect(1);
    store(c, call.arguments[0], binary(c, element_count(c, buffer), "*", 4));
    return Value{};
  }
  if (const std::optional<Type> type = words_moved(call.name, "Load")) {
    if (call.arguments.size() == 2) needs_dxc(c.at, "the status of a Load");
    call.expect(1);
    return RawAccess(c, buffer, call.as(0, Scalar::u32)).read(call.template_argument.value_or(*type));
  }
  if (!buffer.type.object->is_writable) return std::nullopt;
  if (call.name.starts_with("Interlocked")) return raw_atomic(call, buffer);
  const std::optional<Type> type = words_moved(call.name, "Store");
  if (!type) return std::nullopt;
  call.expect(2);
  // `Store` is a template, so it writes the bits of whatever it is given.
  const Value value = call.template_argument ? call.as(1, *call.template_argument)
                      : call.name == "Store" ? concrete(c, call.value(1))
                                             : call.as(1, *type);
  RawAccess(c, buffer, call.as(0, Scalar::u32)).write(value);
  return Value{};
}

}  // namespace

Answer call_buffer_method(const Call& call, const Operand& buffer) {
  return buffer.type.is(Object::Kind::bytes) ? raw_method(call, buffer) : structured_method(call, buffer);
}

}  // namespace spry::frontend::hlsl
