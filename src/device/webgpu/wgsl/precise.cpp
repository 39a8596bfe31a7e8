// Arithmetic that is decorated NoContraction, as GLSL's `precise` makes it.
//
// WGSL lets a compiler reassociate and fuse any of its operations. So each one's operands and result pass through a
// bitwise or with a zero that is known only at run time, which no compiler can see through. Two exclusive ors would
// cancel.
#include "device/webgpu/wgsl/translator.hpp"

namespace spry::device::webgpu::wgsl {
namespace {

class PreciseOperation {
 public:
  PreciseOperation(Translator& translator, const Instruction& instruction)
      : translator_(translator), instruction_(instruction) {}

  /// Empty for an instruction that has nothing to fuse or reorder.
  std::string expression() {
    switch (instruction_.opcode) {
      case spv::OpFAdd: return each_number('+');
      case spv::OpFSub: return each_number('-');
      case spv::OpFDiv: return each_number('/');
      case spv::OpFMul:
      case spv::OpVectorTimesScalar:
      case spv::OpMatrixTimesScalar: return each_number('*');
      case spv::OpOuterProduct:
        return construct([&](Index column, Index row) { return apply(part(0, row), '*', part(1, column)); });
      case spv::OpDot: return sum_of_products([&](Index k) { return std::pair(part(0, k), part(1, k)); });
      case spv::OpVectorTimesMatrix:
        return construct([&](Index column, Index) {
          return sum_of_products([&](Index k) { return std::pair(part(0, k), part(1, column, k)); });
        });
      case spv::OpMatrixTimesVector:
        return construct([&](Index row, Index) {
          return sum_of_products([&](Index k) { return std::pair(part(0, k, row), part(1, k)); });
        });
      case spv::OpMatrixTimesMatrix:
        return construct([&](Index column, Index row) {
          return sum_of_products([&](Index k) { return std::pair(part(0, k, row), part(1, column, k)); });
        });
      default: return "";
    }
  }

 private:
  using Index = std::uint32_t;

  /// One number of an operand. An index that its type has no use for is ignored.
  std::string part(std::size_t operand, Index outer, Index inner = 0) {
    const Id id = instruction_.operand(operand);
    return translator_.component(id, outer) +
           translator_.part(translator_.part_type(translator_.type_of(id), 0), inner);
  }

  /// The result, from its numbers.
  std::string construct(const std::function<std::string(Index, Index)>& number) {
    return translator_.construct(instruction_.type, [&](Index outer) {
      return translator_.construct(translator_.part_type(instruction_.type, 0),
                                   [&](Index inner) { return number(outer, inner); });
    });
  }

  std::string each_number(char sign) {
    return construct(
        [&](Index outer, Index inner) { return apply(part(0, outer, inner), sign, part(1, outer, inner)); });
  }

  /// Over the first operand's components or columns.
  std::string sum_of_products(const std::function<std::pair<std::string, std::string>(Index)>& factors) {
    std::string sum;
    for (Index k = 0; k < translator_.length(translator_.type_of(instruction_.operand(0))); ++k) {
      const auto [left, right] = factors(k);
      const std::string product = apply(left, '*', right);
      sum = k == 0 ? product : apply(sum, '+', product);
    }
    return sum;
  }

  std::string apply(const std::string& left, char sign, const std::string& right) {
    const NumberType type = translator_.number(instruction_.type);
    const std::string name = scalar_name(type);
    const std::string opaque = translator_.helper("opaque_" + name, [&] {
      return fmt::format("fn opaque_{0}(x: {0}) -> {0} {{ return bitcast<{0}>(bitcast<u{1}>(x) | u{1}({2})); }}", name,
                         name.substr(1), translator_.fact({Fact::Kind::zero}));
    });
    const std::string result = fmt::format("{0}({0}({1}) {2} {0}({3}))", opaque, left, sign, right);
    return translator_.code.temporary(type.bits == 16 ? translator_.round_to_half(result) : result);
  }

  Translator& translator_;
  const Instruction& instruction_;
};

}  // namespace

bool translate_precise(Translator& translator, const Instruction& instruction) {
  if (!translator.module.decoration(instruction.result, spv::DecorationNoContraction)) return false;
  const std::string expression = PreciseOperation(translator, instruction).expression();
  if (!expression.empty()) translator.define(instruction, expression);
  return !expression.empty();
}

}  // namespace spry::device::webgpu::wgsl
