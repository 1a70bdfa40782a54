#version 460
#include "draw.glsl"

layout(location = 0) flat out uint entry;

void main() {
    entry = place_vertex();
}
