// Reading, writing and measuring images. A texel buffer is a storage buffer that is decoded here.
#include "device/webgpu/wgsl/images.hpp"

namespace spry::device::webgpu::wgsl {
namespace {

const Instruction& image_type(const Translator& translator, Id type) {
  const Instruction& definition = translator.module.definition(type);
  return definition.opcode == spv::OpTypeSampledImage ? translator.module.definition(definition.operand(0))
                                                      : definition;
}

Resource resource_of(const Image& image, Shape shape) {
  const Object& object = image.translator.objects[image.object];
  Resource resource{.kind = Resource::Kind::texture, .slot = object.slot, .element = object.element, .shape = shape};
  if (image.storage) {
    resource.kind = Resource::Kind::storage_texture;
    resource.read = image.element.read;
    resource.written = image.element.written;
    resource.format = image.element.format;
    return resource;
  }
  resource.multisampled = image.multisampled;
  const ScalarKind kind = image.format.kind();
  resource.texel = kind == ScalarKind::signed_integer                ? Texel::signed_integer
                   : kind == ScalarKind::unsigned_integer            ? Texel::unsigned_integer
                   : image.element.filterable && !image.multisampled ? Texel::filterable
                                                                     : Texel::unfilterable;
  return resource;
}

std::string texel_count(const Image& image) {
  const Object& object = image.translator.objects[image.object];
  return fmt::format("({} / {}u)", image.translator.fact({Fact::Kind::buffer_bytes, object.slot, object.element}),
                     image.format.bytes);
}

std::string read_buffer(const Image& image, const std::string& index) {
  Translator& translator = image.translator;
  const std::string byte = translator.code.temporary(fmt::format("{} * {}u", index, image.format.bytes));
  const std::string array = translator.array_of(image.object);
  const bool atomic = translator.atomic.contains(image.object);
  return decode_texel(translator, image.format, byte, [&](const std::string& word) {
    const std::string place = fmt::format("{}[{}]", array, word);
    return fmt::format("select(0u, {}, {} > {})", atomic ? "atomicLoad(&" + place + ")" : place, texel_count(image),
                       index);
  });
}

void write_buffer(const Image& image, const std::string& index, const std::string& texel) {
  Translator& translator = image.translator;
  Code& code = translator.code;
  const std::uint32_t bytes = image.format.bytes;
  if (bytes % 4 != 0 && 4 % bytes != 0) translator.refuse("stores to a texel buffer of " + image.format.name);
  if (bytes < 4) translator.atomic.insert(image.object);
  code.open("if {} > {}", texel_count(image), index);
  const Texts words = encode_texel(translator, image.format, texel);
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string word =
        fmt::format("{}[(({} * {}u) >> 2u) + {}u]", translator.array_of(image.object), index, bytes, i);
    if (bytes < 4) {
      const std::string shift = fmt::format("(({} * {}u) & 31u)", index, 8 * bytes);
      code.line("atomicAnd(&{}, ~({}u << {}));", word, (1U << 8 * bytes) - 1, shift);
      code.line("atomicOr(&{}, {} << {});", word, words[i], shift);
    } else if (translator.atomic.contains(image.object)) {
      code.line("atomicStore(&{}, {});", word, words[i]);
    } else {
      code.line("{} = {};", word, words[i]);
    }
  }
  code.close();
}

std::string place_of(const Image& image, Id coordinate, const ImageOperands& operands) {
  Translator& translator = image.translator;
  const std::uint32_t axes = image.is_cube() ? 2 : image.axes();
  std::string position = padded(translator, coordinate, axes, "i32");
  if (operands.offset != 0) position += " + " + padded(translator, operands.offset, axes, "i32");
  return image.place(translator.code.temporary(position),
                     image.has_layers() ? fmt::format("u32({})", translator.component(coordinate, axes)) : "");
}

std::string read(const Image& image, const Instruction& instruction) {
  Translator& translator = image.translator;
  const ImageOperands operands(instruction, 2);
  const Id coordinate = instruction.operand(1);
  if (image.dimension == spv::DimBuffer) {
    return image.as_result(read_buffer(image, fmt::format("u32({})", translator.component(coordinate, 0))),
                           instruction.type);
  }
  const Id last = image.multisampled ? operands.sample : operands.level;
  return image.as_result(image.load(place_of(image, coordinate, operands), last != 0 ? translator.word(last) : "0u"),
                         instruction.type);
}

void write(const Image& image, const Instruction& instruction) {
  Translator& translator = image.translator;
  const Id value = instruction.operand(2);
  const Id type = translator.type_of(value);
  const std::string kind = kind_name(image.format.kind());
  if ((kind == "f32") != (translator.number(type).kind == NumberType::Kind::floating)) {
    translator.refuse("stores of another kind of number to " + image.format.name);
  }
  Texts channels(4, "0");
  for (std::uint32_t i = 0; i < std::min(translator.length(type), 4U); ++i) {
    const std::string channel = translator.component(value, i);
    channels[i] = fmt::format("{}({})", kind,
                              kind == "i32" ? translator.as_signed(channel, translator.part_type(type, 0)) : channel);
  }
  const std::string texel = translator.code.temporary(fmt::format("vec4<{}>({})", kind, fmt::join(channels, ", ")));
  const Id coordinate = instruction.operand(1);
  if (image.dimension == spv::DimBuffer) {
    return write_buffer(image, fmt::format("u32({})", translator.component(coordinate, 0)), texel);
  }
  translator.code.line("textureStore({}, {}, {});", image.by_texel(), place_of(image, coordinate, {instruction, 3}),
                       texel);
}

std::string measure(const Image& image, const Instruction& instruction) {
  Translator& translator = image.translator;
  const auto converted = [&](const std::string& number) {
    return fmt::format("{}({})", scalar_name(translator.number(instruction.type)), number);
  };
  if (image.dimension == spv::DimBuffer) return converted(texel_count(image));
  if (instruction.opcode == spv::OpImageQueryLevels) return converted("textureNumLevels(" + image.by_texel() + ")");
  if (instruction.opcode == spv::OpImageQuerySamples) return converted("textureNumSamples(" + image.by_texel() + ")");
  const std::string size = translator.code.temporary(
      image.size(instruction.opcode == spv::OpImageQuerySizeLod ? translator.word(instruction.operand(1)) : "0u"));
  return translator.construct(instruction.type, [&](std::uint32_t index) {
    if (index < (image.is_cube() ? 2 : image.axes())) return converted(fmt::format("{}[{}]", size, index));
    return converted(fmt::format("textureNumLayers({}) / {}u", image.by_texel(), image.is_cube() ? 6 : 1));
  });
}

/// `lacks` has refused it for all but texel buffers, whose texels are then words.
void texel_pointer(Translator& translator, const Instruction& instruction) {
  Pointer pointer = translator.pointer(instruction.operand(0));
  pointer.type = translator.module.definition(instruction.type).operand(1);
  pointer.offset = fmt::format("({} * 4u)", translator.word(instruction.operand(1)));
  translator.pointers[instruction.result] = std::move(pointer);
}

}  // namespace

ImageOperands::ImageOperands(const Instruction& instruction, std::size_t mask_at) {
  const std::uint32_t mask = mask_at < instruction.operands.size() ? instruction.operand(mask_at) : 0;
  const std::pair<std::uint32_t, Id*> in_order[] = {{spv::ImageOperandsBiasMask, &bias},
                                                    {spv::ImageOperandsLodMask, &level},
                                                    {spv::ImageOperandsGradMask, &gradient_x},
                                                    {spv::ImageOperandsGradMask, &gradient_y},
                                                    {spv::ImageOperandsConstOffsetMask, &offset},
                                                    {spv::ImageOperandsOffsetMask, &offset},
                                                    {spv::ImageOperandsConstOffsetsMask, &offsets},
                                                    {spv::ImageOperandsSampleMask, &sample},
                                                    {spv::ImageOperandsMinLodMask, &min_level}};
  for (const auto& [bit, operand] : in_order) {
    if ((mask & bit) != 0) *operand = instruction.operand(++mask_at);
  }
}

Image::Image(Translator& translator, Id type, std::size_t object)
    : translator(translator), object(object), element(translator.element(object)) {
  const Instruction& declared = image_type(translator, type);
  dimension = static_cast<spv::Dim>(declared.operand(1));
  arrayed = declared.operand(3) != 0;
  multisampled = declared.operand(4) != 0;
  storage = declared.operand(5) == 2;
  if (element.format == nullptr) translator.refuse("an image that shares its binding with something else");
  format = format::one_aspect(*element.format, element.stencil);
  if (format.channels[0].bits == 64) translator.refuse("images of " + format.name);
}

std::string Image::by_texel() const {
  return translator.bind(resource_of(*this, dimension == spv::Dim3D ? Shape::volume
                                            : has_layers()          ? Shape::layers
                                                                    : Shape::flat));
}

std::string Image::for_sampler(bool comparison) const {
  Resource resource = resource_of(*this, dimension == spv::Dim3D ? Shape::volume
                                         : arrayed               ? Shape::layers
                                                                 : Shape::flat);
  if (is_cube()) resource.shape = arrayed ? Shape::cubes : Shape::cube;
  if (comparison) resource.texel = Texel::depth;
  return translator.bind(resource);
}

// From the first level's, since lavapipe gives every invocation the size of one invocation's level.
std::string Image::size(const std::string& level) const {
  return fmt::format("max(vec3<u32>(textureDimensions({}){}) >> vec3<u32>({}), vec3<u32>(1u))", by_texel(),
                     dimension == spv::Dim3D ? "" : ", 1u", level);
}

std::string Image::place(const std::string& position, const std::string& layer) const {
  if (dimension == spv::Dim3D) return position;
  return position + ".xy" + (has_layers() ? ", " + layer : "");
}

std::string Image::load(const std::string& place, const std::string& level_or_sample) const {
  std::string texel =
      fmt::format("textureLoad({}, {}{})", by_texel(), place, storage ? "" : ", i32(" + level_or_sample + ")");
  // WebGPU leaves the other channels of depth and stencil open.
  return element.format->is_color() ? texel : fmt::format("vec4<{}>({}.x, 0, 0, 1)", kind_name(format.kind()), texel);
}

std::string Image::as_result(const std::string& texel, Id type) const {
  const bool floats = translator.number(type).kind == NumberType::Kind::floating;
  const std::string whole =
      translator.code.temporary(fmt::format("bitcast<vec4<{}>>({})", floats ? "f32" : "u32", texel));
  return translator.narrowed(fmt::format("{}({}.{})", translator.type_name(type), whole,
                                         std::string_view("xyzw").substr(0, translator.length(type))),
                             type);
}

std::string padded(Translator& translator, Id value, std::uint32_t count, std::string_view scalar,
                   std::string_view padding) {
  const Id type = translator.part_type(translator.type_of(value), 0);
  Texts numbers(3, std::string(padding));
  for (std::uint32_t i = 0; i < count; ++i) {
    const std::string number = translator.component(value, i);
    numbers[i] = fmt::format("{}({})", scalar, scalar == "i32" ? translator.as_signed(number, type) : number);
  }
  return fmt::format("vec3<{}>({})", scalar, fmt::join(numbers, ", "));
}

bool translate_image(Translator& translator, const Instruction& instruction) {
  const auto image_at = [&](std::size_t object) {
    return Image(translator, translator.type_of(instruction.operand(0)), object);
  };
  const auto define = [&](auto operation) {
    translator.define(instruction, translator.from_each_object(
                                       translator.pointer(instruction.operand(0)), instruction.type,
                                       [&](std::size_t object) { return operation(image_at(object), instruction); }));
  };
  switch (instruction.opcode) {
    case spv::OpSampledImage:
      translator.samplers[instruction.result] = translator.pointer(instruction.operand(1));
      [[fallthrough]];
    case spv::OpImage: translator.pointers[instruction.result] = translator.pointer(instruction.operand(0)); break;
    case spv::OpImageTexelPointer: texel_pointer(translator, instruction); break;
    case spv::OpImageFetch:
    case spv::OpImageRead: define(read); break;
    case spv::OpImageQuerySize:
    case spv::OpImageQuerySizeLod:
    case spv::OpImageQueryLevels:
    case spv::OpImageQuerySamples: define(measure); break;
    case spv::OpImageWrite:
      translator.unless_demoted([&] {
        translator.for_each_object(translator.pointer(instruction.operand(0)),
                                   [&](std::size_t object) { write(image_at(object), instruction); });
      });
      break;
    default: return false;
  }
  return true;
}

}  // namespace spry::device::webgpu::wgsl
