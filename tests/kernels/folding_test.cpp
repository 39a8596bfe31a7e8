// Each operation that a specialisation constant may use must give what the same operation gives at run time.
#include <fmt/ranges.h>

#include <bit>
#include <cmath>

#include "kernels/kernels.hpp"

namespace spry::testing {
namespace {

using Bits = std::vector<std::uint64_t>;

struct Scalar {
  const char* name;
  const char* bits;  // The integer type of its width.
  Bits edges;
  std::uint64_t infinity = 0;
};

// With integers just above a tie between floats, and floats around the ends of each integer type.
const Scalar byte_type{"u8", "u8", {0, 3, 9, 0x80, 0xFF}};
const Scalar int_type{"u32", "u32", {0, 1, 33, 0x01000001, 0x80000000, 0xFFFFFFF9, 0xFFFFFFFF}};
const Scalar long_type{"u64", "u64", {0, 7, 65, 0x1000001000000001, 0xEFFFFFEFFFFFFFFF, 1ULL << 63, ~0ULL}};
const Scalar half_type{"f16", "u16", {0x8000, 1, 0x4200, 0xC600, 0x7BFF, 0x7E00}, 0x7C00};
const Scalar float_type{
    "f32", "u32", {0x80000000, 1, 0x3DCCCCCD, 0x40400000, 0xC0C00000, 0x4F800000, 0xFF800000, 0x7FC00000}, 0x7F800000};
const Scalar double_type{"f64",
                         "u64",
                         {0, 0x3FF0020000000001, 0xC072C00000000000, 0x43E0000000000000, 0xC3F0000000000000},
                         0x7FF0000000000000};

/// A kernel that stores each result twice: folded, and computed from operands that it loads.
class FoldingKernel {
 public:
  void add(std::string_view opcode, const Scalar& result, const Scalar& type, const Bits& operands,
           std::string_view decoration = {}) {
    const std::size_t n = cases_.size();
    std::string constants;
    std::string loaded;
    for (const std::uint64_t bits : operands) {
      const std::size_t i = inputs_.size();
      inputs_.push_back(bits);
      constants_ += fmt::format("%b{0} = OpSpecConstant %{1} {2} %i{0} = OpConstant %u64 {0}\n", i, type.bits, bits);
      body_ += fmt::format("%p{0} = OpPtrAccessChain %ptr %in %i{0} %w{0} = OpLoad %u64 %p{0}\n", i);
      body_ += fmt::format("%n{0} = {1} %{2} %w{0}\n", i, resize_from_long(type), type.bits);
      const bool is_float = type.infinity != 0;
      if (is_float) {
        constants_ += fmt::format("%c{0} = OpSpecConstantOp %{1} Bitcast %b{0}\n", i, type.name);
        body_ += fmt::format("%v{0} = OpBitcast %{1} %n{0}\n", i, type.name);
      }
      constants += fmt::format(" %{}{}", is_float ? 'c' : 'b', i);
      loaded += fmt::format(" %{}{}", is_float ? 'v' : 'n', i);
    }
    constants_ += fmt::format("%r{} = OpSpecConstantOp %{} {}{}\n", 2 * n, result.name, opcode, constants);
    body_ += fmt::format("%r{} = Op{} %{}{}\n", 2 * n + 1, opcode, result.name, loaded);
    for (const std::size_t r : {2 * n, 2 * n + 1}) {
      if (!decoration.empty()) decorations_ += fmt::format("OpDecorate %r{} {}\n", r, decoration);
      constants_ += fmt::format("%o{0} = OpConstant %u64 {0}\n", r);
      body_ += fmt::format(
          "%s{0} = {1} %{2} %r{0} %t{0} = {3} %u64 %s{0} %q{0} = OpPtrAccessChain %ptr %out %o{0} OpStore %q{0} "
          "%t{0}\n",
          r, result.infinity != 0 ? "OpBitcast" : "OpCopyObject", result.bits, resize_from_long(result));
    }
    cases_.push_back({fmt::format("{} {} of {} {:#x}", opcode, result.name, type.name, fmt::join(operands, " ")),
                      opcode == "FNegate" ? 0 : result.infinity});
  }

  void add_for_each_pair(std::string_view opcode, const Scalar& type) {
    for (const std::uint64_t a : type.edges) {
      for (const std::uint64_t b : type.edges) add(opcode, type, type, {a, b});
    }
  }

  void add_for_each(std::string_view opcode, const Scalar& result, const Scalar& type,
                    std::string_view decoration = {}) {
    for (const std::uint64_t a : type.edges) add(opcode, result, type, {a}, decoration);
  }

  void expect_agreement() const {
    const std::string text = fmt::format(R"(OpCapability Kernel OpCapability Addresses OpCapability Int8
      OpCapability Int16 OpCapability Int64 OpCapability Float16 OpCapability Float64
      OpMemoryModel Physical64 OpenCL OpEntryPoint Kernel %main "main" {}
      %void = OpTypeVoid %u8 = OpTypeInt 8 0 %u16 = OpTypeInt 16 0 %u32 = OpTypeInt 32 0 %u64 = OpTypeInt 64 0
      %f16 = OpTypeFloat 16 %f32 = OpTypeFloat 32 %f64 = OpTypeFloat 64
      %ptr = OpTypePointer CrossWorkgroup %u64 %signature = OpTypeFunction %void %ptr %ptr {}
      %main = OpFunction %void None %signature %in = OpFunctionParameter %ptr %out = OpFunctionParameter %ptr
      %start = OpLabel {} OpReturn OpFunctionEnd)",
                                         decorations_, constants_, body_);
    const auto out = resident_zeros<std::uint64_t>(2 * cases_.size());
    cpu_runtime().load_source(text, "fold.spvasm").compute().launch({groups(1), {4}}, inputs_, out);
    const Bits results = out.read();
    for (std::size_t i = 0; i < cases_.size(); ++i) {
      // A NaN's bits are the processor's choice.
      const std::uint64_t infinity = cases_[i].infinity;
      const auto is_nan = [&](std::uint64_t bits) { return (bits & (std::bit_ceil(infinity) - 1)) > infinity; };
      if (infinity != 0 && is_nan(results[2 * i]) && is_nan(results[2 * i + 1])) continue;
      EXPECT_EQ(results[2 * i], results[2 * i + 1]) << cases_[i].text;
    }
  }

 private:
  struct Case {
    std::string text;
    std::uint64_t infinity;
  };

  static const char* resize_from_long(const Scalar& type) {
    return std::string_view(type.bits) == "u64" ? "OpCopyObject" : "OpUConvert";
  }

  std::string decorations_;
  std::string constants_;
  std::string body_;
  Bits inputs_;
  std::vector<Case> cases_;
};

TEST(Folding, IntegerOperationsGiveWhatTheyGiveAtRunTime) {
  FoldingKernel kernel;
  for (const Scalar* type : {&byte_type, &int_type, &long_type}) {
    for (const char* opcode :
         {"UDiv", "SDiv", "UMod", "SRem", "SMod", "ShiftLeftLogical", "ShiftRightLogical", "ShiftRightArithmetic"})
      kernel.add_for_each_pair(opcode, *type);
    for (const char* opcode : {"SNegate", "Not"}) kernel.add_for_each(opcode, *type, *type);
  }
  kernel.expect_agreement();
}

TEST(Folding, FloatOperationsGiveWhatTheyGiveAtRunTime) {
  FoldingKernel kernel;
  for (const Scalar* type : {&half_type, &float_type, &double_type}) {
    for (const char* opcode : {"FAdd", "FSub", "FMul", "FDiv"}) kernel.add_for_each_pair(opcode, *type);
    kernel.add_for_each("FNegate", *type, *type);
  }
  for (const char* opcode : {"FRem", "FMod"}) kernel.add_for_each_pair(opcode, half_type);
  kernel.expect_agreement();
}

TEST(Folding, ConversionsGiveWhatTheyGiveAtRunTime) {
  FoldingKernel kernel;
  for (const Scalar* real : {&half_type, &float_type, &double_type}) {
    for (const Scalar* integer : {&byte_type, &int_type, &long_type}) {
      for (const char* opcode : {"ConvertSToF", "ConvertUToF"}) kernel.add_for_each(opcode, *real, *integer);
      for (const char* opcode : {"ConvertFToS", "ConvertFToU"}) kernel.add_for_each(opcode, *integer, *real);
    }
    if (real != &double_type) kernel.add_for_each("FConvert", *real, double_type);
  }
  kernel.add_for_each("SConvert", long_type, byte_type);
  kernel.add_for_each("UConvert", byte_type, int_type);
  kernel.expect_agreement();
}

}  // namespace
}  // namespace spry::testing
