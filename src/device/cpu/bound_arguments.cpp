#include "device/cpu/bound_arguments.hpp"

#include <algorithm>
#include <cstring>

#include "compiler/lower/opencl/host_library.hpp"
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

/// The slot for an argument, if it has any elements.
template <class Given>
auto* slot_for(const Argument& wanted, Given& given) {
  const auto slot = std::ranges::find_if(
      given.slots, [&](const Slot& each) { return each.set == wanted.set && each.binding == wanted.binding; });
  return slot != given.slots.end() && !slot->elements.empty() ? &*slot : nullptr;
}

std::uint64_t address_of(const Range& range) { return reinterpret_cast<std::uint64_t>(range.base); }

/// A null or wild address gets an empty range of its own, which keeps its value.
Range range_around(std::uint64_t address, const Allocations::Snapshot& allocations) {
  const std::size_t index = allocations.find(address);
  return index < allocations.ranges.size() ? allocations.ranges[index]
                                           : Range{reinterpret_cast<std::byte*>(address), 0};
}

}  // namespace

std::uint64_t word_at(const Arguments& given, std::uint32_t offset) {
  std::uint64_t word = 0;
  if (offset + sizeof word <= given.push_constants.size())
    std::memcpy(&word, &given.push_constants[offset], sizeof word);
  return word;
}

compiler::LaunchVariant place_pointers(std::span<const Argument> wanted, const Arguments& given,
                                       Allocations& allocations) {
  compiler::LaunchVariant variant;
  std::optional<Allocations::Snapshot> snapshot;
  std::vector<Range> ranges;
  bool is_adrift = false;  // Whether a pointer is near no allocation, and so may reach any by an index of any size.
  for (const Argument& argument : wanted) {
    if (argument.kind != Argument::Kind::pointer && argument.kind != Argument::Kind::descriptor) continue;
    if (const Slot* slot = slot_for(argument, given)) {
      const auto* part = std::get_if<BufferRange>(&slot->elements.front());
      if (part != nullptr) ranges.push_back({data_of(*part->buffer) + part->offset, part->size});
    } else if (argument.kind == Argument::Kind::pointer) {
      if (!snapshot) snapshot = allocations.snapshot();
      const std::uint64_t address = word_at(given, argument.offset);
      variant.has_inner_pointers |= address_of(ranges.emplace_back(range_around(address, *snapshot))) != address;
      is_adrift |= allocations.flat_addresses && address != 0 && ranges.back().size == 0;
    }
  }
  std::erase_if(ranges, [](const Range& range) { return range.size == 0; });
  variant.is_huge = is_adrift || std::ranges::any_of(ranges, [](const Range& range) {
                      return range.size > compiler::usual_range_limit;
                    });
  std::ranges::sort(ranges, {}, &Range::base);
  variant.has_aliases = is_adrift || std::ranges::adjacent_find(ranges, [](const Range& a, const Range& b) {
                                       return b.base < a.base + a.size;
                                     }) != ranges.end();
  return variant;
}

Range range_of(GeometrySource& source) { return buffer_range(source); }

BoundArguments::BoundArguments(const Kernel& kernel, Arguments& given, Host& host) : kernel_(kernel) {
  ranges_.reserve(kernel.arguments().size());
  for (const Argument& argument : kernel.arguments()) ranges_.push_back(bind(argument, given, *host.allocations));
  const auto table = std::ranges::find(kernel.arguments(), Argument::Kind::allocations, &Argument::kind);
  if (table != kernel.arguments().end())
    ranges_[table - kernel.arguments().begin()] = list_allocations(*host.allocations);
  launch.ranges = ranges_.data();
  launch.context = this;
  launch.host_calls[static_cast<std::size_t>(compiler::HostFunction::find_allocation)] =
      [](const compiler::Launch* launch, const std::uint64_t* operands) -> std::uint64_t {
    return static_cast<const BoundArguments*>(launch->context)->allocations_->find(operands[0]) * sizeof(Range);
  };
  launch.host_calls[static_cast<std::size_t>(compiler::HostFunction::maths)] = compiler::call_host_library;
  host.printer.attach(launch);
  host.checker.attach(launch, kernel.arguments(), ranges_);
}

const StrayAccesses* BoundArguments::serve_stray_accesses(Host& host, std::span<const Scratch> scratch,
                                                          std::atomic<std::uint32_t>& stop) {
  if (kernel_.traits().has_flat_accesses == 0) return nullptr;
  launch.host_calls[static_cast<std::size_t>(compiler::HostFunction::stray_access)] =
      [](const compiler::Launch* launch, const std::uint64_t* operands) {
        const auto& access = *reinterpret_cast<const compiler::StrayAccess*>(operands);
        return reinterpret_cast<std::uint64_t>(static_cast<BoundArguments*>(launch->context)->strays_->serve(access));
      };
  return &strays_.emplace(host, snapshot_of(*host.allocations), scratch, stop);
}

const Allocations::Snapshot& BoundArguments::snapshot_of(Allocations& allocations) {
  if (!allocations_) allocations_ = allocations.snapshot();
  return *allocations_;
}

Range BoundArguments::bind_pointer(const Argument& wanted, Arguments& given, Allocations& allocations) {
  Slot* slot = slot_for(wanted, given);
  if (slot == nullptr) return range_around(word_at(given, wanted.offset), snapshot_of(allocations));
  // The push constants come first, so they have their whole size by now.
  const Range range = buffer_range(slot->elements[0]);
  std::memcpy(&given.push_constants.at(wanted.offset), static_cast<const void*>(&range.base), sizeof range.base);
  return range;
}

/// A kernel can also take the address of a buffer that it was given in a slot.
Range BoundArguments::list_allocations(Allocations& allocations) {
  const Allocations::Snapshot& snapshot = snapshot_of(allocations);
  std::vector<Range>& listed = allocations_->ranges;
  for (std::size_t i = 0; i < ranges_.size(); ++i) {
    if (kernel_.arguments()[i].kind != Argument::Kind::pointer || ranges_[i].size == 0) continue;
    if (snapshot.find(address_of(ranges_[i])) != listed.size()) continue;
    listed.insert(std::ranges::upper_bound(listed, ranges_[i].base, {}, &Range::base), ranges_[i]);
  }
  return table_of(tables_.emplace_back(listed));
}

Range BoundArguments::bind(const Argument& wanted, Arguments& given, Allocations& allocations) {
  if (wanted.kind == Argument::Kind::stage) return {};    // Each thread fills these in.
  if (wanted.kind == Argument::Kind::checker) return {};  // The checker fills these in.
  if (wanted.kind == Argument::Kind::push_constants) return padded(given.push_constants, wanted.least_size);
  if (wanted.kind == Argument::Kind::allocations) return {};  // It needs the others.
  if (wanted.kind == Argument::Kind::pointer) return bind_pointer(wanted, given, allocations);
  Slot* slot = slot_for(wanted, given);
  if (wanted.kind == Argument::Kind::image_descriptors) {
    std::vector<compiler::ImageDescriptor>& table = image_tables_.emplace_back();
    for (std::size_t i = 0; slot != nullptr && i < slot->elements.size(); ++i) {
      table.push_back(describe(*slot, i, kernel_.variants()));
    }
    return table_of(table);
  }
  if (slot == nullptr) return {};
  if (wanted.kind == Argument::Kind::texels) return texels_of(slot->elements[0]);
  if (wanted.kind == Argument::Kind::descriptor) return buffer_range(slot->elements[0]);
  std::vector<Range>& table = tables_.emplace_back();
  for (Resource& element : slot->elements) table.push_back(buffer_range(element));
  return table_of(table);
}

}  // namespace spry::device::cpu
