// The limits of the CPU device and of the translation for WebGPU.
#include "limits/limits.hpp"

namespace spry::testing {
namespace {

std::string shader_of(const std::string& declarations, const std::string& body) {
  return "#version 450\nlayout(binding = 0) buffer V { uint v[]; };\n" + declarations + "\nvoid main() {\n" + body +
         "\n}\n";
}

std::string group_of(const std::string& size) { return shader_of("layout(" + size + ") in;", "atomicAdd(v[0], 1);"); }

/// The barrier makes a workgroup hold the private arrays of all its invocations at once.
std::string array_in(const std::string& storage, std::size_t count) {
  return shader_of(storage + " uint a[" + std::to_string(count) + "];", "a[v[0]] = 7; barrier(); v[0] = a[v[0] * 2];");
}

std::string pushed_array(std::size_t count) {
  return shader_of("layout(push_constant) uniform P { uint a[" + std::to_string(count) + "]; };",
                   "v[0] = a[v[0]] + 7;");
}

std::string with_image(const std::string& type, const std::string& axis) {
  return shader_of("layout(binding = 1, r8) uniform readonly " + type + " picture;",
                   "v[0] = imageSize(picture)." + axis + ";");
}

/// `f0` has the body `first`. Each further function has the body that the pattern spells, and `main` calls the last.
std::string calling(std::size_t count, const std::string& first, const std::string& pattern) {
  return shader_of("void f0() { " + first + " }\n" + repeated(count, "void f{1}() {{ " + pattern + " }}\n"),
                   "f" + std::to_string(count) + "();");
}

std::string inside_ifs(std::size_t depth) { return shader_of("", repeated(depth, "if (v[0] != {1}) ") + "v[0] = 7;"); }

/// Each case changes one variable, so each of the jumps out of them carries all.
std::string switch_over_variables(std::size_t count) {
  return shader_of("", repeated(count, "uint a{0} = 0;\n") + "switch (v[0]) {\n" +
                           repeated(count, "case {0}: a{0} = 7; break;\n") + "}\n" +
                           repeated(count, "v[0] += a{0};\n"));
}

/// One table of twice `count` numbers.
std::string constant_table(std::size_t count) {
  return "OpCapability Shader OpMemoryModel Logical GLSL450\n"
         "OpEntryPoint GLCompute %main \"main\" OpExecutionMode %main LocalSize 1 1 1\n"
         "%void = OpTypeVoid %action = OpTypeFunction %void %uint = OpTypeInt 32 0\n"
         "%two = OpConstant %uint 2 %n = OpConstant %uint " +
         std::to_string(count) +
         "\n%row = OpTypeArray %uint %n %rows = OpTypeArray %row %two\n"
         "%zeros = OpConstantNull %row %table = OpConstantComposite %rows %zeros %zeros\n"
         "%main = OpFunction %void None %action %start = OpLabel\n"
         "%one = OpCompositeExtract %uint %table 1 5 OpReturn OpFunctionEnd\n";
}

/// An address is not known until the kernel runs, so no sum of it is folded.
std::string sums_of_an_address(std::size_t count) {
  return "OpCapability Addresses OpCapability Kernel OpCapability Int64 OpMemoryModel Physical64 OpenCL\n"
         "OpEntryPoint Kernel %main \"main\" %g\n"
         "%void = OpTypeVoid %ulong = OpTypeInt 64 0 %pointer = OpTypePointer CrossWorkgroup %ulong\n"
         "%action = OpTypeFunction %void %pointer %one = OpConstant %ulong 1\n"
         "%g = OpVariable %pointer CrossWorkgroup %c0 = OpSpecConstantOp %ulong ConvertPtrToU %g\n" +
         repeated(count, "%c{1} = OpSpecConstantOp %ulong IAdd %c{0} %one\n") +
         "%main = OpFunction %void None %action %v = OpFunctionParameter %pointer %start = OpLabel\n"
         "OpStore %v %c" +
         std::to_string(count) + " OpReturn OpFunctionEnd\n";
}

std::string large_argument() {
  return "typedef struct { int a[16385]; } S;\nkernel void k(global int* v, S s) { v[0] = s.a[v[0]]; }\n";
}

/// Each function is within the limit of lines, and deeply indented.
std::string many_long_functions() {
  const std::string body = repeated(90, "if (a != 1) ") + "{{" + repeated(6000, "a++;") + "}}";
  return shader_of("uint a;\n" + repeated(40, "void f{0}() {{" + body + "}}\n"), repeated(40, "f{0}();") + "v[0] = a;");
}

std::string vertex_of(const std::string& declarations, const std::string& body) {
  return "#version 450\n#pragma shader_stage(vertex)\n" + declarations + "\nvoid main() { " + body + " }\n";
}

std::string vertex_outputs(std::size_t count) {
  return vertex_of("layout(location = 0) out float o[" + std::to_string(count) + "];", "o[0] = 1;");
}

std::string clip_distances(std::size_t count) {
  return vertex_of("out float gl_ClipDistance[" + std::to_string(count) + "];", "gl_ClipDistance[0] = 1;");
}

std::string fragment_of(const std::string& declarations, const std::string& body) {
  return "#version 450\n#pragma shader_stage(fragment)\n" + declarations + "\nvoid main() { " + body + " }\n";
}

std::string color_outputs(std::size_t count) {
  return fragment_of(repeated(count, "layout(location = {0}) out uint c{0};\n"), repeated(count, "c{0} = 7;"));
}

constexpr const char* run_once = "spry run in v=[0] --groups 1";
constexpr const char* build_for_cpu = "spry validate in --device cpu";
constexpr const char* gives_seven = "v = [7]";

const LimitCase cpu_cases[] = {
    {"BufferTooLarge", "spry run in v=zeros:2147483648 --groups 1", [] { return shader_of("", "v[0] = 7;"); }, 2,
     "the device binds at most 8589934336 bytes"},
    {"Texture", "spry run in v=[0] picture=zeros:32768x1 --groups 1", [] { return with_image("image2D", "x"); }, 0,
     "v = [32768]"},
    {"TextureTooWide", "spry run in v=[0] picture=zeros:32769x1 --groups 1", [] { return with_image("image2D", "x"); },
     2, "at most 32768 texels a side"},
    {"Layers", "spry run in v=[0] picture=zeros:1x1x2048 --groups 1", [] { return with_image("image2DArray", "z"); }, 0,
     "v = [2048]"},
    {"TooManyLayers", "spry run in v=[0] picture=zeros:1x1x2049 --groups 1",
     [] { return with_image("image2DArray", "z"); }, 2, "and 2048 layers"},
    {"TooManyTexels", "spry run in v=[0] picture=zeros:32768x32768x2 --groups 1",
     [] { return with_image("image2DArray", "z"); }, 2, "under 8 GiB and 2^31 texels"},

    {"Workgroup", run_once, [] { return group_of("local_size_x = 64, local_size_y = 64"); }, 0, "v = [4096]"},
    {"WorkgroupTooLarge", run_once, [] { return group_of("local_size_x = 17, local_size_y = 241"); }, 2,
     "4096 invocations in all"},
    {"SharedMemory", run_once, [] { return array_in("shared", 60'000'000); }, 0, gives_seven},
    {"TooMuchSharedMemory", run_once, [] { return array_in("shared", (1 << 26) + 1); }, 2,
     "more than the CPU device's limit of 262144 KiB"},
    {"TooMuchPrivateMemory", run_once, [] { return array_in("layout(local_size_x = 1024) in;", 65'537); }, 2,
     "256 MiB of shared and private memory"},
    {"PushConstants", "spry run in v=[0] a=zeros --groups 1", [] { return pushed_array(16'384); }, 0, gives_seven},
    {"TooManyPushConstants", "spry run in v=[0] a=zeros --groups 1", [] { return pushed_array(16'385); }, 2,
     "push constants take more than 65536 bytes"},

    {"ArgumentsTooLarge", "cp in in.cl && spry validate in.cl --device cpu", large_argument, 2,
     "arguments take more than 65536 bytes"},
    {"NestedConstants", build_for_cpu, [] { return sums_of_an_address(500); }, 0, "builds for cpu"},
    {"ConstantsNestedTooDeeply", build_for_cpu, [] { return sums_of_an_address(600); }, 2,
     "constants nest more than 512 deep"},
    {"TooManyOperations", run_once, [] { return calling(40, "v[0]++;", "f{0}(); f{0}();"); }, 2,
     "more than 2000000 operations"},
    {"NestedCalls", run_once, [] { return calling(1990, "v[0] = 7;", "f{0}();"); }, 0, gives_seven},
    {"CallsNestedTooDeeply", run_once, [] { return calling(2000, "v[0] = 7;", "f{0}();"); }, 2,
     "nest more than 2000 deep"},
    {"ConstantsTooLarge", build_for_cpu, [] { return constant_table((1 << 23) + 1); }, 2,
     "constants take more than the CPU device's limit of 64 MiB"},
    {"TooManyCarriedValues", run_once, [] { return switch_over_variables(2100); }, 2, "carry more than 4000000 values"},

    {"Target", "spry render in --size 32768x1 --expect c0=zeros:32768x1 --tolerance 7 && echo drawn",
     [] { return color_outputs(1); }, 0, "drawn"},
    {"TargetTooWide", "spry render in --size 32769x1 --print c0", [] { return color_outputs(1); }, 2,
     "at most 32768 texels a side"},
    {"ColorTargets", "spry render in --size 1x1 --print c7", [] { return color_outputs(8); }, 0, "c7 = [[7]]"},
    {"TooManyColorTargets", "spry render in --size 1x1 --print c7", [] { return color_outputs(9); }, 2,
     "at most 8 targets"},
    {"Locations", build_for_cpu, [] { return vertex_outputs(256); }, 0, "builds for cpu"},
    {"TooManyLocations", build_for_cpu, [] { return vertex_outputs(257); }, 2,
     "reaches past the CPU device's 256 locations"},
    {"ClipDistances", build_for_cpu, [] { return clip_distances(8); }, 0, "builds for cpu"},
    // glslang itself refuses a ninth.
    {"TooManyClipDistances",
     "spry dis in | sed 's/OpConstant %uint 8/OpConstant %uint 9/' | spry validate - --device cpu",
     [] { return clip_distances(8); }, 2, "at most 8 clip distances"},
    {"TooManySamples", "spry render in --size 1x1 --samples 8 --print c0", [] { return color_outputs(1); }, 2,
     "choose one of 1, 4"},
    {"LineTooWide", "spry render in --size 1x1 --line-width 1025 --print c0", [] { return color_outputs(1); }, 2,
     "at most 1024 pixels wide"},
};

INSTANTIATE_TEST_SUITE_P(Cpu, Limits, ::testing::ValuesIn(on_device("cpu", cpu_cases)), name_of_case);

const LimitCase webgpu_cases[] = {
    {"NestedStatements", run_once, [] { return inside_ifs(90); }, 0, gives_seven},
    {"StatementsNestedTooDeeply", run_once, [] { return inside_ifs(101); }, 2, "statements nested more than 100 deep"},
    {"TooManyFunctions", run_once, [] { return calling(1999, "v[0] = 7;", "f{0}();"); }, 2, "more than 2000 functions"},
    {"TooManyCalls", run_once, [] { return calling(40, "v[0]++;", "f{0}(); f{0}();"); }, 2,
     "too large to build for webgpu"},
    {"FunctionTooLong", run_once, [] { return shader_of("uint a;", repeated(70'000, "a++;")); }, 2,
     "a function of more than 200000 lines"},
    {"TooMuchText", "spry validate in --device webgpu", many_long_functions, 2, "more than 32 MiB of WGSL"},
    {"PrivateArrayTooLarge", run_once, [] { return array_in("", 16'385); }, 2, "a value of more than 64 KiB"},
    {"TooManyOutputs", "spry validate in --device webgpu", [] { return vertex_outputs(1025); }, 2,
     "more than 1024 inputs or outputs"},
};

INSTANTIATE_TEST_SUITE_P(WebGpu, Limits, ::testing::ValuesIn(on_device("webgpu", webgpu_cases)), name_of_case);

}  // namespace
}  // namespace spry::testing
