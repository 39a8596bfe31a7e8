#pragma once

#include "device/device.hpp"

namespace spry {

/// Does for stages from HLSL what Direct3D does: moves each pixel input to the location of the vertex output with its
/// semantic, gives the two stages' resources the same binding only where they are the same, and takes a draw's base
/// vertex and first instance off `SV_VertexID` and `SV_InstanceID`.
void follow_direct3d(device::RenderDescription& description);

}  // namespace spry
