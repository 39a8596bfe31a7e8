#include "compiler/check/sites.hpp"

#include <algorithm>
#include <bit>
#include <iomanip>
#include <numeric>
#include <sstream>

namespace spry::compiler::check {
namespace {

/// Writes to or reads from a stream, so that one description of the table serves both.
template <class Stream>
class Archive {
 public:
  static constexpr bool writes = std::same_as<Stream, std::ostringstream>;

  explicit Archive(Stream& stream) : stream_(stream) { stream.imbue(std::locale::classic()); }

  template <class... Fields>
  void operator()(Fields&... fields) {
    (field(fields), ...);
  }

 private:
  template <class Item>
  void pass(Item&& item) {
    if constexpr (writes) {
      stream_ << item << ' ';
    } else {
      stream_ >> item;
    }
  }

  template <class Number>
  void field(Number& number) {
    auto wide = static_cast<std::uint64_t>(number);
    pass(wide);
    number = static_cast<Number>(wide);
  }

  template <class Item>
  void field(std::vector<Item>& items) {
    std::size_t count = items.size();
    field(count);
    items.resize(count);
    for (Item& item : items) field(item);
  }

  void field(std::string& text) { pass(std::quoted(text)); }
  void field(Step& step) { (*this)(step.stride, step.length, step.members); }
  void field(Path& path) { (*this)(path.variable, path.steps, path.start); }
  void field(Site& site) { (*this)(site.file, site.line, site.instruction, site.action, site.space, site.path); }
  void field(Sites& sites) {
    auto& [x, y, z] = sites.workgroup_size;
    (*this)(sites.all, x, y, z, sites.has_square_quads, sites.element_bits);
  }

  Stream& stream_;
};

}  // namespace

std::string Path::element(std::span<const std::optional<std::int64_t>> indices) const {
  std::string text = variable;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    text += '[' + (i < indices.size() && indices[i] ? std::to_string(*indices[i]) : "?") + ']' + steps[i].members;
  }
  return text;
}

// The widest stride comes first, which in a row-major matrix is not the first step's.
std::string Path::element_at(std::int64_t offset) const {
  std::vector<std::size_t> order(steps.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return steps[i].stride; });
  std::vector<std::optional<std::int64_t>> indices(steps.size());
  auto rest = static_cast<std::int64_t>(static_cast<std::uint64_t>(offset) - start);
  for (const std::size_t i : order) {
    const auto stride = static_cast<std::int64_t>(steps[i].stride);
    if (stride <= 0) continue;
    const bool rounds_up = rest % stride < 0;
    indices[i] = rest / stride - (rounds_up ? 1 : 0);
    rest = rest % stride + (rounds_up ? stride : 0);
  }
  return element(indices);
}

unsigned Path::aligned_bits() const {
  std::uint64_t strides = std::uint64_t{1} << 16;
  for (const Step& step : steps) strides |= step.stride;
  return std::countr_zero(strides);
}

std::string Sites::serialise() const {
  std::ostringstream stream;
  Sites copy = *this;
  Archive{stream}(copy);
  return stream.str() + '\0';
}

Sites Sites::deserialise(const char* text) {
  std::istringstream stream(text);
  Sites sites;
  Archive{stream}(sites);
  return sites;
}

}  // namespace spry::compiler::check
