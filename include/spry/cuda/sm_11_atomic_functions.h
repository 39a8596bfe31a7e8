// Programs include this name. What it stands for comes with the runtime.
#pragma once

#include "cuda_runtime.h"
