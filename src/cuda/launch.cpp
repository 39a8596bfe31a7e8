// Launches, the argument stack, and what can be asked about a kernel.
#include <algorithm>
#include <cstring>
#include <vector>

#include "cuda/context.hpp"
#include "cuda/device.hpp"
#include "cuda/textures.hpp"

using namespace spry::cuda;

namespace {

constexpr std::size_t most_argument_bytes = 4096;

struct Record {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
  std::vector<std::byte> arguments;
  bool is_spoilt = false;  ///< An argument was refused.
};

/// A stack, because working out one launch's arguments may make another.
thread_local std::vector<Record> records;

void put_argument(Record& record, const void* bytes, std::size_t size, std::size_t offset) {
  const bool fits = size <= most_argument_bytes && offset <= most_argument_bytes - size;
  record.is_spoilt |= !fits || bytes == nullptr;
  require(fits && bytes != nullptr);
  record.arguments.resize(std::max(record.arguments.size(), offset + size));
  std::copy_n(static_cast<const std::byte*>(bytes), size, record.arguments.data() + offset);
}

std::vector<const spry::Binding*> parameters_of(const Kernel& kernel) {
  std::vector<const spry::Binding*> parameters;
  for (const spry::BindingUse& use : kernel.pipeline->entry().bindings) {
    parameters.push_back(&kernel.pipeline->manifest().bindings[use.index]);
  }
  return parameters;
}

std::size_t static_shared_bytes(const Kernel& kernel) { return kernel.pipeline->entry().shared_bytes; }

std::size_t dynamic_shared_limit(const Kernel& kernel) {
  return kernel.dynamic_shared_limit.value_or(default_shared_bytes -
                                              std::min(static_shared_bytes(kernel), default_shared_bytes));
}

bool is_within(const dim3& size, const int (&limits)[3]) {
  // Zero wraps around.
  return size.x - 1 < unsigned(limits[0]) && size.y - 1 < unsigned(limits[1]) && size.z - 1 < unsigned(limits[2]);
}

void check(Context& context, const Kernel& kernel, const Record& record) {
  const cudaDeviceProp& device = device_properties(context);
  require(is_within(record.grid, device.maxGridSize) && is_within(record.block, device.maxThreadsDim) &&
              record.block.x * record.block.y * record.block.z <= unsigned(device.maxThreadsPerBlock),
          cudaErrorInvalidConfiguration);
  require(record.shared_bytes <= dynamic_shared_limit(kernel) && !record.is_spoilt);
  context.check_stream(record.stream);
}

/// Fails where one is missing. A pointer to mirrored memory becomes its twin's.
void finish_arguments(Context& context, const Kernel& kernel, std::vector<std::byte>& arguments) {
  for (const spry::Binding* parameter : parameters_of(kernel)) {
    require(parameter->argument->offset + parameter->argument->size <= arguments.size());
    if (parameter->kind == spry::BindingKind::value) continue;
    void* pointer = nullptr;
    std::memcpy(static_cast<void*>(&pointer), &arguments[parameter->argument->offset], sizeof pointer);
    pointer = context.allocations.device_address(context.runtime(), pointer);
    std::memcpy(&arguments[parameter->argument->offset], static_cast<void*>(&pointer), sizeof pointer);
  }
}

cudaError_t fault_of(Unit& unit) {
  spryModuleState state{};
  if (unit.module_state) unit.module_state->read_bytes(0, std::as_writable_bytes(std::span(&state, 1)));
  return static_cast<cudaError_t>(state.fault);
}

void launch(Context& context, const Kernel& kernel, Record record) {
  check(context, kernel, record);
  context.registry.load_managed_variables(context);
  finish_arguments(context, kernel, record.arguments);
  if (context.fault != cudaSuccess) return;
  const std::vector<Unit*> units = context.registry.linked_with(*kernel.unit);
  for (Unit* unit : units) send_references(context, *unit);
  context.allocations.fill_twins();
  const spry::Launch shape{spry::groups(record.grid.x, record.grid.y, record.grid.z),
                           {record.block.x, record.block.y, record.block.z},
                           record.shared_bytes};
  kernel.pipeline->launch_bytes(shape, record.arguments);
  context.finish_launch();
  context.allocations.copy_twins_back();
  for (Unit* unit : units) context.fault = std::max(context.fault, fault_of(*unit));
}

cudaError_t check_kernel(const void* function) {
  return call([&](Context& context) { context.registry.kernel(context, function); });
}

}  // namespace

cudaError_t cudaConfigureCall(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
  return call_regardless([&](Context&) { records.push_back({grid, block, shared_bytes, stream}); });
}

cudaError_t cudaSetupArgument(const void* bytes, size_t size, size_t offset) {
  return call_regardless([&](Context&) {
    require(!records.empty(), cudaErrorMissingConfiguration);
    put_argument(records.back(), bytes, size, offset);
  });
}

cudaError_t cudaLaunch(const void* function) {
  if (records.empty()) return call([](Context&) { fail(cudaErrorMissingConfiguration); });
  Record record = std::move(records.back());
  records.pop_back();
  return call(
      [&](Context& context) { launch(context, context.registry.kernel(context, function), std::move(record)); });
}

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                             cudaStream_t stream) {
  return call([&](Context& context) {
    const Kernel& kernel = context.registry.kernel(context, function);
    Record record{grid, block, shared_bytes, stream};
    for (const spry::Binding* parameter : parameters_of(kernel)) {
      put_argument(record, pointee(arguments), parameter->argument->size, parameter->argument->offset);
      ++arguments;
    }
    launch(context, kernel, std::move(record));
  });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  return call([&](Context& context) {
    const Kernel& kernel = context.registry.kernel(context, function);
    const cudaDeviceProp& device = device_properties(context);
    std::size_t constant_bytes = 0;
    for (const Variable& variable : kernel.unit->variables) constant_bytes += variable.is_constant ? variable.size : 0;
    pointee(attributes) = {.sharedSizeBytes = static_shared_bytes(kernel),
                           .constSizeBytes = constant_bytes,
                           .maxThreadsPerBlock = device.maxThreadsPerBlock,
                           .numRegs = device.regsPerMultiprocessor / device.maxThreadsPerMultiProcessor,
                           .ptxVersion = 10 * device.major + device.minor,
                           .binaryVersion = 10 * device.major + device.minor,
                           .maxDynamicSharedSizeBytes = static_cast<int>(dynamic_shared_limit(kernel)),
                           .preferredShmemCarveout = cudaSharedmemCarveoutDefault};
  });
}

cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute, int value) {
  return call([&](Context& context) {
    Kernel& kernel = context.registry.kernel(context, function);
    if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) return;
    require(attribute == cudaFuncAttributeMaxDynamicSharedMemorySize && value >= 0 &&
            value + static_shared_bytes(kernel) <= device_properties(context).sharedMemPerBlockOptin);
    kernel.dynamic_shared_limit = value;
  });
}

cudaError_t cudaFuncSetCacheConfig(const void* function, cudaFuncCache) { return check_kernel(function); }
cudaError_t cudaFuncSetSharedMemConfig(const void* function, cudaSharedMemConfig) { return check_kernel(function); }

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function, int block_size,
                                                          size_t shared_bytes) {
  return call([&](Context& context) {
    const Kernel& kernel = context.registry.kernel(context, function);
    require(block_size > 0);
    // A thread of the device finishes one block before it starts another.
    pointee(blocks) =
        block_size <= device_properties(context).maxThreadsPerBlock && shared_bytes <= dynamic_shared_limit(kernel);
  });
}
