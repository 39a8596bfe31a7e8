// From descriptors to handles, and from handles to what their descriptors and variants say.
#include <algorithm>

#include "compiler/lower/image/image.hpp"
#include "support/error.hpp"

namespace spry::compiler {
namespace {

constexpr std::uint32_t constant_sampler_set = ~0U;

Handle handle_at(const Value& value, std::size_t first) {
  const auto part = [&](std::size_t i) { return value.parts.at(first + i); };
  return {{part(0), part(1), part(2)}, part(3), part(4), part(5)};
}

/// The numbers of the variants that a handle can have: those of its binding, if that can be seen.
template <class Variant>
std::vector<std::size_t> candidates(Lowering& lowering, const Handle& handle, const std::vector<Variant>& variants) {
  if (handle.variant != nullptr && handle.variant->is_constant() && handle.variant->immediate < variants.size()) {
    return {handle.variant->immediate};
  }
  const std::optional<Argument> origin = lowering.argument_at(handle.descriptor.base);
  std::vector<std::size_t> numbers;
  for (std::size_t i = 0; i < variants.size(); ++i) {
    if (!origin || (variants[i].set == origin->set && variants[i].binding == origin->binding)) numbers.push_back(i);
  }
  return numbers;
}

template <class Variant>
Node* variant_number(Lowering& lowering, const Handle& handle, const std::vector<Variant>& variants,
                     std::size_t field) {
  const std::vector<std::size_t> numbers = candidates(lowering, handle, variants);
  if (numbers.size() == 1) return lowering.builder.i64(numbers[0]);
  return handle.field(lowering.builder, field).resize(Type::i64);
}

/// A handle from outside its array has no variant, and takes the last; it has no texels either.
template <class Variant>
Exprs switch_over(Lowering& lowering, const Handle& handle, const std::vector<Variant>& variants,
                  const std::function<Exprs(const Variant&)>& body) {
  const std::vector<std::size_t> numbers = candidates(lowering, handle, variants);
  if (numbers.size() <= 1) return body(numbers.empty() ? Variant() : variants[numbers[0]]);
  ir::Builder& builder = lowering.builder;
  Node* block = builder.open_block();
  Exprs results;
  for (const std::size_t number : numbers) {
    const bool is_last = number == numbers.back();
    if (!is_last) builder.open_branch(equal(lowering.expr(handle.variant).resize(Type::i32), number));
    results = body(variants[number]);
    builder.leave(block, {results.begin(), results.end()});
    if (!is_last) builder.close();
  }
  const Nodes joined = builder.close();
  for (std::size_t i = 0; i < joined.size(); ++i) results[i] = lowering.expr(joined[i]);
  return results;
}

SamplerVariant constant_variant(const Instruction& sampler) {
  constexpr AddressMode modes[] = {AddressMode::clamp, AddressMode::clamp, AddressMode::border, AddressMode::repeat,
                                   AddressMode::mirror_repeat};
  const AddressMode mode = modes[std::min<std::size_t>(sampler.operand(0), std::size(modes) - 1)];
  const Filter filter = sampler.operand(2) == spv::SamplerFilterModeLinear ? Filter::linear : Filter::nearest;
  return {.set = constant_sampler_set,
          .binding = sampler.result,
          .mag_filter = filter,
          .min_filter = filter,
          .mip_filter = filter,
          .address = {mode, mode, mode},
          .normalized_coordinates = sampler.operand(1) != 0};
}

/// Those that are bound, and then the module's constant ones.
std::vector<SamplerVariant> all_samplers(const Lowering& lowering) {
  std::vector<SamplerVariant> samplers = lowering.options.variants.samplers;
  if (!lowering.module.declares(spv::CapabilityKernel)) return samplers;
  for (const Instruction& instruction : lowering.module.instructions()) {
    if (instruction.opcode == spv::OpFunction) break;
    if (instruction.opcode == spv::OpConstantSampler) samplers.push_back(constant_variant(instruction));
  }
  return samplers;
}

/// Takes the bits of a number of the other kind, which only a kernel or a handle of unknown origin can meet.
Expr as_texel_number(const Expr& number, Type type, bool is_signed) {
  if (ir::is_float(type))
    return (ir::is_float(number.type()) ? number : number.as_float()).convert(Op::float_convert, type);
  return (ir::is_float(number.type()) ? number.as_integer() : number).resize(type, is_signed);
}

}  // namespace

std::string Variants::key() const {
  std::string text;
  const auto add = [&](auto... fields) { ((text += std::to_string(static_cast<std::uint32_t>(fields)) + ' '), ...); };
  add(images.size(), samplers.size());
  for (const auto& [set, binding, format, stencil, one_level] : images) add(set, binding, format, stencil, one_level);
  for (const auto& [set, binding, mag, min, mip, address, border, compare, normalized] : samplers) {
    add(set, binding, mag, min, mip, address[0], address[1], address[2], border, compare, normalized);
  }
  return text;
}

Expr Handle::field(ir::Builder& builder, std::size_t offset, Type type) const {
  return {builder, builder.load(type, builder.displace(descriptor, offset), ir::flag::no_effect)};
}

Nodes load_handle(Lowering& lowering, const Place& descriptor) {
  ir::Builder& builder = lowering.builder;
  const Handle handle{descriptor.address};
  const Variants& variants = lowering.options.variants;
  const spv::Op kind = lowering.module.definition(descriptor.type->id).opcode;
  Nodes parts;
  const auto add = [&](const Address& texels, Node* variant) {
    const auto& [base, size, offset] = handle.descriptor;
    parts.insert(parts.end(), {base, size, offset, texels.base, texels.size, variant});
  };
  if (kind != spv::OpTypeSampler) {
    // The texels of a lone image are an object of their own, so that a store to them is known to change nothing else.
    const Argument origin = lowering.argument_at(handle.descriptor.base).value_or(Argument());
    const Address texels =
        origin.least_size != 0
            ? lowering.argument({.kind = Argument::Kind::texels, .set = origin.set, .binding = origin.binding},
                                "texels")
            : Address{handle.field(builder, offsetof(ImageDescriptor, texels.base), Type::i64),
                      handle.field(builder, offsetof(ImageDescriptor, texels.size), Type::i64)};
    add(texels, variant_number(lowering, handle, variants.images, offsetof(ImageDescriptor, image_variant)));
  }
  if (kind != spv::OpTypeImage) {
    add({builder.i64(0), builder.i64(0)},
        variant_number(lowering, handle, variants.samplers, offsetof(ImageDescriptor, sampler_variant)));
  }
  return parts;
}

Value constant_sampler(Lowering& lowering, const Instruction& sampler) {
  ir::Builder& builder = lowering.builder;
  const ImageDescriptor descriptor{.max_level = level_limit};
  const Address address =
      builder.allocate({.space = ir::Space::constant,
                        .name = "sampler",
                        .size = sizeof descriptor,
                        .read_only = true,
                        .bytes = std::string(reinterpret_cast<const char*>(&descriptor), sizeof descriptor)});
  const std::vector<SamplerVariant> samplers = all_samplers(lowering);
  const auto number = std::ranges::find(samplers, constant_variant(sampler)) - samplers.begin();
  return Nodes{address.base, address.size, address.offset, builder.i64(0), builder.i64(0), builder.i64(number)};
}

Handle sampler_of(const Value& value) { return handle_at(value, value.parts.size() - TypeInfo::handle_parts); }

Exprs for_its_variant(Lowering& lowering, const Handle& sampler,
                      const std::function<Exprs(const SamplerVariant&)>& body) {
  return switch_over(lowering, sampler, all_samplers(lowering), body);
}

Image::Image(Lowering& lowering, Id type, const Value& value)
    : lowering(lowering), handle(handle_at(value, 0)), flags(value.placement.flags) {
  const Instruction* declaration = &lowering.module.definition(type);
  if (declaration->opcode == spv::OpTypeSampledImage)
    declaration = &lowering.module.definition(declaration->operand(0));
  texel_type = lowering.types[declaration->operand(0)].scalar;
  if (texel_type == Type::none) texel_type = Type::i32;  // In a kernel each instruction says what the bits mean.
  dimension = static_cast<spv::Dim>(declaration->operand(1));
  arrayed = declaration->operand(3) != 0;
  multisampled = declaration->operand(4) != 0;
  if (dimension > spv::DimBuffer) unsupported("input attachments are not supported on the CPU device");
  const bool is_read_only = declaration->operands.size() > 7 && declaration->operand(7) == spv::AccessQualifierReadOnly;
  if (declaration->operand(5) == 1 || is_read_only) {
    flags = lowering.options.launch.has_aliases ? 0 : ir::flag::no_effect;  // Another binding may write its texels.
  } else if (!lowering.argument_at(handle.descriptor.base)) {
    flags |= ir::flag::is_volatile;  // Its variable may be coherent.
  }
}

std::size_t Image::axes() const {
  if (dimension == spv::Dim1D || dimension == spv::DimBuffer) return 1;
  return dimension == spv::Dim3D ? 3 : 2;
}

Exprs Image::size(const Expr& level) const {
  Exprs lengths;
  for (std::size_t axis = 0; axis < axes(); ++axis) {
    const Expr length = field(offsetof(ImageDescriptor, size) + (is_cube() ? 0 : axis) * sizeof(std::uint32_t));
    lengths.push_back(level.node()->is_constant(0) ? length : max(length.apply(Op::lshr, level), 1));
  }
  return lengths;
}

Expr Image::start(const Expr& level) const {
  if (level.node()->is_constant(0)) return level;
  ir::Builder& builder = lowering.builder;
  const Address starts = builder.displace(handle.descriptor, offsetof(ImageDescriptor, level_starts));
  const Address start = builder.element(starts, level & (level_limit - 1), sizeof(std::uint32_t));
  return lowering.expr(builder.load(Type::i32, start, ir::flag::no_effect));
}

Address Image::texel_at(const Expr& index, std::uint32_t texel_bytes) const {
  return lowering.builder.element({handle.texels_base, handle.texels_size, lowering.builder.i64(0)}, index,
                                  texel_bytes);
}

Exprs Image::for_its_variant(const Body& body) const {
  return switch_over<ImageVariant>(
      lowering, handle, lowering.options.variants.images, [&](const ImageVariant& variant) {
        const format::Format* bound = format::find_vulkan(variant.format);
        const format::Format format =
            format::one_aspect(bound != nullptr ? *bound : format::named("r32float"), variant.stencil);
        Exprs color = body(variant, format);
        for (Expr& each : color) each = as_texel_number(each, texel_type, format.kind() == ScalarKind::signed_integer);
        return color;
      });
}

Exprs components_at_32_bits(Lowering& lowering, Id id) {
  Exprs parts = lowering.components(id);
  for (Expr& part : parts) part = as_texel_number(part, ir::is_float(part.type()) ? Type::f32 : Type::i32, true);
  return parts;
}

Value as_result(Lowering& lowering, Id type, Exprs color) {
  const TypeInfo& result = lowering.types[type];
  color.resize(result.parts, color.at(0));
  for (Expr& each : color) each = as_texel_number(each, result.scalar, result.is_signed);
  return color;
}

ImageOperands::ImageOperands(Lowering& lowering, const Instruction& instruction, std::size_t index) {
  if (index >= instruction.operands.size()) return;
  mask = instruction.operand(index);
  const auto next = [&] { return components_at_32_bits(lowering, instruction.operand(++index)); };
  const auto has = [&](std::uint32_t bits) { return (mask & bits) != 0; };
  if (has(spv::ImageOperandsBiasMask)) bias = next()[0];
  if (has(spv::ImageOperandsLodMask)) level = next()[0];
  if (has(spv::ImageOperandsGradMask)) gradients = {next(), next()};
  if (has(spv::ImageOperandsConstOffsetMask | spv::ImageOperandsOffsetMask)) offset = next();
  if (has(spv::ImageOperandsConstOffsetsMask)) offsets = next();
  if (has(spv::ImageOperandsSampleMask)) sample = next()[0];
  if (has(spv::ImageOperandsMinLodMask)) min_level = next()[0];
  if (has(spv::ImageOperandsMakeTexelAvailableMask)) ++index;
  if (has(spv::ImageOperandsMakeTexelVisibleMask)) ++index;
  if (has(spv::ImageOperandsOffsetsMask)) offsets = next();
}

}  // namespace spry::compiler
