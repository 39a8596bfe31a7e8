#include <gmock/gmock.h>

#include "common/shell.hpp"

namespace spry::testing {
namespace {

using ::testing::HasSubstr;

class SmallFloatFiles : public InShell {};

TEST_F(SmallFloatFiles, ArePrintedAndSavedAsTheirValues) {
  scratch.write("a.comp", R"(#version 460
#extension GL_EXT_bfloat16 : require
#extension GL_EXT_float_e4m3 : require
layout(binding = 0) buffer B { bfloat16_t b[]; };
layout(binding = 1) buffer E { floate4m3_t e[]; };
void main() { b[0] = bfloat16_t(e[0]); })");
  const std::string run = "spry run a.comp --device cpu --groups 1 ";
  EXPECT_THAT(result_of(run + "'b=[0,257.5,-1e5]' 'e=[19]' --print b --save b=b.npy"),
              HasSubstr("20.0, 258.0, -99840.0"));
  EXPECT_THAT(result_of("grep -ac \"'<f4'\" b.npy"), HasSubstr("1"));
  EXPECT_THAT(result_of(run + "b=b.npy 'e=[0.3]' --print b"), HasSubstr("0.3125, 258.0, -99840.0"));
  EXPECT_THAT(result_of(run + "b=zeros:1 'e=[500]'"), HasSubstr("floate4m3_t"));
}

}  // namespace
}  // namespace spry::testing
