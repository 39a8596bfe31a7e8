#include "units.glsl"
