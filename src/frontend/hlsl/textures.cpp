// The methods of textures and typed buffers.
#include "frontend/hlsl/call.hpp"

namespace spry::frontend::hlsl {
namespace {

/// Of a direction or a position within one layer.
std::uint32_t axis_count(const Object& object) {
  const spv::Dim dimension = object.dimension;
  return dimension == spv::Dim1D || dimension == spv::DimBuffer ? 1
         : dimension == spv::Dim3D || dimension == spv::DimCube ? 3
                                                                : 2;
}

std::uint32_t coordinate_count(const Object& object) { return axis_count(object) + (object.is_arrayed ? 1 : 0); }

bool has_levels(const Object& object) {
  return !object.is_writable && !object.is_multisampled && object.dimension != spv::DimBuffer &&
         object.dimension != spv::DimSubpassData;
}

Id channels_type(Context& c, const Type& texture) { return type_id(c, vector_of(texel_scalar(texture), 4)); }

/// The optional operands of an image instruction, which go in the order of their bits.
using ImageOperands = std::map<spv::ImageOperandsMask, std::vector<Id>>;

Id emit_image(Context& c, spv::Op opcode, Id type, Words words, const ImageOperands& optional) {
  std::uint32_t mask = 0;
  for (const auto& [bit, ids] : optional) mask |= bit;
  if (mask != 0) words.push_back(literal(mask));
  for (const auto& [bit, ids] : optional) words.insert(words.end(), ids.begin(), ids.end());
  return c.code.emit(opcode, type, words);
}

/// Direct3D's standard patterns for 1 to 16 samples, in sixteenths of a pixel. That for n starts at the nth pair.
constexpr int sample_positions[] = {0,  0,  0,  0,  4,  4,  -4, -4, -2, -6, 6,  -2, -6, 2,  2,  6,  1, -3, -1, 3,  5, 1,
                                    -3, -5, -5, 5,  -7, -1, 3,  7,  7,  -7, 1,  1,  -1, -3, -3, 2,  4, -1, -5, -2, 2, 5,
                                    5,  3,  3,  -5, -2, 6,  0,  -7, -4, -6, -6, 4,  -8, 0,  7,  -4, 6, 7,  -7, -8};

/// Reads a method's arguments in order.
class TextureCall {
 public:
  TextureCall(const Call& call, const Operand& texture)
      : call_(call), c_(call.c), texture_(texture), object_(*texture.type.object) {}

  Answer answer() {
    const std::string_view name = call_.name;
    if (object_.dimension == spv::DimSubpassData) return name == "SubpassLoad" ? Answer(subpass()) : std::nullopt;
    if (name == "GetDimensions") return dimensions();
    if (name == "Load" && object_.dimension != spv::DimCube) return fetch();
    if (name == "GetSamplePosition" && object_.is_multisampled) return sample_position();
    if (!has_levels(object_)) return std::nullopt;
    if (name == "CalculateLevelOfDetail" || name == "CalculateLevelOfDetailUnclamped") return level_of_detail();
    std::string_view variant = name;
    const auto skip = [&](std::string_view word) {
      const bool starts = variant.starts_with(word);
      if (starts) variant.remove_prefix(word.size());
      return starts;
    };
    const bool samples = skip("Sample");
    if (!samples && !skip("Gather")) return std::nullopt;
    const bool compares = skip("Cmp");
    return samples ? sample(variant, compares) : gather(variant, compares);
  }

 private:
  [[nodiscard]] std::size_t left() const { return call_.arguments.size() - next_; }

  Value next(const Type& type) {
    if (left() == 0) fail(c_.at, "{} of a {} needs more arguments", call_.name, object_.name);
    return call_.as(next_++, type);
  }

  void finish() const {
    if (left() == 1 && call_.arguments.back().is_writable)
      needs_dxc(c_.at, fmt::format("the status of {}", call_.name));
    call_.expect(next_);
  }

  Id sampled_image() {
    if (left() == 0 || !call_.arguments[0].type.is(Object::Kind::sampler))
      fail(c_.at, "{} needs a sampler first", call_.name);
    const Id sampler = call_.value(next_++).id;
    const Id image = load(c_, texture_).id;
    const Id type = c_.code.declare(spv::OpTypeSampledImage, 0, {type_id(c_, texture_.type)});
    const Id both = c_.code.emit(spv::OpSampledImage, type, {image, sampler});
    for (const Id part : {image, sampler}) pass_on_non_uniformity(c_, part, both);
    return both;
  }

  void add_offset(ImageOperands& operands) {
    if (left() == 0 || object_.dimension == spv::DimCube) return;
    const Id offset = next(vector_of(Scalar::i32, axis_count(object_))).id;
    const bool is_fixed = is_constant(c_.code, offset);
    if (!is_fixed) c_.code.require(spv::CapabilityImageGatherExtended);
    operands[is_fixed ? spv::ImageOperandsConstOffsetMask : spv::ImageOperandsOffsetMask] = {offset};
  }

  Answer sample(std::string_view variant, bool compares) {
    bool is_implicit = variant.empty() || variant == "Bias";
    // Where there are no derivatives to choose a level by, a plain Sample takes the first.
    if (variant.empty() && !c_.has_quads) is_implicit = false;
    const bool has_level = variant == "Level" || (variant == "LevelZero" && compares);
    if (!is_implicit && !has_level && !variant.empty() && variant != "Grad") return std::nullopt;
    if (is_implicit) call_.require_derivatives();
    if (compares && object_.dimension == spv::Dim3D) return std::nullopt;
    Words words{sampled_image(), next(vector_of(Scalar::f32, coordinate_count(object_))).id};
    if (compares) words.emplace_back(next(Scalar::f32).id);
    ImageOperands operands;
    const Type slope = vector_of(Scalar::f32, axis_count(object_));
    if (variant == "Bias") operands[spv::ImageOperandsBiasMask] = {next(Scalar::f32).id};
    if (variant == "Level") operands[spv::ImageOperandsLodMask] = {next(Scalar::f32).id};
    if (variant == "LevelZero" || (variant.empty() && !is_implicit))
      operands[spv::ImageOperandsLodMask] = {constant_of(c_, Scalar::f32, 0).id};
    if (variant == "Grad") operands[spv::ImageOperandsGradMask] = {next(slope).id, next(slope).id};
    add_offset(operands);
    if (operands.contains(spv::ImageOperandsOffsetMask) && !c_.first_varying_offset) c_.first_varying_offset = c_.at;
    if (left() != 0 && !operands.contains(spv::ImageOperandsLodMask)) {
      c_.code.require(spv::CapabilityMinLod);
      operands[spv::ImageOperandsMinLodMask] = {next(Scalar::f32).id};
    }
    finish();
    if (compares) {
      const spv::Op opcode = is_implicit ? spv::OpImageSampleDrefImplicitLod : spv::OpImageSampleDrefExplicitLod;
      const Scalar scalar = texel_scalar(texture_.type);
      return convert(c_, {scalar, emit_image(c_, opcode, type_id(c_, scalar), words, operands)}, Scalar::f32);
    }
    const spv::Op opcode = is_implicit ? spv::OpImageSampleImplicitLod : spv::OpImageSampleExplicitLod;
    return texel_value(c_, texture_.type, emit_image(c_, opcode, channels_type(c_, texture_.type), words, operands));
  }

  Answer gather(std::string_view variant, bool compares) {
    constexpr std::string_view colours[] = {"Red", "Green", "Blue", "Alpha"};
    const std::uint32_t channel = variant.empty() ? 0 : std::ranges::find(colours, variant) - colours;
    if (channel == 4 || (object_.dimension != spv::Dim2D && object_.dimension != spv::DimCube)) return std::nullopt;
    if (compares && channel != 0) fail(c_.at, "Vulkan compares only the red channel, so there is no {}", call_.name);
    const Words words{sampled_image(), next(vector_of(Scalar::f32, coordinate_count(object_))).id,
                      compares ? next(Scalar::f32).id : uint_constant(c_.code, channel)};
    const Type type = vector_of(texel_scalar(texture_.type), 4);
    const auto gathered = [&] {
      ImageOperands operands;
      add_offset(operands);
      return Value{type, emit_image(c_, compares ? spv::OpImageDrefGather : spv::OpImageGather, type_id(c_, type),
                                    words, operands)};
    };
    // With four offsets, each component comes from a gather of its own.
    Values parts;
    if (left() >= 4) {
      for (std::uint32_t i = 0; i < 4; ++i) parts.push_back(part_of(c_, gathered(), i));
    }
    const Value result = parts.empty() ? gathered() : composed(c_, type, parts);
    finish();
    return texture_.type.element->is_numeric() ? convert_each(c_, result, texture_.type.element->scalar) : result;
  }

  Value fetch() {
    const std::uint32_t count = coordinate_count(object_);
    Values numbers = leaves_of(c_, next(vector_of(Scalar::i32, count + (has_levels(object_) ? 1 : 0))));
    std::optional<Value> level;
    if (has_levels(object_)) level = numbers.back();
    if (object_.is_multisampled) level = next(Scalar::i32);
    if (left() != 0 && level) {
      const Values offset = leaves_of(c_, next(vector_of(Scalar::i32, axis_count(object_))));
      for (std::size_t i = 0; i < offset.size(); ++i) numbers[i] = binary(c_, numbers[i], "+", offset[i]);
    }
    finish();
    return load(c_, texel_at(c_, texture_, from_leaves(c_, vector_of(Scalar::i32, count), numbers), level));
  }

  Value query(spv::Op opcode, const Type& type, const Words& operands) {
    c_.code.require(spv::CapabilityImageQuery);
    return {type, c_.code.emit(opcode, type_id(c_, type), operands)};
  }

  /// The sizes; with a level before them, the count of levels follows. A multisampled texture ends with its samples.
  Value dimensions() {
    const std::uint32_t count = coordinate_count(object_) - (object_.dimension == spv::DimCube ? 1 : 0);
    const bool of_level = has_levels(object_) && left() == count + 2;
    if (!of_level) call_.expect(count + (object_.is_multisampled ? 1 : 0));
    const Id image = load(c_, texture_).id;
    Words words{image};
    if (has_levels(object_)) words.emplace_back(of_level ? next(Scalar::u32).id : uint_constant(c_.code, 0));
    const spv::Op opcode = has_levels(object_) ? spv::OpImageQuerySizeLod : spv::OpImageQuerySize;
    Values results = leaves_of(c_, query(opcode, vector_of(Scalar::u32, count), words));
    if (of_level) results.push_back(query(spv::OpImageQueryLevels, Scalar::u32, {image}));
    if (object_.is_multisampled) results.push_back(query(spv::OpImageQuerySamples, Scalar::u32, {image}));
    for (const Value& result : results) store(c_, call_.arguments[next_++], result);
    return {};
  }

  Value level_of_detail() {
    call_.expect(2);
    call_.require_derivatives();
    const Words words{sampled_image(), next(vector_of(Scalar::f32, axis_count(object_))).id};
    return part_of(c_, query(spv::OpImageQueryLod, vector_of(Scalar::f32, 2), words),
                   call_.name.ends_with("Unclamped") ? 1 : 0);
  }

  Value sample_position() {
    call_.expect(1);
    Values numbers;
    for (const int each : sample_positions) numbers.push_back(constant_of(c_, Scalar::f32, each / 16.0));
    const Value table = from_leaves(c_, array_of(vector_of(Scalar::f32, 2), numbers.size() / 2), numbers);
    const Value count = query(spv::OpImageQuerySamples, Scalar::u32, {load(c_, texture_).id});
    const Value index = next(Scalar::u32);
    const Value exists = binary(c_, binary(c_, index, "<", count), "&&", binary(c_, count, "<=", 16));
    return load(c_, indexed(c_, table, binary(c_, binary(c_, count, "+", index), "*", exists)));
  }

  Value subpass() {
    call_.require_stage(Stage::fragment);
    ImageOperands operands;
    if (object_.is_multisampled) operands[spv::ImageOperandsSampleMask] = {next(Scalar::i32).id};
    finish();
    const Words words{load(c_, texture_).id, constant_of(c_, vector_of(Scalar::i32, 2), 0).id};
    return texel_value(c_, texture_.type,
                       emit_image(c_, spv::OpImageRead, channels_type(c_, texture_.type), words, operands));
  }

  const Call& call_;
  Context& c_;
  const Operand& texture_;
  const Object& object_;
  std::size_t next_ = 0;
};

}  // namespace

Operand texel_at(Context& c, const Operand& texture, const Value& place, const std::optional<Value>& level) {
  const Object& object = *texture.type.object;
  const bool has_texels = object.dimension != spv::DimCube && object.dimension != spv::DimSubpassData;
  if (!has_texels || (level && !has_levels(object) && !object.is_multisampled)) {
    fail(c.at, "a {} cannot be indexed in this way", object.name);
  }
  const Id coordinate = convert(c, place, vector_of(Scalar::i32, coordinate_count(object))).id;
  if (object.is_writable) {
    Operand texel;
    texel.type = *texture.type.element;
    texel.kind = Operand::Kind::texel;
    texel.is_writable = true;
    texel.parts = {texture};
    texel.indices = {coordinate};
    return texel;
  }
  ImageOperands operands;
  if (object.dimension != spv::DimBuffer) {
    operands[object.is_multisampled ? spv::ImageOperandsSampleMask : spv::ImageOperandsLodMask] = {
        convert(c, level.value_or(constant_of(c, Scalar::i32, 0)), Scalar::i32).id};
  }
  const Words words{load(c, texture).id, coordinate};
  return texel_value(c, texture.type,
                     emit_image(c, spv::OpImageFetch, channels_type(c, texture.type), words, operands));
}

Answer call_texture_method(const Call& call, const Operand& texture) { return TextureCall(call, texture).answer(); }

}  // namespace spry::frontend::hlsl
