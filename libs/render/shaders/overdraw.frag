#version 460

layout(location = 0) out vec4 layers;

void main() {
    layers = vec4(1);
}
