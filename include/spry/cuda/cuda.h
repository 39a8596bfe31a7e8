// CUDA's driver API is not covered. Many programs include its header and use only the runtime API.
#pragma once

#include <stdint.h>
#include <stdlib.h>

#include "cuda_runtime_api.h"

#define CUDA_VERSION CUDART_VERSION
