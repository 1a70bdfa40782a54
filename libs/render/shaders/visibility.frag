#version 460

layout(location = 0) flat in uint entry;
/// The primitive counts from 1, which leaves zero for the background.
layout(location = 0) out uvec2 visible;

void main() {
    visible = uvec2(entry, gl_PrimitiveID + 1);
}
