#include "device/cpu/bound_arguments.hpp"

#include <algorithm>

#include "device/cpu/texture_binding.hpp"
#include "support/error.hpp"

namespace spry::device::cpu {
namespace {

using compiler::Argument;
using compiler::Range;

/// The padding is spare capacity, so that doing this again moves nothing.
Range padded(Bytes& bytes, std::size_t least_size) {
  bytes.reserve(std::max(bytes.size(), least_size) + compiler::range_padding);
  bytes.resize(std::max(bytes.size(), least_size));
  return {bytes.data(), bytes.size()};
}

template <class Source>
Range buffer_range(Source& resource) {
  if (const auto* part = std::get_if<BufferRange>(&resource)) {
    return {data_of(*part->buffer) + part->offset, std::min(part->size, compiler::range_size_limit)};
  }
  if (auto* plain = std::get_if<TransientBuffer>(&resource)) return padded(plain->bytes, 0);
  internal_error("the CPU device was given a resource that it did not make");
}

template <class Row>
Range table_of(std::vector<Row>& rows) {
  const std::size_t count = rows.size();
  rows.resize(count + (compiler::range_padding + sizeof(Row) - 1) / sizeof(Row));
  return {reinterpret_cast<std::byte*>(rows.data()), count * sizeof(Row)};
}

}  // namespace

Range range_of(GeometrySource& source) { return buffer_range(source); }

BoundArguments::BoundArguments(const Kernel& kernel, Arguments& given, Host& host) : kernel_(kernel) {
  ranges_.reserve(kernel.arguments().size());
  for (const Argument& argument : kernel.arguments()) ranges_.push_back(bind(argument, given, *host.allocations));
  launch.ranges = ranges_.data();
  launch.context = this;
  launch.host_calls[static_cast<std::size_t>(compiler::HostFunction::find_allocation)] =
      [](const compiler::Launch* launch, const std::uint64_t* operands) -> std::uint64_t {
    return static_cast<const BoundArguments*>(launch->context)->allocations_.find(operands[0]) * sizeof(Range);
  };
  host.printer.attach(launch);
  host.checker.attach(launch, kernel.arguments(), ranges_, given);
}

Range BoundArguments::bind(const Argument& wanted, Arguments& given, Allocations& allocations) {
  if (wanted.kind == Argument::Kind::stage) return {};    // Each thread fills these in.
  if (wanted.kind == Argument::Kind::checker) return {};  // The checker fills these in.
  if (wanted.kind == Argument::Kind::push_constants) return padded(given.push_constants, wanted.least_size);
  if (wanted.kind == Argument::Kind::allocations) {
    allocations_ = allocations.snapshot();
    return table_of(tables_.emplace_back(allocations_.ranges));
  }
  const auto slot = std::ranges::find_if(
      given.slots, [&](const Slot& each) { return each.set == wanted.set && each.binding == wanted.binding; });
  if (wanted.kind == Argument::Kind::image_descriptors) {
    std::vector<compiler::ImageDescriptor>& table = image_tables_.emplace_back();
    for (std::size_t i = 0; slot != given.slots.end() && i < slot->elements.size(); ++i) {
      table.push_back(describe(*slot, i, kernel_.variants()));
    }
    return table_of(table);
  }
  if (slot == given.slots.end() || slot->elements.empty()) return {};
  if (wanted.kind == Argument::Kind::texels) return texels_of(slot->elements[0]);
  if (wanted.kind == Argument::Kind::descriptor) return buffer_range(slot->elements[0]);
  std::vector<Range>& table = tables_.emplace_back();
  for (Resource& element : slot->elements) table.push_back(buffer_range(element));
  return table_of(table);
}

}  // namespace spry::device::cpu
