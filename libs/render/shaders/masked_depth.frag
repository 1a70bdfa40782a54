#version 460
#include "masked.glsl"

void main() {
    discard_if_cut_away();
}
