// Vulkan's blend factors and operations.
#include "compiler/lower/fragment_targets.hpp"

namespace spry::compiler {
namespace {

using format::Numeric;
using texel::Color;

struct Operands {
  const Color& source;
  const Color& destination;
  const Color& constant;

  [[nodiscard]] Expr factor(BlendFactor which, std::size_t channel) const {
    switch (which) {
      case BlendFactor::zero: return source[0].like(0);
      case BlendFactor::source: return source[channel];
      case BlendFactor::destination: return destination[channel];
      case BlendFactor::source_alpha: return source[3];
      case BlendFactor::destination_alpha: return destination[3];
      case BlendFactor::constant: return constant[channel];
      case BlendFactor::constant_alpha: return constant[3];
      case BlendFactor::source_alpha_saturate:
        return channel == 3 ? source[0].like(1) : min(source[3], 1 - destination[3]);
      // Each of the others is one minus the factor before it.
      default: return 1 - factor(static_cast<BlendFactor>(static_cast<int>(which) - 1), channel);
    }
  }

  [[nodiscard]] Expr combine(const BlendEquation& equation, std::size_t channel) const {
    // Zero times an infinity is zero here, as on GPUs.
    const auto term = [&](const Color& color, BlendFactor which) {
      return which == BlendFactor::zero ? color[channel].like(0) : color[channel] * factor(which, channel);
    };
    const Expr ours = term(source, equation.source);
    const Expr theirs = term(destination, equation.destination);
    switch (equation.operation) {
      case BlendOperation::add: return ours + theirs;
      case BlendOperation::subtract: return ours - theirs;
      case BlendOperation::reverse_subtract: return theirs - ours;
      case BlendOperation::min: return min(source[channel], destination[channel]);
      default: return max(source[channel], destination[channel]);
    }
  }
};

}  // namespace

Color blend(const Blend& how, const format::Format& format, Color source, const Color& destination,
            const std::array<float, 4>& constant) {
  const Numeric numeric = format.channels[0].numeric;
  const auto in_range = [&](const Expr& value) {
    if (numeric == Numeric::snorm) return clamp(value, -1, 1);
    return numeric == Numeric::unorm || numeric == Numeric::srgb ? clamp(value, 0, 1) : value;
  };
  Color constants;
  for (std::size_t i = 0; i < 4; ++i) {
    source[i] = in_range(source[i]);
    constants.push_back(in_range(source[i].like(constant[i])));
  }
  const Operands operands{source, destination, constants};
  Color result;
  for (std::size_t i = 0; i < 4; ++i) result.push_back(operands.combine(i == 3 ? how.alpha : how.color, i));
  return result;
}

}  // namespace spry::compiler
