#include "device/vulkan/cooperative_matrices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "spirv/constants.hpp"
#include "support/error.hpp"

namespace spry::device::vulkan {
namespace {

using Listed = VkCooperativeMatrixPropertiesKHR;

/// As GLSL spells it, without `_t`.
std::string component_name(VkComponentTypeKHR type) {
  constexpr std::array names{"float16", "float32", "float64", "int8",   "int16", "int32",
                             "int64",   "uint8",   "uint16",  "uint32", "uint64"};
  switch (type) {
    case VK_COMPONENT_TYPE_BFLOAT16_KHR: return "bfloat16";
    case VK_COMPONENT_TYPE_FLOAT8_E4M3_EXT: return "floate4m3";
    case VK_COMPONENT_TYPE_FLOAT8_E5M2_EXT: return "floate5m2";
    default: return static_cast<std::size_t>(type) < names.size() ? names[type] : "packed";
  }
}

std::string component_name(const spirv::Instruction& type, bool is_signed) {
  if (type.opcode == spv::OpTypeInt) return fmt::format("{}int{}", is_signed ? "" : "u", type.operand(0));
  if (type.operands.size() == 1) return fmt::format("float{}", type.operand(0));
  switch (type.operand(1)) {
    case spv::FPEncodingBFloat16KHR: return "bfloat16";
    case spv::FPEncodingFloat8E4M3EXT: return "floate4m3";
    case spv::FPEncodingFloat8E5M2EXT: return "floate5m2";
    default: return "an unknown float";
  }
}

/// Two matrices are the same to a driver where their texts are.
std::string matrix_text(std::uint64_t rows, std::uint64_t columns, const std::string& component, std::uint64_t scope) {
  return fmt::format("{}x{} {}{}", rows, columns, component, scope == spv::ScopeSubgroup ? "" : " for a workgroup");
}

/// A, B, C and the result.
using Product = std::array<std::string, 4>;

Product product_of(const Listed& listed) {
  const auto text = [&](std::uint32_t rows, std::uint32_t columns, VkComponentTypeKHR type) {
    return matrix_text(rows, columns, component_name(type), listed.scope);
  };
  return {text(listed.MSize, listed.KSize, listed.AType), text(listed.KSize, listed.NSize, listed.BType),
          text(listed.MSize, listed.NSize, listed.CType), text(listed.MSize, listed.NSize, listed.ResultType)};
}

std::string product_text(const Product& product, bool saturates) {
  return fmt::format("{} * {} + {} = {}{}", product[0], product[1], product[2], product[3],
                     saturates ? ", saturating" : "");
}

std::vector<Listed> listed_by(const Adapter& adapter) {
  const auto list =
      reinterpret_cast<PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR>(adapter.instance->api.GetInstanceProcAddr(
          adapter.instance->handle(), "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR"));
  std::uint32_t count = 0;
  check(list(adapter.handle, &count, nullptr), "list its cooperative matrices");
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the driver fills it in.
  std::vector<Listed> listed(count, {.sType = VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR});
  check(list(adapter.handle, &count, listed.data()), "list its cooperative matrices");
  return listed;
}

class MatrixCheck {
 public:
  MatrixCheck(const spirv::Module& module, const Adapter& adapter) : module_(module), adapter_(adapter) {
    for (const Listed& listed : listed_by(adapter)) {
      const Product product = product_of(listed);
      products_.insert(product_text(product, listed.saturatingAccumulation != VK_FALSE));
      for (std::size_t i = 0; i < product.size(); ++i) by_use_[std::min(i, by_use_.size() - 1)].insert(product[i]);
    }
  }

  void require_type(const spirv::Instruction& type) const {
    constexpr std::array uses{"matrix A", "matrix B", "accumulator"};
    const std::size_t use = std::min<std::uint64_t>(number(type.operand(4)), uses.size() - 1);
    // Only a product says whether integers have signs.
    if (by_use_[use].contains(text(type.result, true)) || by_use_[use].contains(text(type.result, false))) return;
    const spirv::Instruction& component = module_.definition(type.operand(0));
    const bool is_signed = component.opcode == spv::OpTypeInt && component.operand(1) != 0;
    refuse(fmt::format("{} {}", uses[use], text(type.result, is_signed)));
  }

  void require_product(const spirv::Instruction& multiply_add) const {
    const std::uint32_t flags = multiply_add.operands.size() > 3 ? multiply_add.operand(3) : 0;
    Product product;
    for (std::size_t i = 0; i < product.size(); ++i) {
      const spirv::Id type = i < 3 ? module_.definition(multiply_add.operand(i)).type : multiply_add.type;
      product[i] = text(type, (flags & spv::CooperativeMatrixOperandsMatrixASignedComponentsKHRMask << i) != 0);
    }
    const std::string wanted =
        product_text(product, (flags & spv::CooperativeMatrixOperandsSaturatingAccumulationKHRMask) != 0);
    if (!products_.contains(wanted)) refuse("product " + wanted);
  }

 private:
  [[nodiscard]] std::uint64_t number(spirv::Id constant) const {
    return spirv::integer_constant(module_, constant).value_or(0);
  }

  [[nodiscard]] std::string text(spirv::Id matrix_type, bool is_signed) const {
    const spirv::Instruction& type = module_.definition(matrix_type);
    return matrix_text(number(type.operand(2)), number(type.operand(3)),
                       component_name(module_.definition(type.operand(0)), is_signed), number(type.operand(1)));
  }

  [[noreturn]] void refuse(const std::string& what) const {
    unsupported("{} needs the cooperative {}, which {} ({}) lacks; its driver lists:\n  {}", module_.name(), what,
                adapter_.info.id, adapter_.info.name, fmt::join(products_, "\n  "));
  }

  const spirv::Module& module_;
  const Adapter& adapter_;
  std::set<std::string> products_;
  std::array<std::set<std::string>, 3> by_use_;
};

}  // namespace

bool has_cooperative_matrices(const spirv::Module& module) {
  return module.declares(spv::CapabilityCooperativeMatrixKHR);
}

void require_listed_matrices(const spirv::Module& module, VkShaderStageFlagBits stage, const Adapter& adapter) {
  if (!has_cooperative_matrices(module)) return;
  VkPhysicalDeviceCooperativeMatrixPropertiesKHR matrices{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_PROPERTIES_KHR};
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &matrices};
  adapter.instance->api.GetPhysicalDeviceProperties2(adapter.handle, &all);
  if ((matrices.cooperativeMatrixSupportedStages & stage) == 0) {
    unsupported("{}: {} has no cooperative matrices in this stage", module.name(), adapter.info.id);
  }
  const MatrixCheck listed(module, adapter);
  for (const spirv::Instruction& instruction : module.instructions()) {
    if (instruction.opcode == spv::OpTypeCooperativeMatrixKHR) listed.require_type(instruction);
    if (instruction.opcode == spv::OpCooperativeMatrixMulAddKHR) listed.require_product(instruction);
  }
}

}  // namespace spry::device::vulkan
