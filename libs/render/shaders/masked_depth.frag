#version 460
#include "masked.glsl"

void main() {
    if (alpha_margin() < 0.0) discard;
}
