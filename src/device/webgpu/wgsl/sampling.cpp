// Sampling and gathering: by WebGPU's sampler where that gives what Vulkan's would, and otherwise in software.
#include <algorithm>

#include "device/webgpu/wgsl/images.hpp"
#include "support/error.hpp"

namespace spry::device::webgpu::wgsl {
namespace {

struct Form {
  spv::Op opcode;
  bool compares = false;
  bool projects = false;
  bool gathers = false;
};

constexpr Form forms[] = {
    {spv::OpImageSampleImplicitLod},
    {spv::OpImageSampleExplicitLod},
    {spv::OpImageSampleDrefImplicitLod, true},
    {spv::OpImageSampleDrefExplicitLod, true},
    {spv::OpImageSampleProjImplicitLod, false, true},
    {spv::OpImageSampleProjExplicitLod, false, true},
    {spv::OpImageSampleProjDrefImplicitLod, true, true},
    {spv::OpImageSampleProjDrefExplicitLod, true, true},
    {spv::OpImageGather, false, false, true},
    {spv::OpImageDrefGather, true, false, true},
    {spv::OpImageQueryLod},
};

/// One instruction, with one image and one sampler.
class Sampling {
 public:
  Sampling(const Image& image, std::size_t sampler, const Instruction& instruction, const Form& form)
      : image_(image),
        translator_(image.translator),
        sampler_(sampler),
        instruction_(instruction),
        form_(form),
        operands_(instruction, form.compares || form.gathers ? 3 : 2) {
    const Element& held = translator_.element(sampler);
    if (!held.sampler) translator_.refuse("a sampler that shares its binding with something else");
    options_ = *held.sampler;
    if (form.compares && !options_.compare && !held.host_sampler) {
      bad_request("{} compares depths, so its sampler needs a comparison", translator_.module.name());
    }
    const Id coordinate = instruction.operand(1);
    const std::string divided = form.projects ? " / " + translator_.component(coordinate, image.axes()) : "";
    position_ = translator_.code.temporary(padded(translator_, coordinate, image.axes(), "f32") + divided);
    if (image.arrayed && instruction.opcode != spv::OpImageQueryLod)
      layer_ = translator_.component(coordinate, image.axes());
    if (form.compares) reference_ = translator_.value(instruction.operand(2)) + divided;
  }

  std::string result() {
    if (instruction_.opcode == spv::OpImageQueryLod) {
      SoftwareSampler software(image_, sampler_, false);
      const std::string level = translator_.code.temporary(level_of_detail(software));
      return fmt::format("vec2<f32>({}, {})", software.level_read(level), level);
    }
    return image_.as_result(suits_hardware() ? by_hardware() : by_software(), instruction_.type);
  }

 private:
  [[nodiscard]] bool is_implicit() const { return operands_.level == 0 && operands_.gradient_x == 0 && !form_.gathers; }

  /// As a last argument; nothing where WGSL does not allow it.
  [[nodiscard]] std::optional<std::string> constant_offset() const {
    if (operands_.offset == 0) return "";
    const Instruction& offset = translator_.module.definition(operands_.offset);
    std::vector<std::int64_t> numbers(image_.axes() == 3 ? 3 : 2);
    for (std::uint32_t axis = 0; axis < image_.axes(); ++axis) {
      const Id part = offset.opcode == spv::OpConstantComposite ? offset.operand(axis) : offset.result;
      const std::optional<std::uint64_t> bits = spirv::integer_constant(translator_.module, part);
      if (!bits) return std::nullopt;
      numbers[axis] = translator_.number(offset.type).sign_extend(*bits);
      if (numbers[axis] < -8 || numbers[axis] > 7) return std::nullopt;
    }
    return fmt::format(", vec{}<i32>({})", numbers.size(), fmt::join(numbers, ", "));
  }

  /// WGSL compares at the implicit level or at the first.
  [[nodiscard]] bool compares_at_first_level() const {
    if (image_.element.one_level && options_.min_filter == options_.mag_filter) return true;
    if (operands_.level == 0 || options_.level_bias != 0) return false;
    return spirv::scalar_bits(translator_.module, translator_.module.definition(operands_.level)) == std::uint64_t{0};
  }

  [[nodiscard]] bool suits_hardware() const {
    const AddressMode modes[] = {options_.address_u, options_.address_v, options_.address_w};
    const bool plain_edges = image_.is_cube() || std::none_of(modes, modes + image_.axes(), [](AddressMode mode) {
                               return mode == AddressMode::border || mode == AddressMode::mirror_clamp;
                             });
    if (!plain_edges || !options_.normalized_coordinates || options_.max_level < 0 || operands_.min_level != 0 ||
        operands_.offsets != 0 || !constant_offset()) {
      return false;
    }
    if (!form_.compares) return image_.element.filterable && !options_.compare;
    const bool plain_level = is_implicit() && operands_.bias == 0 && options_.level_bias == 0;
    return image_.element.format->depth && !image_.element.stencil &&
           (form_.gathers || plain_level || compares_at_first_level());
  }

  [[nodiscard]] std::string bias() const {
    return float_literal(options_.level_bias) + (operands_.bias != 0 ? " + " + translator_.value(operands_.bias) : "");
  }

  [[nodiscard]] std::uint32_t channel() const {
    return form_.compares ? 0 : spirv::integer_constant(translator_.module, instruction_.operand(2)).value_or(0) & 3;
  }

  std::string by_hardware() {
    const Object& object = translator_.objects[sampler_];
    const char* axes = image_.axes() == 3 ? "" : ".xy";
    std::string arguments = fmt::format("{}, {}, {}", image_.for_sampler(form_.compares),
                                        translator_.bind({.kind = Resource::Kind::sampler,
                                                          .slot = object.slot,
                                                          .element = object.element,
                                                          .comparison = form_.compares}),
                                        image_.axes() == 1 ? "vec2<f32>(" + position_ + ".x, 0.5)" : position_ + axes);
    if (image_.arrayed) arguments += fmt::format(", u32(max(round({}), 0.0))", layer_);
    const auto call = [&](std::string_view name, const std::string& more) {
      return fmt::format("texture{}{}{}{})", name, arguments, more.empty() ? "" : ", " + more, *constant_offset());
    };
    const auto gradient = [&](Id id) {
      return fmt::format("{}{} * exp2({})", padded(translator_, id, image_.axes(), "f32"), axes,
                         float_literal(std::clamp(options_.level_bias, -64.0F, 64.0F)));
    };
    if (form_.gathers)
      return form_.compares ? call("GatherCompare(", reference_) : call(fmt::format("Gather({}, ", channel()), "");
    if (form_.compares)
      return "vec4<f32>(" + call(compares_at_first_level() ? "SampleCompareLevel(" : "SampleCompare(", reference_) +
             ")";
    if (operands_.level != 0) return call("SampleLevel(", translator_.value(operands_.level) + " + " + bias());
    if (operands_.gradient_x != 0)
      return call("SampleGrad(", gradient(operands_.gradient_x) + ", " + gradient(operands_.gradient_y));
    return operands_.bias != 0 || options_.level_bias != 0 ? call("SampleBias(", bias()) : call("Sample(", "");
  }

  std::string level_of_detail(SoftwareSampler& software) {
    std::string level;
    if (operands_.level != 0) {
      level = translator_.value(operands_.level);
    } else {
      const auto change = [&](Id given, std::string_view derivative) {
        return given != 0 ? padded(translator_, given, image_.axes(), "f32")
                          : fmt::format("{}({})", derivative, position_);
      };
      level = fmt::format("{}({}, {}, {})", software.level_of_detail(), position_, change(operands_.gradient_x, "dpdx"),
                          change(operands_.gradient_y, "dpdy"));
    }
    level += " + " + bias();
    return operands_.min_level != 0 ? fmt::format("max({}, {})", level, translator_.value(operands_.min_level)) : level;
  }

  std::string by_software() {
    SoftwareSampler software(image_, sampler_, form_.compares);
    const auto call = [&](const std::string& function, Id offset, const std::string& last) {
      return fmt::format("{}({}, {}, {}, {}, {})", function, position_, layer_,
                         offset != 0 ? padded(translator_, offset, image_.axes(), "i32") : "vec3<i32>()", reference_,
                         last);
    };
    if (!form_.gathers) return call(software.sample(), operands_.offset, level_of_detail(software));
    const std::string wanted = fmt::format("{}u", channel());
    if (operands_.offsets == 0) return call(software.gather(), operands_.offset, wanted);
    const Instruction& offsets = translator_.module.definition(operands_.offsets);
    Texts texels;
    for (std::uint32_t i = 0; i < 4; ++i) {
      texels.push_back(
          call(software.gather(), offsets.opcode == spv::OpConstantComposite ? offsets.operand(i) : 0, wanted) + ".w");
    }
    return fmt::format("vec4({})", fmt::join(texels, ", "));
  }

  const Image& image_;
  Translator& translator_;
  std::size_t sampler_;
  const Instruction& instruction_;
  const Form& form_;
  ImageOperands operands_;
  SamplerOptions options_;
  std::string position_;
  std::string layer_ = "0.0";
  std::string reference_ = "0.0";
};

}  // namespace

bool translate_sampling(Translator& translator, const Instruction& instruction) {
  const auto* form = std::ranges::find(forms, instruction.opcode, &Form::opcode);
  if (form == std::end(forms)) return false;
  const Id sampled = instruction.operand(0);
  const Pointer& images = translator.pointer(sampled);
  const Pointer& samplers = translator.samplers[sampled];
  const bool combined = images.first == samplers.first && images.selector == samplers.selector;
  translator.define(instruction, translator.from_each_object(images, instruction.type, [&](std::size_t object) {
    const Image image(translator, translator.type_of(sampled), object);
    const auto sample = [&](std::size_t sampler) { return Sampling(image, sampler, instruction, *form).result(); };
    return combined ? sample(object) : translator.from_each_object(samplers, instruction.type, sample);
  }));
  return true;
}

}  // namespace spry::device::webgpu::wgsl
