// Programs include this name. What it stands for comes with the groups.
#pragma once

#include "../cooperative_groups.h"
