#include "manifest/constants.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "manifest/layouts.hpp"
#include "spirv/constants.hpp"
#include "support/error.hpp"
#include "support/small_float.hpp"
#include "support/text.hpp"

namespace spry::manifest {
namespace {

using spirv::NumberType;

/// Several may share an id, as when GLSL's `local_size_x_id` repeats a `constant_id`.
struct Declared {
  spirv::Id result = 0;
  NumberType number;
  Constant constant;
};

Scalar to_scalar(const NumberType& type, std::uint64_t bits) {
  if (type.kind == NumberType::Kind::boolean) return bits != 0;
  if (type.kind == NumberType::Kind::floating) return type.to_double(bits);
  return type.is_signed ? Scalar(type.sign_extend(bits)) : Scalar(bits);
}

/// Nothing where the value does not fit the type.
std::optional<std::uint64_t> to_bits(const Scalar& value, const NumberType& type) {
  // Holds every 64-bit integer and every double exactly, on x86-64 and on AArch64.
  const long double number = std::visit([](auto each) { return static_cast<long double>(each); }, value);
  if (type.encoding != FloatEncoding::ieee) return to_small_float(type.encoding, static_cast<double>(number));
  if (type.kind == NumberType::Kind::floating) {
    const std::uint64_t bits = type.from_double(static_cast<double>(number));
    return std::isinf(type.to_double(bits)) && !std::isinf(number) ? std::nullopt : std::optional(bits);
  }
  const long double end = std::ldexp(1.0L, static_cast<int>(type.bits) - (type.is_signed ? 1 : 0));
  if (number != std::floor(number) || number >= end || number < (type.is_signed ? -end : 0)) return std::nullopt;
  return number < 0 ? type.truncate(static_cast<std::int64_t>(number)) : static_cast<std::uint64_t>(number);
}

std::vector<Declared> declared_in(const spirv::Module& module) {
  std::vector<Declared> all;
  const Layouts layouts(module);
  for (const spirv::Instruction& instruction : module.instructions()) {
    if (!spirv::is_specialisation_constant(instruction.opcode)) continue;
    const std::optional<std::uint32_t> id = module.literal(instruction.result, spv::DecorationSpecId);
    const std::optional<std::uint64_t> bits = spirv::scalar_bits(module, instruction);
    if (!id || !bits) continue;
    const NumberType number = *spirv::number_type(module, instruction.type);
    all.push_back({instruction.result,
                   number,
                   {std::string(module.name_of(instruction.result)), *id, layouts.scalar_type(instruction.type),
                    to_scalar(number, *bits)}});
  }
  return all;
}

std::string label_of(const Constant& constant) {
  return constant.name.empty() ? std::to_string(constant.id) : constant.name;
}

[[noreturn]] void refuse_name(const spirv::Module& module, const std::string& name) {
  constexpr std::size_t most_listed = 20;
  std::vector<std::string> known;
  for (const Constant& constant : constants_of(module)) known.push_back(label_of(constant));
  if (known.empty()) bad_request("{} has no specialisation constants, so \"{}\" cannot be set", module.name(), name);
  const bool is_id = name.find_first_not_of("0123456789") == std::string::npos;
  if (const std::string nearest = is_id ? "" : nearest_word(name, known); !nearest.empty()) {
    bad_request("{} has no constant \"{}\"; did you mean \"{}\"?", module.name(), name, nearest);
  }
  known.resize(std::min(known.size(), most_listed));
  bad_request("{} has no constant \"{}\"; it has {}", module.name(), name, fmt::join(known, ", "));
}

std::uint32_t id_named(const spirv::Module& module, const std::vector<Declared>& all, const std::string& name) {
  std::optional<std::uint32_t> id;
  for (const Declared& each : all) {
    if (name.empty() || (each.constant.name != name && std::to_string(each.constant.id) != name)) continue;
    if (id && *id != each.constant.id) {
      bad_request("{} has several constants \"{}\"; give one by its id, {} or {}", module.name(), name, *id,
                  each.constant.id);
    }
    id = each.constant.id;
  }
  if (!id) refuse_name(module, name);
  return *id;
}

}  // namespace

std::vector<Constant> constants_of(const spirv::Module& module) {
  std::map<std::uint32_t, Constant> by_id;
  for (const Declared& each : declared_in(module)) {
    const auto [known, is_new] = by_id.emplace(each.constant.id, each.constant);
    if (known->second.name.empty() && !each.constant.name.empty()) known->second = each.constant;
  }
  std::vector<Constant> constants;
  constants.reserve(by_id.size());
  for (auto& [id, constant] : by_id) constants.push_back(std::move(constant));
  return constants;
}

spirv::Module with_constants(const spirv::Module& module, std::span<const ConstantValue> values) {
  const std::vector<Declared> all = declared_in(module);
  std::unordered_map<spirv::Id, std::uint64_t> defaults;
  for (const ConstantValue& given : values) {
    const std::uint32_t id = id_named(module, all, given.name);
    for (const Declared& each : all) {
      if (each.constant.id != id) continue;
      const std::optional<std::uint64_t> bits = to_bits(given.value, each.number);
      if (!bits) {
        bad_request("{}: the constant \"{}\" is of type {}, which cannot hold {}", module.name(), given.name,
                    type_name(each.constant.type), to_text(given.value, {ScalarKind::floating, 64}));
      }
      if (defaults.emplace(each.result, *bits).first->second != *bits) {
        bad_request("{}: the constant \"{}\" is given two different values", module.name(), label_of(each.constant));
      }
    }
  }
  return spirv::with_defaults(module, defaults);
}

std::string to_text(const Scalar& value, const ScalarType& type) {
  const double* real = std::get_if<double>(&value);
  if (real != nullptr && type.bits <= 32) return fmt::to_string(static_cast<float>(*real));
  return std::visit([](auto each) { return fmt::format("{}", each); }, value);
}

}  // namespace spry::manifest
