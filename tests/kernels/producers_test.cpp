// OpenCL C as other devices take it, and modules that clang made without spry.
#include <gmock/gmock.h>

#include "common/shell.hpp"

namespace spry::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using Producers = InShell;

TEST_F(Producers, ClangsOwnModulesTakeTheElementsThatTheyUse) {
  scratch.write("k.cl", R"(
    kernel void sum(global float* out, global const short* in, constant double* scale, global uint* count,
                    global const uchar* bytes) {
      int i = get_global_id(0);
      out[i + 1] = in[i + 1] * scale[1] + bytes[i] + ((global const uint*)bytes)[i + 1];
      atomic_inc(count + 1);
    })");
  for (const std::string level : {"-O0", "-O2"}) {
    EXPECT_EQ(
        result_of("\"${SPRY_CLANG:-clang-22}\" --target=spirv64 -fno-discard-value-names -c k.cl -o k.spv " + level +
                  " && spry run k.spv out=zeros:2 in=[0,300] scale=[0,0.5] count=[0,999] "
                  "bytes=[1,0,0,0,0,1,0,0] --threads 1 --print out --print count"),
        "out = [0.0, 407.0]\ncount = [0, 1000]\n")
        << level;
  }
}

TEST_F(Producers, APointerInClangsOwnModuleMayMoveToAnotherBuffer) {
  scratch.write("k.cl", R"(
    kernel void k(global uint* out, global const uint* in, ulong zero) {
      size_t i = get_global_id(0);
      out[i] = in[i] / 100;
      for (uint k = 0; k < *(global uint*)((ulong)(out + i) + (((ulong)in - (ulong)out) ^ zero)) % 6; ++k)
        atomic_inc(out + i);
    })");
  EXPECT_EQ(result_of("\"${SPRY_CLANG:-clang-22}\" --target=spirv64 -fno-discard-value-names -O2 -c k.cl -o k.spv && "
                      "spry run k.spv out=zeros:4 in=[100,101,102,103] zero=0 --threads 4 --print out"),
            "out = [5, 6, 1, 2]\n");
}

TEST_F(Producers, AClangThatIsTooOldIsNamedSo) {
  scratch.write("k.cl", "kernel void k() {}");
  scratch.write("old-clang", "#!/bin/sh\necho \"error: unknown argument: '-no-enable-noundef-analysis'\"; exit 1\n");
  EXPECT_THAT(result_of("chmod +x old-clang && SPRY_CLANG=./old-clang spry info k.cl"),
              HasSubstr("./old-clang: it is older than clang 15"));
}

TEST_F(Producers, LiteralsAreFloatsInASourceThatCompilesOnlySo) {
  scratch.write("old.cl", "kernel void k(global float2* v) { *v = *v * 0.5 + pow(v->y, 2.0); }");
  EXPECT_EQ(result_of("spry run old.cl v=[[2,4]] --threads 1 --print v"), "v = [[17.0, 18.0]]\n");
  scratch.write("bad.cl", "kernel void k(global double* v) { *v = missing; }");
  EXPECT_THAT(result_of("spry info bad.cl"), ::testing::AllOf(HasSubstr("'missing'"), Not(HasSubstr("cl_khr_fp64"))));
}

}  // namespace
}  // namespace spry::testing
