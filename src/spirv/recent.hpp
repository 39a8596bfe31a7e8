// The specification's numbers that the oldest supported SPIRV-Headers lack; the microscaling types' are in no released
// ones. With them one body of code serves both ages of tools, and an outdated validator refuses what it does not know.
#pragma once

#include <cstdint>
#include <spirv/unified1/spirv.hpp>

namespace spry::spirv::recent {

constexpr auto op_bitcast_extract = static_cast<spv::Op>(4195);
constexpr auto op_type_untyped_pointer = static_cast<spv::Op>(4417);
constexpr auto op_untyped_variable = static_cast<spv::Op>(4418);
constexpr auto op_untyped_access_chain = static_cast<spv::Op>(4419);
constexpr auto op_untyped_in_bounds_access_chain = static_cast<spv::Op>(4420);
constexpr auto op_untyped_ptr_access_chain = static_cast<spv::Op>(4423);
constexpr auto op_untyped_in_bounds_ptr_access_chain = static_cast<spv::Op>(4424);
constexpr auto op_untyped_array_length = static_cast<spv::Op>(4425);
constexpr auto op_fma = static_cast<spv::Op>(4427);
constexpr auto op_type_cooperative_matrix = static_cast<spv::Op>(4456);
constexpr auto op_cooperative_matrix_load = static_cast<spv::Op>(4457);
constexpr auto op_cooperative_matrix_store = static_cast<spv::Op>(4458);
constexpr auto op_cooperative_matrix_mul_add = static_cast<spv::Op>(4459);
constexpr auto op_cooperative_matrix_length = static_cast<spv::Op>(4460);
constexpr auto op_constant_composite_replicate = static_cast<spv::Op>(4461);
constexpr auto op_spec_constant_composite_replicate = static_cast<spv::Op>(4462);
constexpr auto op_composite_construct_replicate = static_cast<spv::Op>(4463);
constexpr auto op_quad_all = static_cast<spv::Op>(5110);
constexpr auto op_quad_any = static_cast<spv::Op>(5111);

constexpr auto capability_untyped_pointers = static_cast<spv::Capability>(4473);
constexpr auto capability_quad_control = static_cast<spv::Capability>(5087);
constexpr auto capability_cooperative_matrix = static_cast<spv::Capability>(6022);
constexpr auto capability_float_controls2 = static_cast<spv::Capability>(6029);

constexpr auto mode_require_full_quads = static_cast<spv::ExecutionMode>(5089);
constexpr auto mode_fast_math_default = static_cast<spv::ExecutionMode>(6028);

constexpr auto decoration_saturated_float8 = static_cast<spv::Decoration>(4216);

// Of FPFastMathMode.
constexpr std::uint32_t allow_contract = 0x10000;
constexpr std::uint32_t allow_reassociation = 0x20000;
constexpr std::uint32_t allow_transform = 0x40000;

// The layouts of a cooperative matrix in memory, and the operands of a product.
constexpr std::uint32_t row_major = 0;
constexpr std::uint32_t column_major = 1;
constexpr std::uint32_t matrix_a_signed = 0x1;
constexpr std::uint32_t matrix_b_signed = 0x2;
constexpr std::uint32_t matrix_c_signed = 0x4;
constexpr std::uint32_t matrix_result_signed = 0x8;
constexpr std::uint32_t saturating_accumulation = 0x10;

}  // namespace spry::spirv::recent
